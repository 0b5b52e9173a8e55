"""Gamma, Poisson, binomial and beta numbers, one at a time, by the rejection methods that R's help pages cite.

The constants are the papers' own, rounded as there: a draw that is accepted otherwise would shift the whole stream.
"""

import functools
import math
import sys
from collections.abc import Sequence

from .stream import Stream

# From these means on, rejection takes over from inversion.
BINOMIAL_MEAN_LIMIT = 30
POISSON_MEAN_LIMIT = 10
# Above this, R's stream begins to hold counts far in the tails that the published method rejects.
BINOMIAL_VARIANCE_LIMIT = 2.5e7

_GAMMA_Q = (2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669, 0)
_GAMMA_A = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333, 0)
_POISSON_A = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)
_STIRLING = (140, -99, 132, -462, 13860)
_LOG_4, _LARGEST_EXPONENT = 1.3862944, math.log(sys.float_info.max)


def _polynomial(coefficients: Sequence[float], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def gamma(stream: Stream, shape: float) -> float:
    """Algorithm GD of Ahrens and Dieter (1982), Communications of the ACM 25, 47-54."""
    if shape < 1:
        return _small_gamma(stream, shape)
    s, t = math.sqrt(shape - 0.5), stream.normal()
    x = s + t / 2
    if t >= 0 or (5.656854 - 12 * s) * (u := stream.uniform()) <= t**3:
        return x * x
    if x > 0 and math.log(1 - u) <= _log_quotient(shape, s, t):
        return x * x
    if shape <= 3.686:
        centre, spread, height = 0.463 + s + 0.178 * (shape - 0.5), 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, spread, height = 1.654 + 0.0076 * (shape - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, spread, height = 1.77, 0.75, 0.1515 / s
    while True:
        e, u = stream.exponential(), 2 * stream.uniform() - 1
        t = centre + math.copysign(spread * e, u)
        if t >= -0.71874483771719 and height * abs(u) <= math.expm1(_log_quotient(shape, s, t)) * math.exp(
            e - t * t / 2
        ):
            return (s + t / 2) ** 2


def _log_quotient(shape: float, s: float, t: float) -> float:
    """The log of the transformed gamma density over the normal."""
    v = t / (2 * s)
    rest = t * t / 2 * _polynomial(_GAMMA_A, v) if abs(v) <= 0.25 else t * t / 4 - s * t + 2 * s * s * math.log1p(v)
    return min(_polynomial(_GAMMA_Q, 1 / shape) + rest, _LARGEST_EXPONENT)


def _small_gamma(stream: Stream, shape: float) -> float:
    """Algorithm GS of Ahrens and Dieter (1974), Computing 12, 223-246."""
    b = 1 + shape / math.e
    while True:
        p = b * stream.uniform()
        x = math.exp(math.log(p) / shape) if p < 1 else -math.log((b - p) / shape)
        if stream.exponential() >= (x if p < 1 else (1 - shape) * math.log(x)):
            return x


def poisson(stream: Stream, mean: float) -> int:
    """Algorithm PD of Ahrens and Dieter (1982), ACM Transactions on Mathematical Software 8, 163-179."""
    if mean < POISSON_MEAN_LIMIT:
        return _inverted(stream, math.exp(-mean), mean, 0) if mean else 0
    s = math.sqrt(mean)
    if (k := math.floor(mean + s * stream.normal())) >= 0:
        if k >= math.floor(mean - 1.1484) or 6 * mean * mean * (u := stream.uniform()) >= (mean - k) ** 3:
            return k
        mass, normal_mass = _masses(mean, s, k)
        if normal_mass * (1 - u) <= mass:
            return k
    while True:
        e, u = stream.exponential(), 2 * stream.uniform() - 1
        if (t := 1.8 + math.copysign(e, u)) > -0.6744:
            mass, normal_mass = _masses(mean, s, k := math.floor(mean + s * t))
            if 0.1069 / mean * abs(u) <= (mass - normal_mass) * math.exp(e):
                return k


def _masses(mean: float, s: float, k: int) -> tuple[float, float]:
    """Procedure F: the chance of `k` under the Poisson distribution, and under the discrete normal."""
    if k < 10:
        mass = math.exp(-mean) * mean**k / math.factorial(k)
    else:
        v, delta = (mean - k) / k, 1 / (12 * k)
        log_kernel = k * v * v * _polynomial(_POISSON_A, v) if abs(v) <= 0.25 else k * math.log1p(v) - (mean - k)
        mass = math.exp(log_kernel - delta + 4.8 * delta**3) / math.sqrt(math.tau * k)
    b1 = 1 / (24 * mean)
    b2 = 0.3 * b1 * b1
    c3, square = b1 * b2 / 7, ((k - mean + 0.5) / s) ** 2
    correction = _polynomial((c3, b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3), square)
    return mass, correction * math.exp(-square / 2) / (s * math.sqrt(math.tau))


def _inverted(stream: Stream, mass: float, a: float, b: float) -> int:
    """Walk up from the `mass` at 0 until a uniform is spent, where P(k) / P(k - 1) = a / k - b."""
    left, k = stream.uniform(), 0
    while left >= mass > 0:
        k += 1
        left, mass = left - mass, mass * (a / k - b)
    return k


def binomial(stream: Stream, trials: float, chance: float) -> int:
    """Algorithm BTPE of Kachitvichyanukul and Schmeiser (1988), Communications of the ACM 31, 216-222."""
    n, p = int(trials), min(chance, 1 - chance)
    if n * p >= BINOMIAL_MEAN_LIMIT:
        count = _large_binomial(stream, n, p)
    else:
        count = _inverted(stream, (1 - p) ** n, (n + 1) * p / (1 - p), p / (1 - p))
    return n - count if chance > 0.5 else count


@functools.lru_cache(maxsize=16)
def _binomial_hat(n: int, p: float) -> tuple[float, ...]:
    """A triangle, two parallelograms and two exponential tails, with their cumulative areas."""
    peak = n * p + p
    middle, p1 = int(peak) + 0.5, int(2.195 * math.sqrt(n * p * (1 - p)) - 4.6 * (1 - p)) + 0.5
    left, right, c = middle - p1, middle + p1, 0.134 + 20.5 / (15.3 + int(peak))
    slopes = (peak - left) / (peak - left * p), (right - peak) / (right * (1 - p))
    left_rate, right_rate = (a * (1 + a / 2) for a in slopes)
    p2 = p1 * (1 + 2 * c)
    return middle, c, left_rate, right_rate, p1, p2, p2 + c / left_rate, p2 + c / left_rate + c / right_rate


def _large_binomial(stream: Stream, n: int, p: float) -> int:
    middle, c, left_rate, right_rate, p1, p2, p3, p4 = _binomial_hat(n, p)
    while True:
        u, v = p4 * stream.uniform(), stream.uniform()
        if u <= p1:
            return int(middle - p1 * v + u)
        if u <= p2:
            x = middle - p1 + (u - p1) / c
            v = v * c + 1 - abs(middle - x) / p1
        elif u <= p3:
            x, v = middle - p1 + math.log(v) / left_rate, v * (u - p2) * left_rate
        else:
            x, v = middle + p1 - math.log(v) / right_rate, v * (u - p3) * right_rate
        if 0 < v <= 1 and 0 <= int(x) <= n and _is_under_binomial(n, p, int(middle), int(x), v):
            return int(x)


def _is_under_binomial(n: int, p: float, mode: int, y: int, v: float) -> bool:
    """Whether `v` is at most the chance of `y` over that of the mode."""
    k, variance, odds = abs(y - mode), n * p * (1 - p), p / (1 - p)
    if k <= 20 or k >= variance / 2 - 1:
        ratio = math.prod(odds * (n + 1) / i - odds for i in range(min(y, mode) + 1, max(y, mode) + 1))
        return v <= (ratio if y > mode else 1 / ratio)
    slack = k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if abs(excess := math.log(v) + k * k / (2 * variance)) > slack:
        return excess < 0
    x1, f1, z, w = y + 1, mode + 1, n + 1 - mode, n + 1 - y
    bound = (mode + 0.5) * math.log(f1 / x1) + (z - 0.5) * math.log(z / w) + (y - mode) * math.log(w * odds / x1)
    return math.log(v) <= bound + sum(_polynomial(_STIRLING, 1 / each**2) / each / 166320 for each in (f1, z, x1, w))


def beta(stream: Stream, shape1: float, shape2: float) -> float:
    """Algorithms BB and, if a shape is at most 1, BC of Cheng (1978), Communications of the ACM 21, 317-322."""
    total, is_bb = shape1 + shape2, min(shape1, shape2) > 1
    is_swapped = (shape1 > shape2) == is_bb
    a, b = (shape2, shape1) if is_swapped else (shape1, shape2)
    scale = math.sqrt((total - 2) / (2 * a * b - total)) if is_bb else 1 / b
    while True:
        u1, u2 = stream.uniform(), stream.uniform()
        v, z = scale * math.log(u1 / (1 - u1)), u1 * u1 * u2
        if not is_bb and _is_plainly_rejected(a, b, u1, u2, z):
            continue
        w = min(a * math.exp(v), sys.float_info.max) if v < _LARGEST_EXPONENT else sys.float_info.max
        is_plain = not is_bb and u1 >= 0.5 and z <= 0.25
        if is_plain or (a + 1 / scale) * v - _LOG_4 + total * math.log(total / (b + w)) >= math.log(z):
            return (b if is_swapped else w) / (b + w)


def _is_plainly_rejected(a: float, b: float, u1: float, u2: float, z: float) -> bool:
    """The preliminary tests of algorithm BC, which decide where its last one overflows."""
    delta = 1 + a - b
    if u1 < 0.5:
        return u2 / 4 + z - u1 * u2 >= delta * (0.0138889 + 0.0416667 * b) / (a / b - 0.777778)
    return z >= 0.25 + (0.5 + 0.25 / delta) * b
