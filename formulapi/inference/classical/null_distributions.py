"""Tail probabilities of test statistics under their null hypotheses: exact, approximate or simulated."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from ..._support.arguments import choose
from ..._support.arrays import Flags, Floats
from ...probability.random import sample_int

Alternative = Literal["two.sided", "less", "greater"]
ALTERNATIVES: tuple[Alternative, ...] = get_args(Alternative)
_MOST_ENUMERATED_RANKS = 9
MOST_DRAWS = 10_000_000
_NUMBERS_IN_BATCH = 500_000


class Tails(NamedTuple):
    """The probabilities of a statistic at most, and at least, as large as the one observed."""

    less: float
    greater: float

    def p_value(self, alternative: str) -> float:
        return min(2 * min(self), 1.0) if alternative == "two.sided" else float(getattr(self, alternative))

    def reversed(self) -> "Tails":
        return Tails(self.greater, self.less)


def alternative_of(given: object) -> Alternative:
    spelled = given.replace("_", ".").replace("-", ".") if isinstance(given, str) else given
    return choose("alternative", spelled, ALTERNATIVES)


def interval_for(
    alternative: str,
    level: float,
    limit: Callable[[int, float], float],
    ends: tuple[float, float] = (-math.inf, math.inf),
) -> tuple[float, float]:
    """The interval that inverts a test. `limit` takes a side, -1 or 1, and a tail; an open side runs to its end."""
    tail = (1 - level) / (2 if alternative == "two.sided" else 1)
    lower = ends[0] if alternative == "less" else limit(-1, tail)
    return float(lower), float(ends[1] if alternative == "greater" else limit(1, tail))


def student_tails(statistic: float, df: float) -> Tails:
    return Tails(float(special.stdtr(df, statistic)), float(special.stdtr(df, -statistic)))


def normal_tails(statistic: float) -> Tails:
    return Tails(float(special.ndtr(statistic)), float(special.ndtr(-statistic)))


def quadratic_form_tails(weights: Floats) -> Tails:
    """The tails at zero of a weighted sum of independent chi-squared variables with one degree of freedom."""
    if weights.sum() < 0:
        return quadratic_form_tails(-weights).reversed()
    less = _negative_probability(weights / -weights.min()) if weights.min() < 0 else 0.0
    return Tails(less, 1 - less)


def _negative_probability(weights: Floats) -> float:
    """Invert the moment generating function through its saddle point, so that tiny tails keep their digits."""
    from scipy import integrate, optimize

    def log_integrand(point: complex) -> complex:
        return complex(-np.log(1 + 2 * point * weights).sum() / 2 - np.log(point))

    saddle = optimize.minimize_scalar(lambda point: log_integrand(point).real, bounds=(0, 0.5), method="bounded").x
    peak = log_integrand(saddle)

    def along(height: float) -> float:
        return float(np.exp(log_integrand(saddle * complex(1, height)) - peak).real)

    area = integrate.quad(along, 0, np.inf, epsabs=0, epsrel=1e-10, limit=200)[0]
    return float(area * saddle * math.exp(peak.real) / math.pi)


def kendall_tails(concordant: int, count: int) -> Tails:
    """The exact tails of the number of concordant pairs: each further rank adds a uniform number of them."""
    probabilities = np.ones(1)
    for size in range(2, count + 1):
        probabilities = np.convolve(probabilities, np.full(size, 1 / size))
    return Tails(
        min(float(probabilities[: concordant + 1].sum()), 1.0), min(float(probabilities[concordant:].sum()), 1.0)
    )


def spearman_tails(squares: int, count: int) -> Tails:
    """The tails of the sum of squared differences of ranks: counted, or from Best and Roberts's series (1975)."""
    largest = (count**3 - count) // 3
    if count > _MOST_ENUMERATED_RANKS:
        return Tails(_spearman_series(largest - squares, count), _spearman_series(squares, count))
    ways = np.zeros((2**count, largest + 1))  # by the set of ranks given out so far, and their sum of squares
    ways[0, 0] = 1
    for taken in range(2**count):
        for rank in (rank for rank in range(count) if not taken >> rank & 1):
            ways[taken | 1 << rank] += np.roll(ways[taken], (rank - taken.bit_count()) ** 2)
    total = math.factorial(count)
    return Tails(float(ways[-1, : squares + 1].sum() / total), float(ways[-1, squares:].sum() / total))


def _spearman_series(squares: int, count: int) -> float:
    score = (6 * (squares - 1) / (count**3 - count) - 1) * math.sqrt(count - 1)
    # Rows are powers of the squared score, and columns powers of 1 / count.
    series = [
        [0.2274, 0.2531, 0.1745],
        [-0.0758, 0.1033, 0.3932],
        [0, -0.0879, -0.0151],
        [0, 0.0072, -0.0831],
        [0, 0, 0.0131],
        [0, 0, -0.00046],
    ]
    correction = score / count * polyval(1 / count, polyval(score**2, series)) * math.exp(-(score**2) / 2)
    return float(np.clip(special.ndtr(-score) + correction, 0, 1))


def shapiro_weights(count: int) -> Floats:
    """Royston's (1992) approximation to the weights of the ordered sample in Shapiro and Wilk's W."""
    scores = special.ndtri((np.arange(1, count + 1) - 0.375) / (count + 0.25))
    weights = scores / np.linalg.norm(scores)
    corrections = [
        [0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056],
        [0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ]
    if count > 3:
        ends = 2 if count > 5 else 1
        for place in range(ends):
            weights[place] -= polyval(count**-0.5, corrections[place])
            weights[-1 - place] = -weights[place]
        middle = weights[ends:-ends]
        middle *= np.sqrt(1 - 2 * weights[:ends] @ weights[:ends]) / np.linalg.norm(middle)
    return np.asarray(weights)


def shapiro_p_value(shortfall: float, count: int) -> float:
    """The p-value of 1 - W, by Royston's (1992) transformation to normality; exact for three values."""
    if count == 3:
        return max(0.0, 1 - 6 / math.pi * math.asin(math.sqrt(shortfall)))
    if not shortfall:
        return 1.0
    if count <= 11:
        transformed = -math.log(0.459 * count - 2.273 - math.log(shortfall))
        mean = polyval(count, [0.544, -0.39978, 0.025054, -0.0006714])
        log_sd = polyval(count, [1.3822, -0.77857, 0.062767, -0.0020322])
    else:
        transformed = math.log(shortfall)
        mean = polyval(math.log(count), [-1.5861, -0.31082, -0.083751, 0.0038915])
        log_sd = polyval(math.log(count), [-0.4803, -0.082676, 0.0030302])
    return float(special.ndtr((mean - transformed) / math.exp(log_sd)))


def batches(draws: int, size: int) -> Iterator[int]:
    """How many draws of `size` numbers to make at a time."""
    step = max(_NUMBERS_IN_BATCH // size, 1)
    return (min(step, draws - start) for start in range(0, draws, step))


def simulated_p_value(are_extreme: Callable[[np.random.Generator, int], Flags], draws: int, size: int) -> float:
    """NumPy draws the data, from a seed out of R's stream so that `set_seed` fixes the result."""
    generator = np.random.default_rng(sample_int(2**31 - 1, 2, True))
    return (1 + sum(int(are_extreme(generator, count).sum()) for count in batches(draws, size))) / (1 + draws)
