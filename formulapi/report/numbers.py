"""Numbers as R writes them. `None` stands for R's NA, which prints differently from NaN."""

import math
import sys
from collections.abc import Sequence

Cell = float | None
EPSILON = sys.float_info.epsilon
STAR_THRESHOLDS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))


def format_numbers(values: Sequence[Cell], digits: int = 7, penalty: int = 0) -> list[str]:
    """R's `format`: one notation and one width, in which every value shows `digits` significant digits.

    Fixed notation wins unless scientific notation is narrower by more than `penalty`, which is R's `scipen`.
    """
    shapes = [(0, 0, 0)]  # the whole digits, significant digits and decimals that each value needs
    negative, exponent_width = 0, 4
    for value in values:
        if value is None or not math.isfinite(value):
            continue
        mantissa, _, exponent_text = f"{abs(value):.{digits - 1}e}".partition("e")
        exponent = int(exponent_text)
        needed = max(1, len(mantissa.rstrip("0")) - 1)
        whole_digits = exponent + 1 if exponent > 0 else 1
        if digits <= exponent < 23 and abs(value) < 10.0**exponent - 0.5:
            whole_digits -= 1  # 99999 rounds to 1e+05, but fixed notation still writes five digits
        if value < 0:
            negative, whole_digits = 1, whole_digits + 1
        shapes.append((whole_digits, needed, needed - exponent - 1))
        if not -100 < exponent < 100:
            exponent_width = 5
    whole_width, significant, decimals = map(max, zip(*shapes, strict=True))
    fixed_width = whole_width + (decimals + 1 if decimals else 0)
    scientific_width = negative + significant + (significant > 1) + exponent_width
    if fixed_width <= scientific_width + penalty:
        width, style = fixed_width, f".{decimals}f"
    else:
        width, style = scientific_width, f".{significant - 1}e"
    cells = [
        format(value + 0.0, style) if value is not None and math.isfinite(value) else _not_finite(value)
        for value in values
    ]
    width = max(width, 0, *map(len, cells))
    return [cell.rjust(width) for cell in cells]


def _not_finite(value: Cell) -> str:
    if value is None:
        return "NA"
    return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def format_number(value: Cell, digits: int = 7) -> str:
    """R's `format` of one number."""
    return format_numbers([value], digits)[0].lstrip()


def format_with_decimals(value: float, least: int) -> str:
    """R's `format(value, nsmall=)`."""
    text = format_number(value)
    return (
        f"{value:.{least}f}" if text[-1].isdigit() and "e" not in text and len(text.partition(".")[2]) < least else text
    )


def as_character(value: float) -> str:
    """R's `as.character`: up to 15 significant digits."""
    return format_number(float(value), 15)


def format_general(value: float, digits: int) -> str:
    """R's `formatC(value, digits=)`, which pads a short result to `digits + 1` characters."""
    return (f"{value:.{digits}g}" if math.isfinite(value) else _not_finite(value)).rjust(digits + 1)


def significant(value: Cell, digits: int) -> Cell:
    """R's `signif`."""
    return None if value is None else float(f"{value:.{digits - 1}e}")


def rounded(values: Sequence[Cell], decimals: int) -> list[Cell]:
    """R's `round`."""
    return [None if value is None else round(float(value), decimals) for value in values]


def zap_small(values: Sequence[Cell], digits: int) -> list[Cell]:
    """R's `zapsmall`: round so that values negligible beside the largest become zero."""
    largest = max((abs(value) for value in values if value is not None and math.isfinite(value)), default=0)
    decimals = max(0, digits - math.log10(largest)) if largest else digits
    return rounded(values, math.floor(decimals + 0.5))


def missing_as_na(values: Sequence[float]) -> list[Cell]:
    """Cells in which NaN is read as R's NA."""
    return [None if math.isnan(value) else float(value) for value in values]


def format_p_values(values: Sequence[float], digits: int) -> list[str]:
    """R's `format.pval`: large and small values each share a layout; tiny ones become a bound."""
    cells = ["NA"] * len(values)
    smallest_fixed = 1e-4 if digits > 1 else 1e-3
    for low, high in ((smallest_fixed, math.inf), (EPSILON, smallest_fixed)):
        if places := [place for place, value in enumerate(values) if low <= value < high]:
            for place, cell in zip(places, format_numbers([values[i] for i in places], digits), strict=True):
                cells[place] = cell
    if any(value < EPSILON for value in values):
        widths = [len(cell) for cell, value in zip(cells, values, strict=True) if value >= EPSILON]
        bound = _tiny_p_value(max(1, digits - 2), max(widths, default=0))
        cells = [bound if value < EPSILON else cell for cell, value in zip(cells, values, strict=True)]
    return cells


def _tiny_p_value(digits: int, neighbours_width: int) -> str:
    """`< 2.2e-16`, shortened to be no wider than the other p-values."""
    if 0 < neighbours_width < digits + 6:
        digits = max(1, neighbours_width - 7)
    gap = "" if digits == 1 and neighbours_width <= 6 else " "
    return f"<{gap}{format_number(EPSILON, digits)}"


def stars(p_value: Cell, thresholds: Sequence[tuple[float, str]] = STAR_THRESHOLDS) -> str:
    """The significance code of a p-value."""
    return next((code for limit, code in thresholds if p_value is not None and p_value <= limit), "")


def percent_labels(probabilities: Sequence[float]) -> list[str]:
    """Headers such as `2.5 %` and `97.5 %`."""
    percents = [100 * probability for probability in probabilities]
    decimals = max(len(f"{significant(value, 3):.12f}".rstrip("0").partition(".")[2]) for value in percents)
    return [f"{value:.{decimals}f} %" for value in percents]
