"""Labelled estimates, and what is done with them: contrasts, intervals and tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ..._support.arguments import choose
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ...numerics.degrees_of_freedom import AtMost
from ...report.numbers import format_number
from ...vectors.inputs import as_numbers
from ..labelled_values import values_by_label
from .combinations import LinearFunctions
from .contrasts import (
    AGAINST_CONTROL,
    MINUS,
    Choices,
    Contrasts,
    cell_labels,
    check_contrast_count,
    contrasts_among,
    method_of_contrasts,
    plain_labels,
)
from .grid.axes import Axis, Codes, every_combination, groups_of, members_of
from .multiplicity import ComparisonFamily, described, method_against_control, method_that_applies
from .scales import Scale, bounds_back
from .table import MeansTable

_SIDES = {
    **dict.fromkeys(["=", "!=", "two-sided", "two.sided", "both", "equivalence", "0", "2"], 0),
    **dict.fromkeys(["<", "-", "left", "less", "nonsuperiority", "-1"], -1),
    **dict.fromkeys([">", "+", "right", "greater", "noninferiority", "1"], 1),
}


def side_named(side: Any) -> int:
    return _SIDES[choose("side", str(side), _SIDES)]


class Hypothesis(NamedTuple):
    """`delta` is the threshold of a test of equivalence, or on one side of noninferiority or nonsuperiority."""

    null: Any = 0.0
    side: int = 0
    delta: float = 0.0


@dataclass(frozen=True, eq=False)
class Estimates:
    """The estimates of one `by` group are a family. The fields after `by` say how they are shown."""

    combinations: LinearFunctions
    axes: Mapping[str, Axis]
    codes: Codes
    heading: str
    scale: Scale | None = None
    averaged: Sequence[str] = ()
    paired_by: frozenset[str] | None = None  # the groups within which these are all pairwise differences
    why_not_undone: str = ""  # the refusal to map them back, if they are stuck on another scale than the response's
    by: Sequence[str] = ()
    is_mapped_back: bool = False
    level: float = 0.95
    adjust: str = "none"
    has_intervals: bool = True
    has_tests: bool = False
    hypothesis: Hypothesis = Hypothesis()  # noqa: RUF009
    seed: Any = 0
    notes: Sequence[str] = ()
    follows_r: bool = False  # in its default adjustments

    def __len__(self) -> int:
        return len(self.combinations)

    @property
    def primary(self) -> list[str]:
        return [name for name in self.axes if name not in self.by]

    def groups(self) -> list[Integers]:
        return members_of(self.codes, self.by, len(self))

    def taken(self, rows: Integers) -> Self:
        codes = {name: each[rows] for name, each in self.codes.items()}
        return replace(self, combinations=self.combinations.taken(rows), codes=codes, paired_by=None)

    def regridded(self) -> Self:
        """The estimates moved to the response's scale for good, by the delta method."""
        if self.why_not_undone:
            raise FormulapiError(self.why_not_undone)
        if self.scale is None or (transform := self.scale.transform) is None:
            return self
        values = self.combinations.estimates
        combinations = self.combinations.mapped(transform.inverse(values), transform.derivative(values))
        axes = replace(self, is_mapped_back=True).shown_axes()
        return replace(
            self, combinations=combinations, axes=axes, heading=self.scale.heading, scale=None, paired_by=None
        )

    def standardised(self, sigma: float, edf: float) -> Self:
        """The estimates over an independent estimate of a standard deviation with `edf` df, by the delta method."""
        found = self.combinations
        uncertainty, by_sigma = found.basis.model.uncertainty, found.values[:, None] / math.sqrt(2 * edf)
        left, right = (np.hstack([each, by_sigma]) / sigma for each in (found.left, found.right))
        df = AtMost(uncertainty.df, math.inf if self.follows_r else edf)
        basis = replace(found.basis, model=found.basis.model.with_uncertainty(replace(uncertainty, df=df)))
        scaled = replace(found, basis=basis, values=found.values / sigma, left=left, right=right)
        shown = {"has_intervals": True, "has_tests": False, "adjust": "none", "scale": None, "is_mapped_back": False}
        note = f"sigma used for effect sizes: {format_number(sigma, 4)}"
        return replace(self, combinations=scaled, heading="effect.size", notes=[note], **shown)  # type: ignore[arg-type]

    # Contrasts

    def contrasts(self, method: Any, choices: Choices) -> Self:
        """The contrasts of the estimates within each group."""
        axes, groups = {name: self.axes[name] for name in self.primary}, self.groups()
        made: dict[tuple[str, ...], Contrasts] = {}
        found = []
        for rows in groups:
            if (labels := tuple(cell_labels(axes, self.codes, rows))) not in made:
                plain = plain_labels(axes, self.codes, rows)
                is_alone = len(rows) == 1 and len(groups) < len(self)  # as a nested factor's level can be
                none = Contrasts([], sparse.csr_array((0, 1)))
                made[labels] = none if is_alone else contrasts_among(labels, method, choices, plain)
            found.append(made[labels])
        check_contrast_count(sum(len(each.labels) for each in found))
        places = {label: place for place, label in enumerate(dict.fromkeys(x for each in found for x in each.labels))}
        name = "contrast" if "contrast" not in self.by else "contrast1"
        codes = {name: np.array([places[label] for each in found for label in each.labels])}
        result = self._combined(groups, [each.weights for each in found], {name: Axis.of_labels(list(places))}, codes)
        adjust = next(each.adjust for each in found if each.labels)
        return replace(result, adjust=adjust, paired_by=frozenset(self.by) if adjust == "tukey" else None)

    def interaction_contrasts(self, methods: Mapping[str, Any], choices: Choices) -> Self:
        """The products of a contrast of each `primary` factor. The first of `methods` varies fastest."""
        names, groups = self.primary, self.groups()
        sizes = {name: len(self.axes[name]) for name in names}
        if not names or len(self) != len(groups) * math.prod(sizes.values()):
            raise FormulapiError(
                f"Interaction contrasts need every combination of {listing(names)}. Put a parent factor in `by`."
            )
        found = {}
        for name, method in methods.items():
            suffix = method_of_contrasts(method) if isinstance(method, str) else "custom"
            found[f"{name}_{suffix}"] = contrasts_among(self.axes[name].labels, method, choices)
        check_contrast_count(len(groups) * math.prod(len(each.labels) for each in found.values()))
        weights = reduce(lambda a, b: sparse.kron(b, a, "csr"), [each.weights for each in found.values()])
        groups = [rows[groups_of([self.codes[name][rows] for name in methods], len(rows))[1]] for rows in groups]
        codes = every_combination({name: len(found[name].labels) for name in found})
        axes = {name: Axis.of_labels(each.labels) for name, each in found.items()}
        tiled = {name: np.tile(codes[name], len(groups)) for name in found}
        result = self._combined(groups, [weights] * len(groups), axes, tiled)
        needs_note = self.is_mapped_back or (result.scale is not None and result.scale.is_of_ratios)  # R gives none
        return result if needs_note else replace(result, scale=None)

    def _combined(
        self, groups: Sequence[Integers], blocks: Sequence[Any], axes: dict[str, Axis], codes: dict[str, Integers]
    ) -> Self:
        joined = sparse.csr_array(blocks[0] if len(blocks) == 1 else sparse.block_diag(blocks, "csr"))
        weights = sparse.csr_array((joined.data, np.concatenate(groups)[joined.indices], joined.indptr), joined.shape)
        examples = np.repeat([rows[0] for rows in groups], [block.shape[0] for block in blocks])
        sum_to_zero = bool((np.abs(weights.sum(axis=1)) <= 1e-8 * abs(weights).sum(axis=1)).all())
        return replace(
            self,
            combinations=self.combinations.combined(weights),
            axes=axes | {name: self.axes[name] for name in self.by},
            codes=codes | {name: self.codes[name][examples] for name in self.by},
            heading="estimate",
            scale=self.scale and self.scale.of_contrasts(sum_to_zero),
            paired_by=None,
            adjust="none",
            has_intervals=False,
            has_tests=True,
            hypothesis=Hypothesis(),
        )

    # Intervals and tests

    def table(self) -> MeansTable:
        found, transform = self.combinations, self.scale.transform if self.scale and self.is_mapped_back else None
        if self.scale and transform and self.hypothesis.side and not transform.is_increasing:
            raise FormulapiError(
                f"The {self.scale.name} scale falls as the response rises, so `side` can be read in two ways. "
                'For a side on that scale use type="link"; for one on the response\'s, call regrid() first.'
            )
        heading = self.scale.heading if self.scale and transform else self.heading
        columns = {heading: found.estimates, "SE": found.errors, "df": found.df}
        if transform is not None:
            columns[heading] = transform.inverse(found.estimates)
            columns["SE"] = found.errors * np.abs(transform.derivative(found.estimates))
        is_asymptotic = not np.isfinite(found.df).any()
        notes = [f"Results are averaged over the levels of: {', '.join(self.averaged)}"] * bool(self.averaged)
        notes += self.notes
        df_method = found.basis.model.uncertainty.df.name
        notes += found.basis.method_note or [f"Degrees-of-freedom method: {df_method}"] * bool(df_method)
        if self.scale is not None and transform is None:
            notes.append(_scale_note(self.scale))
        if self.has_intervals:
            lower, upper, families = self.bounds()
            low, high = ("asymp.LCL", "asymp.UCL") if is_asymptotic else ("lower.CL", "upper.CL")
            columns[low], columns[high] = (
                bounds_back(transform, found.estimates, lower, upper) if transform else (lower, upper)
            )
            notes.append(f"Confidence level used: {format_number(self.level)}")
            notes += self._adjustment_note("Conf-level", families, "estimates")
            notes += (
                [f"Intervals are back-transformed from the {self.scale.name} scale"] if self.scale and transform else []
            )
        if self.has_tests:
            null, side, delta = self.nulls(), *self.hypothesis[1:]
            if (shown := transform.inverse(null) if transform else null).any():
                columns["null"] = shown
            families = self.families(side or -bool(delta))
            columns["z.ratio" if is_asymptotic else "t.ratio"], columns["p.value"] = self.tests(families)
            notes += self._adjustment_note("P value", families, "tests")
            if delta:
                kind = ("equivalence", "noninferiority", "nonsuperiority")[side]
                notes.append(f"Statistics are tests of {kind} with a threshold of {format_number(delta, 5)}")
            notes += [f"P values are {'right' if side > 0 else 'left'}-tailed"] * bool(side or delta)
            notes += [f"Tests are performed on the {self.scale.name} scale"] if self.scale and transform else []
        level = self.level if self.has_intervals else None
        return MeansTable(self.shown_axes(), self.codes, columns, self.by, notes, heading, level)

    def intervals(self) -> MeansTable:
        return replace(self, has_intervals=True, has_tests=False).table()

    def shown_axes(self) -> dict[str, Axis]:
        sign = "/" if self.is_mapped_back and self.scale and self.scale.is_of_ratios else "-"
        return {
            name: Axis.of_labels([label.replace(MINUS, sign) for label in axis.labels])
            if sign == "/" or any(MINUS in label for label in axis.labels)
            else axis
            for name, axis in self.axes.items()
        }

    def nulls(self) -> Floats:
        null = self.hypothesis.null
        if isinstance(null, Mapping | pd.Series):
            rows, shown = np.arange(len(self)), self.shown_axes()
            spellings = [
                labels_of({name: shown[name] for name in names}, self.codes, rows)
                for names in (self.primary, list(shown))
                for labels_of in (plain_labels, cell_labels)
            ]
            null = values_by_label(null, "null", *spellings)
        null = as_numbers("null", null).ravel()
        if not len(null) or len(self) % len(null) or not np.isfinite(null).all():
            raise FormulapiError(f"`null` must be one finite number, or one for each of the {len(self)} estimates.")
        return np.resize(null, len(self))

    def families(self, side: int) -> list[tuple[Integers, ComparisonFamily]]:
        """Each group's estimates that can be tested."""
        found = self.combinations
        groups = [np.arange(len(self))] if (method := self.adjust) == "none" else self.groups()
        groups = [rows[found.errors[rows] > 0] for rows in groups]
        if method == AGAINST_CONTROL:
            method = "dunnettx" if self.follows_r else method_against_control(list(map(found.taken, groups)))
        method = method_that_applies(method, not side, self.paired_by == frozenset(self.by))
        return [
            (
                rows,
                ComparisonFamily(
                    found if len(rows) == len(self) else found.taken(rows), found.df[rows], method, side, self.seed
                ),
            )
            for rows in groups
            if len(rows)
        ]

    def tests(self, families: Sequence[tuple[Integers, ComparisonFamily]]) -> tuple[Floats, Floats]:
        """The statistics and their p-values."""
        departures, (_, side, delta) = self.combinations.estimates - self.nulls(), self.hypothesis
        departures = np.abs(departures) - delta if delta and not side else departures + side * delta
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics = departures / self.combinations.errors
        p_values = np.where(np.isinf(statistics), (side or -bool(delta)) * np.sign(statistics) < 0, np.nan)
        for rows, family in families:
            p_values[rows] = family.p_values(statistics[rows])
        return statistics, p_values

    def bounds(self) -> tuple[Floats, Floats, list[tuple[Integers, ComparisonFamily]]]:
        """The lower and upper confidence limits, and the families that they hold for."""
        found, side = self.combinations, self.hypothesis.side
        margins, families = found.errors.copy(), self.families(side)
        for rows, family in families:
            margins[rows] *= family.critical_values(self.level)
        wide = np.where(np.isnan(margins), np.nan, np.inf)
        estimates = np.where(np.isnan(margins), np.nan, found.estimates)
        return estimates - (wide if side < 0 else margins), estimates + (wide if side > 0 else margins), families

    def _adjustment_note(
        self, what: str, families: Sequence[tuple[Integers, ComparisonFamily]], things: str
    ) -> list[str]:
        if self.adjust == "none" or not families or len(self.groups()) == len(self):
            return []
        return [f"{what} adjustment: {described(families[0][1].method, [each for _, each in families], things)}"]


def _scale_note(scale: Scale) -> str:
    if scale.transform is not None:
        return f"Results are given on the {scale.name} (not the response) scale."
    return (
        f"Note: contrasts are still on the {scale.name} scale. Consider using\n"
        "      regrid() if you want contrasts of back-transformed estimates."
    )
