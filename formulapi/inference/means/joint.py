"""Joint tests: of a set of estimates, and of each term's contrasts among the marginal means."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from ..._support.arrays import Floats, Integers
from ..._support.caller import silenced
from ..._support.errors import FormulapiError
from ...evaluate.expression import Reader, columns_in
from ...protocols.uncertainty import f_tail
from ...tables.values import Matrix, Times, Value, numbers, take
from .combinations import Basis, CoefficientBasis, JointTest
from .estimates import Estimates
from .grid.axes import Axis, Codes, groups_of, members_of
from .grid.reference import ReferenceGrid, predictor_named, raw_columns, reference_grid, values_by_name
from .grid.rows import marginal_rows
from .grid.specs import names_of
from .table import MeansTable

_MOST_TERMS = 5000
_TERM = "model term"


def joint_test_of(estimates: Estimates) -> MeansTable:
    """The joint Wald test of the estimates of each group."""
    groups, nulls = estimates.groups(), estimates.nulls()
    tests = [estimates.combinations.taken(rows).joint_test(nulls[rows]) for rows in groups]
    axes, examples = estimates.shown_axes(), [rows[0] for rows in groups]
    codes = {name: estimates.codes[name][examples] for name in estimates.by}
    return _table({name: axes[name] for name in codes}, codes, tests, (), estimates.combinations.basis)


def joint_tests(
    fit: Any, by: Any = None, *, at: Any = None, weights: Any = "equal", vcov: Any = None, df: float | None = None
) -> MeansTable:
    """An F test of each term's contrasts among the marginal means: type III tests that need no special coding.

    A covariate is tested by its slope at its mean. With empty cells, a term is tested as far as it is estimable,
    and `(confounded)` tests what belongs to no single term.

    Parameters
    ----------
    fit : fit with a model matrix
    by : str or list of str, optional
        Test the other terms at each level of these.
    at, weights, vcov, df
        As for `emmeans`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.joint_tests(fp.lm("breaks ~ wool * tension", fp.data("warpbreaks")))
     model term   df1 df2 F.ratio p.value
     wool           1  48   3.765  0.0582
     tension        2  48   8.498  0.0007
     wool:tension   2  48   4.189  0.0210
    """
    basis = Basis.of(fit, "joint_tests", vcov, df)
    grid = reference_grid(basis.model.predictor.design, basis.model.frame_for_means, at, offset=0.0)
    grid = replace(grid, crosses_steps=True)
    by = grid.with_parents(names_of(by, grid.axes, "by"))
    held = [*by, *(predictor_named(name, grid.axes, "at") for name in values_by_name(at))]
    for name, column in raw_columns(grid.frame, grid.variables.values()).items():
        if len(grid.axes[name]) == 1 and name not in held and not column.is_discrete:
            grid = grid.with_values(name, sides := _either_side(grid.axes[name].values, column.value))
            if _is_flat(grid, name, sides):
                seen = numbers(column.value)[column.known]
                grid = grid.with_values(name, take(column.value, column.known[[seen.argmin(), seen.argmax()]]))
    groups = grid.cells(by)
    count = len(next(iter(groups.values()), [0]))
    terms = {":".join(names): _contrast_rows(grid, names, groups, count, weights) for names in _terms(grid, by)}
    labels, tests, places = [], [], []
    for group in range(count):
        rows = {label: each[group] for label, each in terms.items()}
        for label, test in _tests(basis, rows).items():
            labels.append(label)
            tests.append(test._replace(has_dependent_rows=False))
            places.append(group)
    axes = {_TERM: Axis.of_labels(labels)} | {name: grid.axes[name].for_tables() for name in by}
    codes = {_TERM: np.arange(len(labels))} | {name: groups[name][places] for name in by}
    return _table(axes, codes, tests, by, basis)


def _either_side(centre: Value, observed: Value) -> Value:
    """Values one unit below and above the centre, as in R, or less if that would leave the range of the data."""
    if isinstance(centre, Matrix):
        return centre
    middle, seen = numbers(centre)[0], numbers(observed)
    room = min(middle - np.nanmin(seen), np.nanmax(seen) - middle)
    values = middle + np.array([-1, 1]) * (1 if room >= 1 else room / 2)
    return replace(centre, values=values * centre.unit) if isinstance(centre, Times) else values


def _is_flat(grid: ReferenceGrid, name: str, sides: Value) -> bool:
    """Whether the model is the same on both sides, as `pmax(x - 8, 0)` is around 5."""
    if name in grid.variables:
        return False
    reads = {label: [column.name for column in columns_in(bound)] for label, bound in grid.variables.items()}
    labels = [label for label, names in reads.items() if name in names]
    if not isinstance(sides, np.ndarray) or any(
        len(reads[label]) > 1 or label in grid.design.levels for label in labels
    ):
        return False
    with silenced():
        values = [numbers(Reader(None, {name: sides}).evaluate(grid.variables[label])) for label in labels]
    return all(np.array_equal(*each) for each in values)


def _terms(grid: ReferenceGrid, by: Sequence[str]) -> list[tuple[str, ...]]:
    """Every set of predictors that share a term of the model, the smallest first."""
    order, found = {name: place for place, name in enumerate(grid.axes)}, set[tuple[str, ...]]()
    for term in reversed(grid.design.terms):
        names = sorted(set(grid.varying_in_term(term)) - set(by), key=order.__getitem__)
        if 2 ** len(names) > _MOST_TERMS or len(found) > _MOST_TERMS:
            raise FormulapiError(f"There are more than {_MOST_TERMS:,} terms to test. Hold some predictors with `at`.")
        if tuple(names) not in found:
            found.update(each for size in range(len(names)) for each in itertools.combinations(names, size + 1))
    whole = {
        tuple(sorted((name for name in grid.with_parents(names) if name not in by), key=order.__getitem__))
        for names in found
    }
    return sorted(whole, key=lambda names: (len(names), [order[name] for name in names]))


def _contrast_rows(grid: ReferenceGrid, names: Sequence[str], groups: Codes, count: int, weights: Any) -> list[Floats]:
    """For each group, the interaction contrasts of some predictors, within the levels of those that are parents."""
    parents = [name for name in names if any(name in grid.parents.get(each, ()) for each in names)]
    crossed = [name for name in names if name not in parents]
    cells = grid.cells([*crossed, *parents, *groups])
    matrix, offsets = marginal_rows(grid, cells, weights)
    matrix[np.isnan(offsets)] = np.nan
    owners, _ = groups_of([np.concatenate([groups[name], cells[name]]) for name in groups], count + len(matrix))
    found: list[list[Floats]] = [[matrix[:0]] for _ in range(count)]
    for rows in members_of(cells, [*parents, *groups], len(matrix)):
        steps = [_steps(cells[name][rows]) for name in reversed(crossed)]
        block = reduce(lambda a, b: sparse.kron(a, b, "csr"), steps)
        if block.shape[1] == len(rows):
            differences = block @ matrix[rows]
            differences[np.abs(differences) <= 1e-13 * (abs(block) @ np.abs(matrix[rows]))] = 0  # rounding
            found[owners[count + rows[0]]].append(differences)
    return [np.vstack(each) for each in found]


def _steps(codes: Integers) -> Any:
    identity = sparse.eye_array(len(np.unique(codes)), format="csr")
    return identity[1:] - identity[:-1]


def _tests(basis: Basis, terms: Mapping[str, Floats]) -> dict[str, JointTest]:
    def tested(blocks: Sequence[Floats]) -> JointTest:
        rows = np.vstack([np.zeros((0, len(basis.whitener))), *blocks])
        return basis.combinations(np.nan_to_num(rows), np.where(np.isnan(rows).any(axis=1), np.nan, 0)).joint_test()

    tests = {label: tested([rows]) for label, rows in terms.items() if len(rows)}
    shown = {label: test for label, test in tests.items() if test.rank}
    if any(test.has_inestimable_rows for test in tests.values()):
        whole, parts = tested(list(terms.values())), tested([test.rows for test in shown.values()])
        if whole.rank > parts.rank:
            rest = whole.statistic - parts.statistic
            shown["(confounded)"] = whole._replace(
                statistic=rest, rank=whole.rank - parts.rank, has_inestimable_rows=False
            )
    return shown


def _table(
    axes: Mapping[str, Axis], codes: Codes, tests: Sequence[JointTest], by: Sequence[str], basis: CoefficientBasis
) -> MeansTable:
    statistics, ranks, df = np.array([test[:3] for test in tests], float).reshape(-1, 3).T
    ratios = statistics / np.where(ranks > 0, ranks, np.nan)
    columns: dict[str, Any] = {"df1": ranks, "df2": df, "F.ratio": ratios}
    if np.isinf(df).any():
        columns["Chisq"] = statistics
    columns["p.value"] = np.array(list(map(f_tail, ratios, ranks, df)))
    notes = ["d: df1 reduced due to linear dependence"] * any(test.has_dependent_rows for test in tests)
    notes += ["e: df1 reduced due to non-estimability"] * any(test.has_inestimable_rows for test in tests)
    if notes:
        columns["note"] = [f" {' d'[test.has_dependent_rows]} {' e'[test.has_inestimable_rows]}" for test in tests]
    return MeansTable(axes, codes, columns, by, notes + basis.method_note)
