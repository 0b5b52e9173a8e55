"""A regression table in LaTeX. It needs only `booktabs` and `dcolumn`, which journals' classes accept."""

import re
from collections.abc import Sequence

from ..._support.errors import FormulapiError
from ..export import latex_text
from ..layout import width_of
from .sheet import Entry, Row, Sheet

_LETTER_WIDTH, _COLUMN_GAP, _LEAST_NOTE_WIDTH = 0.45, 1.2, 14  # in em


def table(sheet: Sheet, label: str | None) -> str:
    if label is not None and not (sheet.caption and isinstance(label, str) and re.fullmatch(r"[\w:.-]+", label, re.A)):
        raise FormulapiError('`label` must be a plain key such as "tab:models", and the table needs a `caption`.')
    lines = [rf"\begin{{tabular}}{{l{''.join(map(_column_type, sheet.columns()))}}}", r"\toprule"]
    lines += [_row(sheet.heading_row()), _row(sheet.subheadings)]
    for section in sheet.sections:
        lines += [r"\midrule", *map(_row, section)]
    lines += [r"\bottomrule", *_notes(sheet), r"\end{tabular}"]
    if sheet.caption:
        caption = rf"\caption{{{latex_text(sheet.caption)}}}" + (rf"\label{{{label}}}" if label else "")
        lines = [r"\begin{table}[htbp]", r"\centering", caption, r"\smallskip", *lines, r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{booktabs, dcolumn}", *lines])


def _widths(entries: Sequence[Entry]) -> tuple[int, int]:
    """The room, in digits, that the numbers need on each side of the point."""
    before = after = 1
    for entry in entries:
        if not (entry.is_interval or entry.is_text):
            whole, _, rest = entry.bracketed.partition(".")
            before = max(before, len(whole) + ("-" in whole))  # a minus is wider than a digit
            after = max(after, len(rest) + len(entry.stars) + 2 * ("e" in rest))
    return before, after


def _column_type(entries: Sequence[Entry]) -> str:
    return "D{{.}}{{.}}{{{}.{}}}".format(*_widths(entries))


def _row(row: Row) -> str:
    return " & ".join([latex_text(row.label), *map(_cell, row.entries)]) + r" \\"


def _cell(entry: Entry) -> str:
    if entry.is_text:
        return rf"\multicolumn{{1}}{{c}}{{{latex_text(entry.text)}}}"
    number = re.sub(r"e([-+]\d+)", lambda found: rf"{{\times}}10^{{{int(found[1])}}}\,", entry.bracketed)
    number = re.sub("NaN|NA", r"\\mathrm{\g<0>}", number).replace("Inf", r"\infty")
    return rf"\multicolumn{{1}}{{c}}{{${number}$}}" if entry.is_interval else number + _raised(entry.stars)


def _raised(code: str) -> str:
    return "{}^{" + code.replace(".", r"\dagger") + "}" if code else ""


def _notes(sheet: Sheet) -> list[str]:
    """The notes, wrapped at about the table's width, since a longer line would stretch its last column."""
    legend = "; ".join(f"${_raised(code)}p<{limit}$" for code, limit in sheet.stars.legend())
    if not (text := " ".join(filter(None, [*map(latex_text, sheet.notes), legend]))):
        return []
    grid = sheet.grid()
    columns = [grid.row_labels, *([head, *cells] for head, cells in zip(grid.headers, grid.columns, strict=True))]
    letters = sum(max(width_of(cell.strip()) for cell in column) for column in columns)
    width = max(_LEAST_NOTE_WIDTH, _LETTER_WIDTH * letters + _COLUMN_GAP * len(sheet.headings))
    return [rf"\multicolumn{{{len(columns)}}}{{p{{{width:.0f}em}}}}{{\footnotesize\raggedright {text}\par}}"]
