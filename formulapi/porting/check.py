"""Runs a script in R and its port in Python, and compares their variables and printed numbers after each statement."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np

from .._support.errors import FormulapiError, escaped
from ..formula.nodes import EMPTY, Call
from .code import quoted
from .known import IDLE
from .probe import MARK
from .script import Piece, Translation

RELATIVE = 1e-4  # iterative fits stop at slightly different places
_FLOOR = 1e-8  # of the largest number, below which a number is rounding error
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w])")
# Printed text that holds digits but no results: calls, positions, and counts of iterations.
_NOISE = re.compile(
    r"(?ms:^ ?(?:Call|Fit):.*?^$)|^ *(?:data|Data|Formula|Subset|Weights|Control): .*|\[+[\d,]+\]+"
    r"|^.*[iI]terations?\b.*|^attr\(,.*\n.*|^Achieved convergence.*|^Signif\. codes.*|^0 .\*\*\*. .*",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Outcome:
    printed: str
    variables: dict[str, np.ndarray]


@dataclass(frozen=True)
class Comparison:
    variables: int
    numbers: int
    difference: str = ""

    def __str__(self) -> str:
        agreed = f"{self.variables:,} values of variables and {self.numbers:,} printed numbers agree with R."
        return escaped(f"{self.difference}\nBefore it, {agreed}" if self.difference else agreed, "\n")


def compare(translation: Translation, folder: Path) -> Comparison:
    """Both start from one seed, so that a script that sets none can still be compared."""
    if (rscript := shutil.which("Rscript")) is None:
        raise FormulapiError("--check needs R. Install it, and put Rscript on the PATH.")
    pieces = [each for each in translation.pieces if each.statement.value != EMPTY]
    in_r = [Path(__file__).with_name("probe.R").read_text(encoding="utf-8").replace("MARK", quoted(MARK))]
    in_python = [*translation.header, "from formulapi.porting import probe as __probe", "__probe.start()"]
    for piece in pieces:
        names = piece.variables if piece.is_ported else {}
        in_r += [piece.statement.source, f".formulapi_probe({', '.join(map(quoted, names))})"]
        in_python += [*piece.lines, f"__probe.report([{', '.join(map(quoted, names.values()))}])"]
    theirs, r_error = _run([rscript, "--vanilla", "--encoding=UTF-8"], in_r, folder)
    ours, python_error = _run([sys.executable], in_python, folder)
    variables = numbers = 0
    for place, piece in enumerate(pieces):
        if place >= min(len(theirs), len(ours)):
            fault = f"R stops here: {r_error}" if place >= len(theirs) else f"Python stops here: {python_error}"
        else:
            fault = _variable_difference(piece, theirs[place], ours[place])
        is_idle = isinstance(call := piece.statement.value, Call) and call.function in IDLE  # a help page is no result
        is_whole = piece.is_ported and not is_idle and not any("# NOT PORTED" in line for line in piece.lines)
        if not fault and is_whole:
            fault = printed_difference(theirs[place].printed, ours[place].printed)
        if fault:
            first = piece.statement.source.partition("\n")[0]
            return Comparison(
                variables, numbers, f"The first difference is on line {piece.statement.line}: {first}\n{fault}"
            )
        variables += len(theirs[place].variables)
        numbers += is_whole * len(_printed_numbers(theirs[place].printed))
    return Comparison(variables, numbers)


def _run(command: list[str], lines: list[str], folder: Path) -> tuple[list[Outcome], str]:
    """What each statement did, and the end of the error stream."""
    with tempfile.TemporaryDirectory() as scratch:
        (program := Path(scratch, "program")).write_text("\n".join(lines) + "\n", encoding="utf-8")
        settings = os.environ | {"MPLBACKEND": "Agg", "PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(
            [*command, program], cwd=folder, env=settings, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    sections = done.stdout.decode(errors="replace").replace("\r\n", "\n").split(MARK)
    outcomes = [
        Outcome(
            printed, {place: np.array(values, float) for place, *values in map(str.split, report.strip().splitlines())}
        )
        for printed, report in zip(sections[:-1:2], sections[1::2], strict=False)
    ]
    errors = [line for line in done.stderr.decode(errors="replace").splitlines() if line != "Execution halted"]
    return outcomes, " ".join(errors[-1 - (command[0] != sys.executable) :]).strip()


def _variable_difference(piece: Piece, theirs: Outcome, ours: Outcome) -> str:
    for place, wanted in theirs.variables.items():
        name, found = list(piece.variables)[int(place) - 1], ours.variables.get(place)
        if found is None or len(found) != len(wanted):
            return f"`{name}` has {len(wanted):,} numbers in R, and {0 if found is None else len(found):,} in Python."
        floor = _FLOOR * np.abs(wanted[np.isfinite(wanted)]).max(initial=RELATIVE)
        if (unequal := np.flatnonzero(~np.isclose(found, wanted, RELATIVE, floor, equal_nan=True))).size:
            at = unequal[0]
            return f"Number {at + 1} of `{name}` is {wanted[at]:.10g} in R, and {found[at]:.10g} in Python."
    return ""


def _printed_numbers(text: str) -> list[Decimal]:
    return [Decimal(each) for each in _NUMBER.findall(_NOISE.sub("", text))]


def printed_difference(theirs: str, ours: str) -> str:
    """The first number that R prints and Python does not, to the digits shown. Labels and layout may differ."""
    found = np.array([(float(each), _last_digit(each)) for each in _printed_numbers(ours)]).reshape(-1, 2)
    values, margins = found[np.argsort(found[:, 0])].T
    left = np.ones(len(values), bool)
    for number in _printed_numbers(theirs):
        value = float(number)
        near = slice(*np.searchsorted(values, [value - 1 - abs(value) / 2, value + 1 + abs(value) / 2]))
        distances = np.abs(values[near] - value)
        allowed = np.maximum(margins[near], _last_digit(number)) + RELATIVE * abs(value) + _FLOOR
        if not (fits := np.flatnonzero(left[near] & (distances <= allowed))).size:
            return f"R prints {number}, and Python does not."
        left[near.start + fits[distances[fits].argmin()]] = False
    return ""


def _last_digit(number: Decimal) -> float:
    """How far rounding may have moved it: a whole number is taken as exact."""
    exponent = int(number.as_tuple().exponent)
    return 10.0 ** min(exponent, 300) if exponent else 0.0
