"""The power of a t test or of a one-way analysis of variance, or what it takes to reach a given power."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...probability.distributions import MAX_NCP, pf, pt
from ...probability.recycling import elementwise
from ...report.numbers import format_numbers
from ...report.printout import Part, TablePrintout
from ...vectors.inputs import as_numbers, refuse_where

Quantity: TypeAlias = float | Floats
Samples = Literal["two.sample", "one.sample", "paired"]
_DESIGNS: dict[Samples, tuple[int, str, str | None]] = {  # the number of samples, the title and the note
    "two.sample": (2, "Two-sample", "n is number in *each* group"),
    "one.sample": (1, "One-sample", None),
    "paired": (1, "Paired", "n is number of *pairs*, sd is std.dev. of *differences* within pairs"),
}
_PROBABILITIES = ("sig_level", "power")
_COUNTS = ("n", "groups")
Sides = Literal["two.sided", "one.sided"]


@dataclass(frozen=True, eq=False, repr=False)
class PowerCalculation(TablePrintout):
    """The arguments of `power_t_test` or `power_anova_test`, with the one that was left out filled in.

    Attributes
    ----------
    n, sig_level, power : float or array
    delta, sd, alternative
        For a t test.
    groups, between_var, within_var
        For an analysis of variance.
    method, note : str
    """

    method: str
    note: str | None
    n: Quantity
    sig_level: Quantity
    power: Quantity
    delta: Quantity | None = None
    sd: Quantity | None = None
    groups: Quantity | None = None
    between_var: Quantity | None = None
    within_var: Quantity | None = None
    alternative: Sides | None = None

    def to_frame(self) -> pd.DataFrame:
        """The quantities, with a row for each calculation."""
        rows = max(map(np.size, self._quantities().values()))
        return pd.DataFrame({name: np.resize(value, rows) for name, value in self._quantities().items()})

    def tidy(self) -> pd.DataFrame:
        """The table of `to_frame()`, which has the columns of R's broom."""
        return self.to_frame()

    def _quantities(self) -> dict[str, Quantity]:
        names = ("groups", "n", "delta", "sd", "between_var", "within_var", *_PROBABILITIES)
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _parts(self) -> list[Part]:
        shown = {
            name.replace("_", "."): ", ".join(map(str.strip, format_numbers(np.ravel(value).tolist())))
            for name, value in self._quantities().items()
        }
        if self.alternative:
            shown["alternative"] = self.alternative
        lines = [f"{name:>15} = {text}" for name, text in shown.items()]
        return [f"\n     {self.method} \n", *lines, f"\nNOTE: {self.note}\n" if self.note else ""]


def power_t_test(
    n: Any = None,
    delta: Any = None,
    sd: Any = 1,
    sig_level: Any = 0.05,
    power: Any = None,
    type: Samples = "two.sample",
    alternative: Sides = "two.sided",
    strict: bool = False,
) -> PowerCalculation:
    """The power of a t test, or whichever of the first five arguments is None: R's `power.t.test`.

    Parameters
    ----------
    n, delta, sd, sig_level, power : float, array or None
        The values in each group, the true difference, the standard deviation and the two error rates.
    type : {"two.sample", "one.sample", "paired"}
    alternative : {"two.sided", "one.sided"}
    strict : bool
        Count a two-sided test's rejections in the wrong direction too.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.power_t_test(n=20, delta=1).power, 4)
    0.869
    """
    samples, title, note = _DESIGNS[choose("type", type, _DESIGNS)]
    alternative = choose("alternative", alternative, get_args(Sides))
    sides = 2 if alternative == "two.sided" else 1
    if delta is not None and sides == 2:
        delta = np.abs(as_numbers("delta", delta))

    def power_of(n: Any, delta: Any, sd: Any, sig_level: Any) -> Any:
        df, shift = samples * (n - 1), np.clip(np.sqrt(n / samples) * delta / sd, -1e3, 1e3)
        critical = -special.stdtrit(df, sig_level / sides)
        found = pt(critical, df, shift, lower_tail=False)
        return found + pt(-critical, df, shift) if strict and sides == 2 else found

    found = _completed(power_of, {"n": n, "delta": delta, "sd": sd, "sig_level": sig_level, "power": power})
    return PowerCalculation(f"{title} t test power calculation", note, alternative=alternative, **found)


def power_anova_test(
    groups: Any = None,
    n: Any = None,
    between_var: Any = None,
    within_var: Any = None,
    sig_level: Any = 0.05,
    power: Any = None,
) -> PowerCalculation:
    """The power of a balanced one-way F test, or whichever argument is None: R's `power.anova.test`.

    Parameters
    ----------
    groups, n : float, array or None
        The number of groups, and of values in each.
    between_var, within_var : float, array or None
        The variance of the true means, with divisor `groups` - 1, and that of the values about them.
    sig_level, power : float, array or None

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.power_anova_test(groups=4, between_var=1, within_var=3, power=0.8).n, 3)
    11.926
    """

    def power_of(groups: Any, n: Any, between_var: Any, within_var: Any, sig_level: Any) -> Any:
        between, within = groups - 1, groups * (n - 1)
        shift = np.minimum(between * n * between_var / within_var, MAX_NCP)
        return pf(1 / special.fdtri(within, between, sig_level), between, within, shift, lower_tail=False)

    given = {"groups": groups, "n": n, "between_var": between_var, "within_var": within_var}
    found = _completed(power_of, {**given, "sig_level": sig_level, "power": power})
    method = "Balanced one-way analysis of variance power calculation"
    return PowerCalculation(method, "n is number in each group", **found)


def _completed(power_of: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    unknown = [name for name, value in arguments.items() if value is None]
    if len(unknown) != 1:
        raise FormulapiError(f"Exactly one of {listing(arguments)} must be None: the one to work out.")
    given = {name: _checked(name, value) for name, value in arguments.items() if value is not None}

    def missing(*columns: Floats) -> Any:
        if unknown == ["power"]:
            return power_of(*columns)
        return [_solved(power_of, unknown[0], dict(zip(given, row, strict=True))) for row in zip(*columns, strict=True)]

    return {**given, unknown[0]: elementwise(missing, **given)}


def _checked(name: str, value: Any) -> Quantity:
    numbers = as_numbers(name, value).ravel()
    refuse_where(~np.isfinite(numbers), numbers, f"`{name}` must be finite")
    if name in _PROBABILITIES:
        refuse_where((numbers <= 0) | (numbers >= 1), numbers, f"`{name}` must be between 0 and 1")
    elif name in _COUNTS:
        refuse_where(numbers <= 1, numbers, f"`{name}` must be above 1")
    elif name != "delta":
        refuse_where(numbers < 0 if name == "between_var" else numbers <= 0, numbers, f"`{name}` must be above 0")
    return numbers.item() if numbers.size == 1 else numbers.copy()


def _solved(power_of: Callable[..., Any], name: str, given: dict[str, float]) -> float:
    """The power is monotone in each quantity, which is sought on a scale without ends."""
    from scipy.optimize import brentq

    target = given.pop("power")

    def value_at(point: Any) -> Any:
        return special.expit(point) if name in _PROBABILITIES else np.exp(point) + (name in _COUNTS)

    def excess(point: Any) -> Any:
        return power_of(**given, **{name: value_at(point)}) - target

    typical = np.log(max((abs(given[each]) for each in given if each not in _COUNTS + _PROBABILITIES), default=1) or 1)
    if name in _COUNTS + _PROBABILITIES:
        points = np.arange(-1.0, 30, 2) if name in _COUNTS else np.arange(-40.0, 21, 4)
    else:
        points = typical + np.arange(-20.0, 21, 2)
    crossings = np.flatnonzero(np.diff(excess(points) > 0))
    if not len(crossings):
        raise FormulapiError(f"No `{name}` gives a power of {target:g}. Check the size and the sign of the effect.")
    return float(value_at(brentq(excess, points[crossings[0]], points[crossings[0] + 1], xtol=1e-11)))
