"""The table of several fits: which rows it has, how its numbers are rounded, and what its notes say."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ...report.journal import html, latex
from ...report.journal.sheet import Entry, Row, Sheet, Stars
from ...report.numbers import Cell, format_number
from ...report.printout import Part, TablePrintout
from .columns import MODEL_BASED, Coefficient, Column, Key

USUAL_STATISTICS = {
    "nobs": "n",
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "within_r_squared": "Within R²",
    "sigma": "Residual SD",
    "log_lik": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
}
_STATISTICS = USUAL_STATISTICS | {
    "statistic": "F",
    "p_value": "p",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "df_null": "Null df",
    "df_residual": "Residual df",
}
_COUNTS = ("nobs", "df", "df_null", "df_residual")
RESPONSE = "Response"
_SHORT_NAMES = {"Odds ratio": "OR", "Hazard ratio": "HR", "Risk ratio": "RR", "Rate ratio": "IRR"}


@dataclass(frozen=True)
class Layout:
    keys: Sequence[Key]
    statistics: Sequence[str]
    labels: Mapping[str, str]
    digits: int
    level: float | None  # of the intervals that stand in for standard errors
    stars: Stars
    caption: str
    notes: Sequence[str]
    has_one_row: bool  # for each coefficient


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(TablePrintout):
    """The result of `compare_models`: a regression table with a column for each fit."""

    _columns: dict[str, Column]
    _layout: Layout

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded: a column for each fit, and rows named by coefficient and statistic."""
        columns, layout, rows = self._columns.values(), self._layout, []
        for key in layout.keys:
            for place, name in enumerate(Coefficient._fields[: 3 if layout.level is None else 5]):
                rows.append(((key[0], name), [each.coefficients.get(key, Coefficient())[place] for each in columns]))
        rows += [(("", name), cells) for name, cells in self._specification().items()]
        rows += [(("", name), [each.statistics.get(name) for each in columns]) for name in layout.statistics]
        index = pd.MultiIndex.from_tuples([label for label, _ in rows], names=["term", "statistic"])
        return pd.DataFrame([cells for _, cells in rows], index, list(self._columns), dtype=float)

    @property
    def coef(self) -> pd.DataFrame:
        """The estimates that are shown, with a column for each fit."""
        table = self.to_frame()
        return table[table.index.get_level_values("statistic") == "estimate"].droplevel("statistic")

    def to_markdown(self) -> str:
        """The table as Markdown, with its caption and notes.

        Examples
        --------
        >>> import formulapi as fp
        >>> print(fp.compare_models(fp.lm("dist ~ speed", fp.data("cars")), caption="Stopping").to_markdown())
        Table: Stopping
        ...
        """
        return self._sheet().markdown()

    def to_latex(self, label: str | None = None) -> str:
        r"""The table as LaTeX, for the packages `booktabs` and `dcolumn`.

        Parameters
        ----------
        label : str, optional
            The key for `\ref`. With a caption the result is a `table`, and otherwise a bare `tabular`.

        Examples
        --------
        >>> import formulapi as fp
        >>> print(fp.compare_models(fp.lm("dist ~ speed", fp.data("cars"))).to_latex())
        % Needs \usepackage{booktabs, dcolumn}
        \begin{tabular}{lD{.}{.}{5.6}}
        \toprule
        ...
        """
        return latex.table(self._sheet(), label)

    def to_html(self) -> str:
        """The table as HTML. Its styles are inline, so that it keeps them when pasted into a word processor.

        Examples
        --------
        >>> import formulapi as fp
        >>> print(fp.compare_models(fp.lm("dist ~ speed", fp.data("cars"))).to_html())
        <table...
        """
        return html.table(self._sheet())

    def _repr_html_(self) -> str:
        return self.to_html()

    def _parts(self) -> list[Part]:
        return self._sheet().parts()

    def _sheet(self) -> Sheet:
        layout, columns = self._layout, self._columns.values()
        responses = Row(self._label(RESPONSE), [Entry(self._label(each.response), is_text=True) for each in columns])
        coefficients = self._single_rows() if layout.has_one_row else self._double_rows()
        statistics = [
            Row(self._label(name, _STATISTICS.get(name)), [self._statistic(each, name) for each in columns])
            for name in layout.statistics
        ]
        specification = [
            Row(self._label(name), list(map(self._specified, cells))) for name, cells in self._specification().items()
        ]
        stars, notes = (layout.stars, self._notes()) if coefficients else (Stars(()), [])
        sections = [rows for rows in (coefficients, specification, statistics) if rows]
        return Sheet(
            layout.caption,
            list(self._columns),
            responses,
            sections,
            Stars(()) if layout.has_one_row else stars,
            [*notes, *self._likelihood_note(), *layout.notes],
        )

    def _double_rows(self) -> list[Row]:
        rows = []
        for key in self._layout.keys:
            found = [each.coefficients.get(key) for each in self._columns.values()]
            rows.append(Row(self._label(key[0]), [self._estimate(each) for each in found]))
            rows.append(Row("", [self._uncertainty(each) for each in found]))
        return rows

    def _single_rows(self) -> list[Row]:
        columns, level = self._columns.values(), 100 * (self._layout.level or 0)
        measures = [f"{_SHORT_NAMES.get(each.measure, each.measure)} ({level:g}% CI), p" for each in columns]
        rows = [("", [name * bool(each.coefficients) for name, each in zip(measures, columns, strict=True)])]
        for key in self._layout.keys:
            rows.append((self._label(key[0]), [self._in_one_row(each.coefficients.get(key)) for each in columns]))
        return [Row(label, [Entry(text, is_text=True) for text in texts]) for label, texts in rows if len(rows) > 1]

    def _in_one_row(self, row: Coefficient | None, names_p: bool = False) -> str:
        if row is None or row.conf_low is None:
            return "" if row is None else self._number(row.estimate)
        text = "{} ({}, {})".format(*map(self._number, (row.estimate, row.conf_low, row.conf_high)))
        if row.p_value is None or math.isnan(row.p_value):
            return text
        below, equal = ("p < ", "p = ") if names_p else ("<", " ")
        return f"{text}, {below}0.001" if row.p_value < 0.001 else f"{text}, {equal}{row.p_value:.3f}"

    def _specification(self) -> dict[str, list[Cell]]:
        """The rows that some fits add: what they include, then counts, then statistics."""
        columns = self._columns.values()
        examples = {name: value for each in columns for name, value in each.specification.items()}
        names = sorted(examples, key=lambda name: (examples[name] is not True, not isinstance(examples[name], int)))
        absent = {name: False for name in names if examples[name] is True}
        return {name: [each.specification.get(name, absent.get(name)) for each in columns] for name in names}

    def _specified(self, value: Cell) -> Entry:
        if isinstance(value, bool):
            return Entry("Yes" if value else "No", is_text=True)
        return Entry() if value is None else Entry(str(value) if isinstance(value, int) else self._number(value))

    def _label(self, name: str, usual: str | None = None) -> str:
        return self._layout.labels.get(name, usual or name)

    def _number(self, value: Cell) -> str:
        digits = self._layout.digits
        if value is None or not math.isfinite(value):
            return format_number(value)
        vanishes = 0 < abs(value) < 10.0**-digits
        return f"{value:.{max(digits - 1, 0)}e}" if vanishes or abs(value) >= 1e15 else f"{value:.{digits}f}"

    def _estimate(self, row: Coefficient | None) -> Entry:
        return Entry() if row is None else Entry(self._number(row.estimate), self._layout.stars.code(row.p_value))

    def _uncertainty(self, row: Coefficient | None) -> Entry:
        if row is not None and row.conf_low is not None:
            return Entry(f"{self._number(row.conf_low)}, {self._number(row.conf_high)}", brackets="[]")
        return Entry() if row is None or row.std_error is None else Entry(self._number(row.std_error), brackets="()")

    def _statistic(self, column: Column, name: str) -> Entry:
        if (value := column.statistics.get(name)) is None:
            return Entry()
        return Entry(f"{value:.0f}" if name in _COUNTS and value.is_integer() else self._number(value))

    def _notes(self) -> list[str]:
        level = self._layout.level
        columns = {heading: column for heading, column in self._columns.items() if column.coefficients}
        kinds: dict[str, list[str]] = {}
        for heading, column in columns.items():
            kinds.setdefault(column.kind, []).append(heading)
        note = (
            "Standard errors in parentheses" if level is None else f"{100 * level:g}% confidence intervals in brackets"
        )
        note = note.replace("brackets", "parentheses") if self._layout.has_one_row else note
        if len(kinds) > 1:
            note += ": " + "; ".join(f"{kind} for {', '.join(headings)}" for kind, headings in kinds.items())
        elif MODEL_BASED not in kinds:
            note += f": {next(iter(kinds))}"
        methods: dict[str, list[str]] = {}
        for heading, column in columns.items():
            methods.setdefault(column.method, []).append(heading)
        notes = [f"{note}.", *(f"Tests of {', '.join(each)} use {name}." for name, each in methods.items() if name)]
        if not (ratios := [heading for heading, column in columns.items() if column.is_exponentiated]):
            return notes
        which = "" if len(ratios) == len(columns) else f" for {', '.join(ratios)}"
        errors = ", with standard errors by the delta method" if level is None else ""
        return [*notes, f"Estimates are exponentiated{which}{errors}."]

    def _likelihood_note(self) -> list[str]:
        """Which of the likelihoods and criteria on show compare, unless all do."""
        shown, groups = {"log_lik", "aic", "bic"}.intersection(self._layout.statistics), list[list[str]]()
        for heading, column in self._columns.items():
            if shown & column.statistics.keys():
                if group := next((each for each in groups if column.has_same_data(self._columns[each[0]])), None):
                    group.append(heading)
                else:
                    groups.append([heading])
        if len(groups) < 2:
            return []
        alike = "; ".join(", ".join(group) for group in groups if len(group) > 1)
        extent = f"compare only within {alike}" if alike else "do not compare"
        are_mixed = len({column.is_partial for column in self._columns.values()}) > 1
        cause = "Only some likelihoods are partial" if are_mixed else "The responses or rows differ"
        return [f"{cause}, so likelihoods and criteria {extent}."]
