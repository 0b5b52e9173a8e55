"""The sums of squares of one stratum of an analysis of variance, and R's two layouts of them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._support.arguments import named_key, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...design.design import INTERCEPT, CodedTerm, Design
from ...inference.anova.sequential import variance_columns
from ...numerics.linear.aliasing import Factorization
from ...report.layout import Grid, width_of
from ...report.numbers import format_number, format_numbers, zap_small
from ...report.printout import Part
from ...report.summaries import missing_note
from ...report.tables import AnovaTable

Splits = Mapping[str, Mapping[str, Sequence[int]]]  # by term and part, places among the term's columns


def missing_lines(count: int) -> list[str]:
    return [note.strip(" ()") for note in missing_note(count)]


@dataclass(frozen=True, eq=False)
class Stratum:
    """Least squares in one stratum. A fit without `Error()` has one."""

    design: Design
    found: Factorization
    effects: Floats  # of the response itself, whatever was taken from it before solving
    df_residual: float
    residual_sum: float
    width: int  # the columns that reach into the stratum

    @property
    def variance(self) -> float:
        return self.residual_sum / self.df_residual if self.df_residual else math.nan

    def summary(
        self, splits: Splits, intercept: bool = False, keep_zero_df: bool = True, missing_count: int = 0
    ) -> AnovaTable:
        rows = []
        for label, own in self.design.columns.items():
            if len(places := self.found.places(own)) and (intercept or label != INTERCEPT):
                parts = [
                    (f"  {label}: {name}", self.found.places(own[at])) for name, at in splits.get(label, {}).items()
                ]
                rows += [(label, places), *(part for part in parts if keep_zero_df or len(part[1]))]
        labels = [*(label for label, _ in rows), "Residuals"]
        columns = variance_columns([self.effects[places] for _, places in rows], self.df_residual, self.residual_sum)
        if not self.df_residual:
            labels, columns = labels[:-1], {header: columns[header][:-1] for header in ("Df", "Sum Sq", "Mean Sq")}
        width = width_of(INTERCEPT) * self._has_intercept
        return AnovaTable("", labels, columns, 4, _label_width=width, _footer=missing_lines(missing_count))

    def printout(self) -> list[Part]:
        table = self.summary({})
        sums = format_numbers(zap_small(table.columns["Sum Sq"], 7))
        cells = [[total, format_number(df)] for total, df in zip(sums, table.columns["Df"], strict=True)]
        error = [f"Residual standard error: {format_number(self.variance**0.5)}"] if self.df_residual else []
        return ["\nTerms:", Grid(["Sum of Squares", "Deg. of Freedom"], table.rows, cells), "", *error, *self.balance()]

    @property
    def _has_intercept(self) -> bool:
        return self.design.has_intercept and 0 in self.found.kept

    def balance(self) -> list[str]:
        found = self.found
        if found.rank <= self._has_intercept:
            return []
        upper = np.abs(np.linalg.qr(found.shifts.original_columns(found.triangle)[:, found.kept], mode="r"))
        is_balanced = np.triu(upper, 1).sum() <= 1e-8 * np.trace(upper)
        lost = [f"{self.width - found.rank} out of {self.width} effects not estimable"] * (found.rank < self.width)
        return [*lost, f"Estimated effects {'are balanced' if is_balanced else 'may be unbalanced'}"]


def splits_of(design: Design, split: Any, expand: bool) -> Splits:
    """A user's `split`, checked, and if asked carried over to the interactions of its factors."""
    if split is None:
        return {}
    if not isinstance(split, Mapping):
        raise FormulapiError('`split` is a dict by term, such as {"dose": {"linear": 1, "rest": [2, 3]}}.')
    named = {named_key(key, design.labels, split): parts for key, parts in split.items()}
    if unknown := [key for key in named if key not in design.labels]:
        raise FormulapiError(f"`split` names {listing(unknown)}, but the model's terms are {listing(design.labels)}.")
    given = {label: _parts(label, parts, len(design.columns[label])) for label, parts in named.items()}
    carried = {term.label: _carried_over(term, design, given) for term in design.terms if expand and term.pieces}
    return carried | given


def _parts(label: str, parts: Any, width: int) -> dict[str, list[int]]:
    if not isinstance(parts, Mapping):
        listed = parts if isinstance(parts, list | tuple) else [parts]
        parts = {f"C{number}": part for number, part in enumerate(listed, 1)}
    return {
        str(name): [whole_number(f"a contrast of {label}", at, 1, width) - 1 for at in np.ravel(part).tolist()]
        for name, part in parts.items()
    }


def _carried_over(term: CodedTerm, design: Design, given: Splits) -> dict[str, list[int]]:
    """A part for each combination of the parts of the factors that the term codes by their contrasts."""
    split = {
        place: given[piece.variable]
        for place, piece in reversed(list(enumerate(term.pieces)))
        if piece.variable in given and len(piece.suffixes) == len(design.columns[piece.variable])
    }
    return {
        ".".join(reversed(names)): [
            column
            for column, contrasts in enumerate(term.combinations())
            if all(contrasts[place] in split[place][name] for place, name in zip(split, names, strict=True))
        ]
        for names in itertools.product(*split.values())
        if names
    }
