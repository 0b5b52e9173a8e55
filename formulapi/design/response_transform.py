"""Recognises a response such as `log(y + 1)` as a chain of monotone steps, and undoes it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from .._support.arrays import Floats
from ..evaluate.expression import Apply, Bound, Column, Constant
from ..frame.frame import Frame
from ..numerics import powers
from ..tables.values import Matrix, Value, numbers

Function = Callable[[Any], Any]


@dataclass(frozen=True)
class Step:
    """One monotone function. Its `inverse` takes what lies beyond its range to the nearest end."""

    name: str
    pattern: str  # as R writes it, with {} for the argument
    forward: Function
    inverse: Function
    derivative: Function  # of the inverse
    is_increasing: bool = True
    is_linear: bool = False
    log_rate: float | None = None  # of a logarithm: the natural log of its base


@dataclass(frozen=True, eq=False)
class ResponseTransform:
    """The response is `original` after the `steps`, of which the last is outermost."""

    original: Bound  # a column, or what could not be undone, such as the `y / n` of `log(y / n)`
    steps: tuple[Step, ...]

    @property
    def name(self) -> str:
        """Such as "log", "inverse" or "log(mu + 1)"."""
        if len(self.steps) == 1 and self.steps[0].name:
            return self.steps[0].name
        text, is_atom = "mu", True
        for step in self.steps:
            is_call = step.pattern.endswith("({})")
            text, is_atom = step.pattern.format(text if is_atom or is_call else f"({text})"), is_call
        return text

    @property
    def is_increasing(self) -> bool:
        return sum(not step.is_increasing for step in self.steps) % 2 == 0

    @property
    def is_linear(self) -> bool:
        return all(step.is_linear for step in self.steps)

    @property
    def log_rate(self) -> float | None:
        """If it is a logarithm, give or take linear steps: the r for which the inverse is linear in exp(r t)."""
        curved = [place for place, step in enumerate(self.steps) if not step.is_linear]
        if len(curved) != 1 or (rate := self.steps[curved[0]].log_rate) is None:
            return None
        return rate * math.prod(float(step.derivative(1.0)) for step in self.steps[curved[0] + 1 :])

    def forward(self, original: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for step in self.steps:
                original = step.forward(original)
        return original

    def inverse(self, transformed: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for step in reversed(self.steps):
                transformed = step.inverse(transformed)
        return transformed

    def derivative(self, transformed: Floats) -> Floats:
        """The derivative of `inverse`, for the delta method."""
        slope = np.ones_like(transformed, float)
        with np.errstate(all="ignore"):
            for step in reversed(self.steps):
                slope, transformed = slope * step.derivative(transformed), step.inverse(transformed)
        return slope

    def bounds(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """An interval in the original units. A decreasing transform swaps its ends."""
        ends = self.inverse(lower), self.inverse(upper)
        return ends if self.is_increasing else (ends[1], ends[0])


def response_transform(frame: Frame) -> ResponseTransform | None:
    """The transform of a training frame's response; None if it has none that can be undone."""
    found = None if frame.recipe.response is None else unwound(frame.recipe.response, frame)
    return found if found is not None and found.steps else None


def transform_of_column(frame: Frame, response: Bound | None) -> ResponseTransform | None:
    """The transform that leads all the way from one column. It has no steps if the response is that column."""
    found = None if response is None else unwound(response, frame)
    return found if found is not None and isinstance(found.original, Column) else None


def unwound(bound: Bound, frame: Frame) -> ResponseTransform:
    """As many steps as can be undone. The rows are read only for the sign of an even or negative power's base."""
    steps: list[Step] = []
    while isinstance(bound, Apply) and (peeled := _peel(bound, frame)) is not None:
        bound, steps = peeled[0], peeled[1] + steps
    return ResponseTransform(bound, tuple(steps))


def _peel(applied: Apply, frame: Frame) -> tuple[Bound, list[Step]] | None:
    """The argument of the outermost function, and the steps that lead from it."""
    first = applied.arguments[0]
    match applied.name, applied.state:
        case "negate", _:
            return first, [_linear("-{}", -1, 0)]
        case "scale", (np.ndarray(size=1) as centre, np.ndarray(size=1) as spread):
            middle, width = centre.item(), spread.item()
            return first, [_linear("scale({})", 1 / width, -middle / width, "scale")]
        case "operators", (tuple() as symbols,):
            left = first if len(symbols) == 1 else Apply("operators", applied.arguments[:-1], (symbols[:-1],))
            return _peel_operator(symbols[-1], left, applied.arguments[-1], frame)
        case "rowwise", ("I" | "as.numeric" | "as.double", _):
            return first, []
        case "rowwise", ("log", tuple() as keywords) if len(keywords) == 2:
            x, base = applied.arguments[:: -1 if keywords[0] == "base" else 1]
            number = _number(base)
            return None if number is None or number <= 0 or number == 1 else (x, [_logarithm(number)])
        case "rowwise", ("bcPower" | "yjPower" as family, tuple() as keywords):
            x, power = applied.arguments[:: 1 if keywords[0] == "U" else -1]
            return None if (number := _number(power)) is None else (x, [_power_family(family, number)])
        case "ufunc", (str() as name,) if name in _UFUNC_OPERATORS:
            return _peel_operator(_UFUNC_OPERATORS[name], first, applied.arguments[1], frame)
        case "ufunc", (str() as name,) if name in _UFUNC_POWERS:
            return _raised(first, _UFUNC_POWERS[name], frame)
        case "rowwise" | "ufunc", (str() as name, *_) if (known := name.replace("arc", "a")) in _FUNCTIONS:
            return first, [_FUNCTIONS[known]]
    return None


def _peel_operator(symbol: str, left: Bound, right: Bound, frame: Frame) -> tuple[Bound, list[Step]] | None:
    if (number := _number(right)) is not None:
        pattern = f"{{}} {symbol} {number:g}" if symbol in "+-" else f"{{}}{symbol}{number:g}"
        if symbol in ("+", "-"):
            return left, [_linear(pattern, 1, number if symbol == "+" else -number)]
        if symbol in ("*", "/") and number:
            return left, [_linear(pattern, number if symbol == "*" else 1 / number, 0)]
        return _raised(left, number, frame) if symbol == "^" and number else None
    if (number := _number(left)) is None:
        return _odds(left, right) if symbol == "/" else None
    if symbol == "^" and number > 0 and number != 1:
        return right, [_linear(f"{math.log(number):g}*{{}}", math.log(number), 0), _FUNCTIONS["exp"]]
    if symbol in ("+", "-"):
        return right, [_linear(f"{number:g} {symbol} {{}}", 1 if symbol == "+" else -1, number)]
    scaled = [_linear(f"{number:g}*{{}}", number, 0)] if number not in (0, 1) else []
    if symbol == "*" and number:
        return right, scaled
    if symbol == "/" and number and (reciprocal := _raised(right, -1, frame)) is not None:
        return right, reciprocal[1] + scaled
    return None


def _odds(part: Bound, rest: Bound) -> tuple[Bound, list[Step]] | None:
    """Of `y / (total - y)`, as in a logit that is written out."""
    match part, rest:
        case Column(name), Apply("operators", (whole, Column(other)), (("-",),)) if name == other:
            if (total := _number(whole) or 0) > 0:
                odds = _named(
                    "odds",
                    lambda x: x / (total - x),
                    lambda t: total / (1 + 1 / t),
                    lambda t: total / (1 + t) ** 2,
                    0.0,
                )
                return part, [odds]
    return None


def _power_family(family: str, power: float) -> Step:
    """Box and Cox's (1964), or Yeo and Johnson's (2000), which is theirs of 1 + |x| on each side of zero."""

    def undone(t: Floats) -> tuple[Floats, Floats]:
        sign = np.where(t < 0, -1.0, 1.0) if family == "yjPower" else 1.0
        own = np.where(sign < 0, 2 - power, power)
        logs = np.where(own == 0, sign * t, np.log1p(np.maximum(own * sign * t, -1)) / own)
        return sign * np.expm1(logs) if family == "yjPower" else np.exp(logs), np.exp((1 - own) * logs)

    def forward(x: Floats) -> Floats:
        return special.boxcox(x, power) if family == "bcPower" else powers.transformed(x, np.array(power), family)

    step = _named(family, forward, lambda t: undone(t)[0], lambda t: undone(t)[1])
    return replace(step, log_rate=1.0) if family == "bcPower" and not power else step


def _number(bound: Bound) -> float | None:
    """The value of a finite constant. A chain of operators may begin with several."""
    value: Value | None = None
    if isinstance(bound, Constant):
        value = bound.value
    elif isinstance(bound, Apply):
        values = [part.value for part in bound.arguments if isinstance(part, Constant)]
        value = bound.compute(*values) if len(values) == len(bound.arguments) else None
    if not isinstance(value, np.ndarray | Matrix) or (found := numbers(value)).size != 1:
        return None
    return found.item() if np.isfinite(found).all() else None


def _linear(pattern: str, slope: float, shift: float, name: str = "") -> Step:
    return Step(
        name, pattern, lambda x: slope * x + shift, lambda t: (t - shift) / slope, lambda _: 1 / slope, slope > 0, True
    )


def _logarithm(base: float, name: str = "") -> Step:
    rate = math.log(base)
    pattern = f"{name}({{}})" if name else f"log({{}}, {base:g})"
    return Step(
        name, pattern, lambda x: np.log(x) / rate, lambda t: base**t, lambda t: rate * base**t, rate > 0, log_rate=rate
    )


def _raised(base: Bound, power: float, frame: Frame) -> tuple[Bound, list[Step]] | None:
    """An even or negative power is monotone only on one side of zero, where all the rows must lie."""
    if power > 0 and power % 2 == 1:
        odd = Step(
            "",
            f"{{}}^{power:g}",
            lambda x: x**power,
            lambda t: np.sign(t) * np.abs(t) ** (1 / power),
            lambda t: np.abs(t) ** (1 / power - 1) / power,
            is_linear=power == 1,
        )
        return base, [odd]
    if power % 1:
        return base, [_power(power)]
    values = numbers(frame.evaluate(base))
    if (is_negative := (values < 0).any()) and (values > 0).any():
        return None
    return base, [_power(power, -1 if is_negative else 1)]


def _power(power: float, sign: int = 1) -> Step:
    """The power of numbers that all have this sign."""
    result_sign = sign if power % 2 else 1

    def size(t: Floats) -> Floats:
        return np.abs(np.maximum(result_sign * t, 0))  # abs, because -0.0 has a reciprocal of -inf

    name, pattern = {0.5: ("sqrt", "sqrt({})"), -1: ("inverse", "1/{}")}.get(power, ("", f"{{}}^{power:g}"))
    return Step(
        name,
        pattern,
        lambda x: x**power,
        lambda t: sign * size(t) ** (1 / power),
        lambda t: sign * result_sign * size(t) ** (1 / power - 1) / power,
        sign * result_sign * power > 0,
    )


def _named(
    name: str, forward: Function, inverse: Function, derivative: Function, low: float = -np.inf, high: float = np.inf
) -> Step:
    """An increasing function whose values lie between `low` and `high`."""
    return Step(
        name,
        f"{name}({{}})",
        forward,
        lambda t: inverse(np.clip(t, low, high)),
        lambda t: derivative(np.clip(t, low, high)),
    )


_UFUNC_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "^", "float_power": "^"}
_UFUNC_POWERS = {"square": 2.0, "reciprocal": -1.0}
_FUNCTIONS = {
    step.name: step
    for step in (
        replace(_named("log", np.log, np.exp, np.exp), log_rate=1.0),
        _logarithm(2.0, "log2"),
        _logarithm(10.0, "log10"),
        replace(_named("log1p", np.log1p, np.expm1, np.exp), log_rate=1.0),
        _power(0.5),
        _named("cbrt", np.cbrt, lambda t: t**3, lambda t: 3 * t**2),
        _named("exp", np.exp, np.log, np.reciprocal, 0.0),
        _named("expm1", np.expm1, np.log1p, lambda t: 1 / (1 + t), -1.0),
        _named("asin", np.arcsin, np.sin, np.cos, -math.pi / 2, math.pi / 2),
        _named("asinh", np.arcsinh, np.sinh, np.cosh),
        _named("atanh", np.arctanh, np.tanh, lambda t: 1 / np.cosh(t) ** 2),
        _named("sinh", np.sinh, np.arcsinh, lambda t: 1 / np.hypot(1, t)),
        _named("acosh", np.arccosh, np.cosh, np.sinh, 0.0),
        _named("tanh", np.tanh, np.arctanh, lambda t: 1 / (1 - t * t), -1.0, 1.0),
        _named("atan", np.arctan, np.tan, lambda t: 1 / np.cos(t) ** 2, -math.pi / 2, math.pi / 2),
        replace(_named("acos", np.arccos, np.cos, lambda t: -np.sin(t), 0.0, math.pi), is_increasing=False),
        _named("plogis", special.expit, special.logit, lambda t: 1 / (t * (1 - t)), 0.0, 1.0),
        _named("qlogis", special.logit, special.expit, lambda t: special.expit(t) * special.expit(-t)),
        _named("qnorm", special.ndtri, special.ndtr, lambda t: np.exp(-t * t / 2) / math.sqrt(2 * math.pi)),
    )
}
