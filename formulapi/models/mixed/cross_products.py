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


def _at_entries(coupling: Coupling, values: Floats, effects: int) -> Floats:
    return np.asarray(array(values, effects, coupling.levels, coupling.width).reshape(effects, -1)[:, coupling.cells])


def write_cross_products(problem: LinearProblem) -> Entry | None:
    """What lies within the levels is kept apart from the rest, since their sum would lose a small residual variance.

    None where crossed factors have so many pairs of levels that those which occur would be the rows.
    """
    products, coupling = problem.products, problem.products.coupling
    if coupling.levels * coupling.rest > limits.SAVED_CELLS:
        return None
    within, outer, parents, step = products.within, coupling.outer, [], coupling
    while step.outer is not None:
        parents.append(step.parents)
        step = step.outer
    return {
        "nested_in": parents,
        "by_level": {"own": products.reduced, "outer": products.outer, "others": _in_full(coupling, products.between)},
        "within": {
            "outer": outer and within.nested,
            "outer_with_others": outer and _in_full(outer, within.coupled),
            "others": within.dense,
        },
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
    own, size, by_level, left = widths[0], sum(widths[1:depth]), entry["by_level"], entry["within"]
    within = Blocks.of_dense(array(left["others"], coupling.width, coupling.width))
    if coupling.outer is not None:
        nested = array(left["outer"], size, size, counts[1])
        within = Blocks(nested, _at_entries(coupling.outer, left["outer_with_others"], size), within.dense)
    reduced, outer = array(by_level["own"], own, own, counts[0]), array(by_level["outer"], own, size, counts[0])
    products = Products(coupling, reduced, outer, _at_entries(coupling, by_level["others"], own), within)
    return LinearProblem(
        products, information, roots, int(entry["rows"]), float(entry["log_weight_sum"]), is_restricted
    )
