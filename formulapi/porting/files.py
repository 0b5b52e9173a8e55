"""Ports a file: a script to a script, and R Markdown or Quarto to a notebook."""

import json
import re
from pathlib import Path
from typing import Any

from .._support.errors import FormulapiError
from .known import DRAWING
from .script import Translation, check_size, laid_out, translate

_DOCUMENTS = (".rmd", ".qmd")
_FENCE = re.compile(r"([ \t>]*)(`{3,})[ \t]*(?:\{[rR]\b(.*)\})?(.*)")
_EVAL = re.compile(r"\beval\s*[=:]\s*([^\s,)]+)")
_DEFAULTS = re.compile(r"^[^#\n]*?opts_chunk\$set\(((?:[^()]|\([^()]*\))*)", re.MULTILINE)
_INLINE = re.compile(r"`(?:r|\{r\}) ([^`]+)`")
_FLAGS = {"T": True, "TRUE": True, "true": True, "F": False, "FALSE": False, "false": False}


def port_file(source: Path, output: Path | None) -> tuple[Translation, Path]:
    is_document = source.suffix.lower() in _DOCUMENTS
    if not is_document and source.suffix.lower() != ".r":
        raise FormulapiError(f"{source.name} is not a .R, .Rmd or .qmd file.")
    target = output or source.with_suffix(".ipynb" if is_document else ".py")
    if target.exists() and (output is None or target.samefile(source)):
        raise FormulapiError(f"{target} is there already. Name another file with -o, or this one to replace it.")
    parts = _parts(_text_of(source)) if is_document else [(1, _text_of(source))]
    translation = translate([each for each in parts if isinstance(each, tuple)], source.parent)
    is_notebook = target.suffix == ".ipynb"
    target.write_text(_notebook(parts, translation) if is_notebook else translation.as_port().text, encoding="utf-8")
    return translation, target


def _text_of(source: Path) -> str:
    check_size(source.stat().st_size // 4)  # a character takes at most four bytes
    raw = source.read_bytes()
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")  # as R saved scripts on Windows
    check_size(len(text))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _parts(text: str) -> list[Any]:
    """A document's prose, and its chunks of R code with their first lines. A chunk that is not run stays prose."""
    parts: list[Any] = []
    lines, start, opening = text.split("\n"), 0, None
    prose_start, runs_by_default = 0, True
    for number, line in enumerate(lines):
        if (fence := _FENCE.fullmatch(line)) is None:
            if opening is None and (effects := [*filter(_has_effect, _INLINE.findall(line))]):
                parts += ["\n".join(lines[prose_start : number + 1]), (number + 1, "; ".join(effects))]
                prose_start = number + 1
            continue
        if opening is None:
            opening, start = fence if "`" not in fence[4] else None, number
        elif len(fence[2]) >= len(opening[2]) and fence[3] is None and not fence[4].strip():
            code = [each.removeprefix(opening[1]) for each in lines[start + 1 : number]]
            options = " ".join([opening[3] or "", *(each for each in code if each.startswith("#|"))])
            if opening[3] is not None and _runs(options, runs_by_default, start + 1):
                parts += ["\n".join(lines[prose_start:start]), (start + 2, "\n".join(code))]
                prose_start = number + 1
                for defaults in _DEFAULTS.findall("\n".join(code)):
                    runs_by_default = _runs(defaults, runs_by_default, start + 1)
            opening = None
    if opening is not None and opening[3] is not None:
        raise FormulapiError(f"Line {start + 1}: this chunk is never closed. End it with {opening[2]}.")
    return [*parts, "\n".join(lines[prose_start:])]


def _runs(options: str, by_default: bool, line: int) -> bool:
    if (given := _EVAL.search(options)) and given[1] not in _FLAGS:
        raise FormulapiError(f"Line {line}: only R can tell whether this chunk runs. Set its `eval` to TRUE or FALSE.")
    return _FLAGS[given[1]] if given else by_default


def _has_effect(code: str) -> bool:
    """Whether inline code sets a variable or moves the random stream, so that later chunks depend on it."""
    called = re.findall(r"(?<![\w.])([\w.]+)\(", code)
    return "<-" in code or not (DRAWING | {"set.seed"}).isdisjoint(called)


def _notebook(parts: list[Any], translation: Translation) -> str:
    """Format 4.5 of nbformat."""
    chunks = iter(translation.chunks)
    cells = [("code", "\n".join(translation.header))]
    for part in parts:
        is_prose = isinstance(part, str)
        source = part if is_prose else "\n".join(laid_out(line for piece in next(chunks) for line in piece.lines))
        cells.append(("markdown" if is_prose else "code", source.strip("\n")))
    cells[:2] = cells[1::-1] if cells[1][0] == "markdown" else cells[:2]
    outputs: dict[str, object] = {"execution_count": None, "outputs": []}
    notebook = {
        "cells": [
            {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": source.splitlines(keepends=True)}
            | (outputs if kind == "code" else {})
            for number, (kind, source) in enumerate(cells, 1)
            if source.strip()
        ],
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
