"""Repeated measures: tests of types II and III, and of sphericity (O'Brien and Kaiser 1985).

Each subject's cells are turned into orthonormal contrasts for each within-subject term, and those are regressed on the
between-subject terms, which are coded to sum to zero.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg, special

from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_columns
from ...design.blocks import dense_matrix
from ...design.coding import make_design
from ...design.design import INTERCEPT, Design
from ...design.first_fit import FirstFit
from ...design.variables import Categorical, survey
from ...formula.terms import Terms, terms_of
from ...frame.frame import Frame
from ...protocols import Model
from ...protocols.uncertainty import f_tail
from ...report.layout import number_grid
from ...report.printout import Part
from ...report.tables import AnovaTable, statistics_table
from ...structures.groupings import Grouping
from ...tables.values import numbers
from .tables import ratio

Variables = tuple[str, ...]
_USE_LMER = "For other designs, fit lmer and use its anova."


class Sphericity(NamedTuple):
    """Mauchly's (1940) test, and the epsilons of Greenhouse and Geisser (1959) and Huynh and Feldt (1976)."""

    statistic: float
    p_value: float
    greenhouse_geisser: float
    huynh_feldt: float

    @classmethod
    def of(cls, errors: Floats, df: int, cells: int) -> Self:
        """`errors` are the cross-products of orthonormal contrasts. With too few df there is no test."""
        size, shares = len(errors), np.linalg.eigvalsh(errors) / (errors.trace() or math.nan)
        epsilon = 1 / (size * float(shares @ shares))
        corrected = ratio((df + 1) * size * epsilon - 2, size * max(df - size * epsilon, 0))  # Lecoutre (1991)
        if df < size or not shares[0] > 1e-14:
            return cls(math.nan, math.nan, epsilon, corrected)
        # Box's series (Anderson 2003, section 10.7.4). R's numbers have the cells for the size in its smallest part.
        log_w, count = float(np.log(size * shares).sum()), size * (size + 1) / 2 - 1
        scale = df - (2 * size**2 + size + 2) / (6 * size)
        second = (size + 2) * (size - 1) * (size - 2) * (2 * size**3 + 6 * size**2 + 3 * cells + 2) / 288
        first, further = special.chdtrc([count, count + 4], -scale * log_w)
        return cls(
            math.exp(log_w), min(first + second / (size * scale) ** 2 * (further - first), 1), epsilon, corrected
        )


class Effect(NamedTuple):
    """A term's sum of squares and those of its error, over `size` independent contrasts."""

    squares: float
    df: int
    error: float
    error_df: int
    size: int
    sphericity: Sphericity | None = None

    @property
    def f(self) -> float:
        return ratio(self.squares * self.error_df, self.error * self.df)

    def p_value(self, epsilon: float = 1.0) -> float:
        return f_tail(self.f, self.df * min(epsilon, 1), self.error_df * min(epsilon, 1))


@dataclass(frozen=True, eq=False, repr=False)
class RepeatedMeasures(AnovaTable):
    """The tests of a repeated-measures design, which assume sphericity, and those that do not.

    Attributes
    ----------
    sphericity : DataFrame
        For each within-subject term of several df: Mauchly's `W` and its `p-value`, `GG eps`, `Pr(>F[GG])`, `HF eps`
        and `Pr(>F[HF])`. An epsilon above 1 counts as 1.
    """

    sphericity: pd.DataFrame = None

    @classmethod
    def of(cls, effects: Mapping[str, Effect], numeral: str) -> Self:
        rows = [(x.squares, x.df, x.error, x.error_df, x.f, x.p_value()) for x in effects.values()]
        headers = "Sum Sq", "num Df", "Error SS", "den Df", "F value", "Pr(>F)"
        tests = {
            label: (*own[:3], x.p_value(own.greenhouse_geisser), own.huynh_feldt, x.p_value(own.huynh_feldt))
            for label, x in effects.items()
            if (own := x.sphericity)
        }
        names = "W", "p-value", "GG eps", "Pr(>F[GG])", "HF eps", "Pr(>F[HF])"
        table = named_columns({name: [row[i] for row in tests.values()] for i, name in enumerate(names)}, list(tests))
        heading = f"\nUnivariate Type {numeral} Repeated-Measures ANOVA Assuming Sphericity\n"
        columns = dict(zip(headers, zip(*rows, strict=True), strict=True))
        return cls(heading, list(effects), columns, sphericity=table)

    def summary(self, multivariate: bool = False) -> Self:
        """The table itself, which prints as car's summary does with `multivariate=False`."""
        if multivariate:
            raise FormulapiError("For multivariate tests, fit manova to the differences between the measures.")
        return self

    def _parts(self) -> list[Part]:
        table, parts = self.sphericity, super()._parts()
        if not len(table):
            return parts
        rows, own = list(table.index), {name: table[name].tolist() for name in table}
        tests = {"Test statistic": own["W"], "p-value": own["p-value"]}
        mauchly = statistics_table(rows, tests, 5, zapped=list(tests))
        corrected = statistics_table(rows, {name: own[name] for name in ("GG eps", "Pr(>F[GG])")}, 5)
        title = "\n\nGreenhouse-Geisser and Huynh-Feldt Corrections\n for Departure from Sphericity\n"
        last = number_grid(table.iloc[:, -2:])
        return [*parts, "\n\nMauchly Tests for Sphericity\n", *mauchly, title, *corrected, "", last]


def _subsets(names: Sequence[str]) -> Iterator[Variables]:
    return (each for size in range(len(names) + 1) for each in itertools.combinations(names, size))


@dataclass(frozen=True, eq=False)
class Subjects:
    """The mean of each subject in each cell, as an array with an axis for each within-subject factor."""

    means: Floats
    within: Variables
    frame: Frame  # with a row for each subject
    replicates: int = 1
    scatter: float = 0.0  # the sum of squares within the cells

    @classmethod
    def of(cls, frame: Frame, subject: Variables, variables: Sequence[str]) -> Self:
        (grouping, codes), found, within = Grouping.learned(subject, frame), survey(frame), {}
        first = np.unique(codes, return_index=True)[1]
        for label in variables:
            is_factor = isinstance(found[label], Categorical)
            values = Grouping.learned((label,), frame)[1] if is_factor else numbers(frame.value(label))
            if np.array_equal(values, values[first][codes]):
                continue
            if not is_factor:
                raise FormulapiError(
                    f"`{label}` is a number that varies within subjects. For its levels, write factor({label}). "
                    + _USE_LMER
                )
            within[label] = values
        shape = grouping.count, *(int(each.max()) + 1 for each in within.values())
        cells = np.ravel_multi_index(tuple(np.array([codes, *within.values()], int)), shape)
        if math.prod(shape) > len(frame) or np.ptp(counts := np.bincount(cells, minlength=math.prod(shape))):
            raise FormulapiError(
                f"Each `{grouping.name}` needs equally many rows at every level of {listing(within) or 'the design'}. "
                f"Check that no two subjects share a label, and drop or average the uneven ones. {_USE_LMER}"
            )
        y = frame.net_response()
        means = np.bincount(cells, y) / counts
        scatter = float(np.square(y - means[cells]).sum())
        return cls(means.reshape(shape), tuple(within), frame.take(first), int(counts[0]), scatter)

    def contrasts(self, term: Variables) -> Floats:
        """Each subject's orthonormal contrasts for a within-subject term."""
        pairs = zip(self.within, self.means.shape[1:], strict=True)
        bases = [linalg.helmert(size, True)[slice(1, None) if name in term else slice(1)] for name, size in pairs]
        basis: Floats = np.ones((1, 1))
        for each in bases:
            basis = np.kron(basis, each)
        return np.asarray(self.means.reshape(len(self.means), -1) @ basis.T * math.sqrt(self.replicates))


def _between_design(terms: Terms, between: Sequence[Variables], frame: Frame) -> Design:
    found = {label: each for label, each in survey(frame).items() if any(label in term for term in between)}
    factors = {label: "contr.sum" for label, each in found.items() if isinstance(each, Categorical)}
    own = Terms(None, terms.variables, tuple(term for term in between if term), (), () in between)
    return make_design(own, found, factors).unshifted()


def _regression(
    design: Design, frame: Frame, values: Floats, numeral: str
) -> tuple[list[tuple[float, int]], Floats, int]:
    """Each between-subject term's sum of squares and df, and the cross-products and df of the residuals."""
    if not design.terms:
        return [], values.T @ values, len(values)
    first = FirstFit.of(design, replace(frame, offset=None), np.zeros(len(frame)), None)
    if (rank := first.factorization.rank) < first.factorization.width:
        raise FormulapiError(f"Some between-subject cells are empty, or their terms aliased. Drop a term. {_USE_LMER}")
    root, tests = first.factorization.root, []
    effects = (basis := dense_matrix(design, frame) @ root).T @ values
    for term in design.terms:
        left_out = [each.label for each in design.terms if numeral == "II" and term.variables < each.variables]
        rows = root[np.concatenate([design.columns[label] for label in (*left_out, term.label)])]
        tests.append((float(np.square((np.linalg.qr(rows.T)[0].T @ effects)[-term.width :]).sum()), term.width))
    residuals = values - basis @ effects
    return tests, residuals.T @ residuals, len(values) - rank


def repeated_effects(model: Model, numeral: str) -> dict[str, Effect]:
    """The terms of a fit with `Error(subject / within)`. Each is tested against the errors of its stratum."""
    terms = terms_of(model.call.formula)
    subject, *strata = terms.specials[0].groups.terms
    named = dict.fromkeys(label for term in (*terms.terms, *strata) for label in term if label not in subject)
    if not terms.has_intercept or not all(set(subject) < set(each) for each in strata):
        raise FormulapiError(f"Repeated measures need an intercept and Error(subject / within). {_USE_LMER}")
    subjects = Subjects.of(model.frame, subject, list(named))
    covariates = [x for x, each in survey(subjects.frame).items() if x in named and not isinstance(each, Categorical)]
    if numeral == "III" and (off := [x for x in covariates if not _is_centred(numbers(subjects.frame.value(x)))]):
        warn(f"Type III tests are made where {listing(off)} is zero. Centre it, as in scale({off[0]}), or use type=2.")
    replication = len(subjects.frame) * math.prod(subjects.means.shape[1:]) * (subjects.replicates - 1)
    pools = {len(strata) + 1: [subjects.scatter, replication, replication, int(replication > 0)]}
    tested = []
    for within in _subsets(subjects.within):
        own = [term for term in ((), *terms.terms) if set(term) & set(subjects.within) == set(within)]
        between = [tuple(label for label in term if label not in within) for term in own]
        design, values = _between_design(terms, between, subjects.frame), subjects.contrasts(within)
        tests, errors, df = _regression(design, subjects.frame, values, numeral)
        stratum = next((i for i, each in enumerate([subject, *strata]) if set(within) <= set(each)), len(strata) + 1)
        size = values.shape[1]
        pools[stratum] = np.add(pools.get(stratum, 0), [errors.trace(), df * size, values.size, 1]).tolist()
        sphericity = Sphericity.of(errors, df, subjects.means[0].size) if size > 1 and df else None
        labels = {frozenset(part): ":".join(term) or INTERCEPT for part, term in zip(between, own, strict=True)}
        for term, (squares, count) in zip(design.terms, tests, strict=True):
            tested.append((labels[term.variables], squares, count * size, stratum, sphericity))
    found = {}
    for label, squares, count, stratum, sphericity in tested:
        error, error_df, contrasts, pooled = pools[stratum]
        if not error_df:
            raise FormulapiError(f"No degrees of freedom are left for the error of `{label}`. Use fewer terms.")
        found[label] = Effect(squares, count, error, int(error_df), int(contrasts), sphericity if pooled == 1 else None)
    return found


def _is_centred(values: Floats) -> bool:
    return bool((np.abs(values.mean(axis=0)) <= 1e-6 * values.std(axis=0)).all())
