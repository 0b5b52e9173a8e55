"""A regression table in HTML. A word processor keeps only cells and their inline styles, so it uses nothing else.

Each number is whole in a right-aligned cell, and its stars or bracket stand in the next.
"""

import html
import re

from ..._support.errors import escaped
from ..export import NOT_MATHEMATICS
from .sheet import Entry, Row, Sheet

_THICK, _THIN = "1.5pt solid", "0.75pt solid"
_POINT_SPACE, _DIGIT_SPACE = "&#8200;", "&#8199;"
_TABLE_STYLE = "border-collapse:collapse;font-variant-numeric:lining-nums tabular-nums"


def table(sheet: Sheet) -> str:
    decimals = [max(map(_decimals, entries), default=0) for entries in sheet.columns()]
    lines = [f'<table class="{NOT_MATHEMATICS}" style="{_TABLE_STYLE}">']
    if sheet.caption:
        lines.append(f'<caption style="caption-side:top;text-align:left;padding:4pt">{_text(sheet.caption)}</caption>')
    lines += ["<thead>", _row(sheet.heading_row(), decimals, f"border-top:{_THICK};", "th")]
    lines += [_row(sheet.subheadings, decimals, f"border-bottom:{_THIN};", "th"), "</thead>", "<tbody>"]
    for number, (*rows, last) in enumerate(sheet.sections, 1):
        rule = _THICK if number == len(sheet.sections) else _THIN
        lines += [*(_row(row, decimals) for row in rows), _row(last, decimals, f"border-bottom:{rule};")]
    return "\n".join([*lines, "</tbody>", *_notes(sheet), "</table>"])


def _row(row: Row, decimals: list[int], rule: str = "", tag: str = "td") -> str:
    def cell(content: str, align: str, padding: str = "1pt 6pt", span: str = "") -> str:
        style = f"{rule}text-align:{align};vertical-align:baseline;padding:{padding};white-space:nowrap"
        return f'<{tag}{span} style="{style}{";font-weight:normal" * (tag == "th")}">{content}</{tag}>'

    cells = [cell(_text(row.label), "left")]
    for entry, places in zip(row.entries, decimals, strict=True):
        if entry.is_text or entry.is_interval:
            content = _text(entry.text) if entry.is_text else _number(entry.bracketed)
            cells.append(cell(content, "center", span=' colspan="2"'))
        else:
            is_whole = places and entry.text.lstrip("-").isdigit()
            number = _number(entry.brackets[:1] + entry.text) + (_POINT_SPACE + _DIGIT_SPACE * places) * bool(is_whole)
            cells.append(cell(number, "right", "1pt 0 1pt 6pt"))
            cells.append(cell(entry.brackets[1:] + _raised(entry.stars), "left", "1pt 6pt 1pt 0"))
    return f"<tr>{''.join(cells)}</tr>"


def _decimals(entry: Entry) -> int:
    found = re.fullmatch(r"-?\d+\.(\d+)", entry.text)
    return len(found[1]) if found else 0


def _text(text: str) -> str:
    return html.escape(escaped(text)).encode("ascii", "xmlcharrefreplace").decode()  # whatever the file's encoding


def _number(text: str) -> str:
    text = re.sub(r"e([-+]\d+)", lambda found: f"&times;10{_raised(str(int(found[1])))}&#8202;", text)
    return re.sub(r"-(?=\d|Inf)", "&minus;", text).replace("Inf", "&infin;")


def _raised(text: str) -> str:
    return f'<sup style="line-height:0">{text.replace(".", "&dagger;")}</sup>' if text else ""


def _notes(sheet: Sheet) -> list[str]:
    legend = "; ".join(f"{_raised(code)}<i>p</i>&nbsp;&lt;&nbsp;{limit}" for code, limit in sheet.stars.legend())
    if not (notes := [*map(_text, sheet.notes), *filter(None, [legend])]):
        return []
    # With no width of its own, a long note wraps and leaves the columns as they are.
    style = "text-align:left;padding:3pt 6pt;font-size:85%;max-width:0"
    span = 1 + 2 * len(sheet.headings)
    return [f'<tfoot><tr><td colspan="{span}" style="{style}">{"<br>".join(notes)}</td></tr></tfoot>']
