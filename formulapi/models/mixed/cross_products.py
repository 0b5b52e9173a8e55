"""A mixed model's cross-products in a file. They give the errors of the groups' predictions without the rows."""

import numpy as np

from ..._support import limits
from ..._support.arrays import Floats
from ...saving import Entry, array, places, require
from .solver.coupling import Coupling
from .solver.effects import Grouped, Roots
from .solver.linear import LinearProblem
from .solver.products import Blocks, Products


def _in_full(coupling: Coupling, values: Floats) -> Floats:
    """Values at the pattern's entries, as effects × levels × columns."""
    found = np.zeros((len(values), coupling.levels * coupling.width))
    found[:, coupling.cells] = values
    return found.reshape(len(values), coupling.levels, coupling.width)


def write_cross_products(problem: LinearProblem) -> Entry | None:
    """None where crossed factors have so many pairs of levels that those which occur would be the rows."""
    products, coupling = problem.products, problem.products.coupling
    if coupling.levels * coupling.rest > limits.SAVED_CELLS:
        return None
    rows, own, parents, step = (
        np.concatenate([products.reduced, products.outer], axis=1),
        coupling.effects,
        [],
        coupling,
    )
    nested = np.einsum("rak,rbk->abk", rows, rows)
    with_others = np.einsum("rak,rkc->akc", rows, _in_full(coupling, products.between))
    if coupling.outer is not None:  # what is left of an outer level goes to one of the levels that it holds
        first = np.unique(coupling.parents, return_index=True)[1]
        nested[own:, own:, first] += products.within.nested
        with_others[own:, first] += _in_full(coupling.outer, products.within.coupled)
    while step.outer is not None:
        parents.append(step.parents)
        step = step.outer
    return {
        "nested_in": parents,
        "nested": nested,
        "nested_with_others": with_others,
        "others": products.within.dense + coupling.gram(products.between),
        "diagonals": problem.information,
        "rows": problem.count,
        "log_weight_sum": problem.log_weights,
    }


def read_cross_products(entry: Entry, roots: Roots, rank: int, is_restricted: bool) -> LinearProblem:
    information = [array(each, None, None) for each in entry["diagonals"]]
    (widths, counts), depth = zip(*(each.shape for each in information), strict=True), 1 + len(entry["nested_in"])
    require(counts[0] * sum(counts[depth:]) <= limits.SAVED_CELLS, "pairs of levels within the limit")
    # The pattern is that of made-up rows, in which each innermost level meets every crossed one.
    meetings = max(counts[depth:], default=1)
    codes = [np.arange(counts[0]).repeat(meetings)]
    for parents, count in zip(entry["nested_in"], counts[1:], strict=False):
        codes.append(places(parents, count)[codes[-1]])
    codes += [np.arange(len(codes[0])) % meetings % count for count in counts[depth:]]
    factors = zip(codes, counts, widths, strict=True)
    coupling = Coupling([Grouped(own, count, np.empty((width, 0))) for own, count, width in factors], rank + 1)
    require(coupling.depth == depth, "the factors in the order of their nesting")
    size, width = sum(widths[:depth]), coupling.width
    with_others = array(entry["nested_with_others"], size, counts[0], width).reshape(size, -1)[:, coupling.cells]
    total = Blocks(array(entry["nested"], size, size, counts[0]), with_others, array(entry["others"], width, width))
    products = Products.reducing(coupling, total)
    return LinearProblem(
        products, information, roots, int(entry["rows"]), float(entry["log_weight_sum"]), is_restricted
    )
