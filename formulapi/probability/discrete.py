"""R's functions of the distributions of counts."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..vectors.inputs import refuse_where
from . import rejection
from .central import CHISQ
from .continuous import beta_tail, tail_of
from .family import CHANCE, COUNT, NOT_NEGATIVE, POSITIVE, POSITIVE_CHANCE, Family, Function
from .stream import Stream
from .variates import as_counts, one_by_one

_SLACK = 1e-7  # how far from a whole number R lets a count be
_FUZZ = 16 * sys.float_info.epsilon  # so that rounding does not put a quantile one too high
_LARGEST = 2.0**53
Support = Callable[..., tuple[Any, Any]]


def _of_counts(log_mass: Function, inner_tail: Function, support: Support) -> tuple[Function, Function, Function]:
    """The kernels of a family. `inner_tail` gets only counts from the least to one below the greatest."""

    def log_density(x: Floats, *parameters: Floats) -> Floats:
        support(*parameters)
        is_whole = np.abs(x - np.round(x)) <= _SLACK * np.maximum(1, np.abs(x))
        return np.where(is_whole, log_mass(np.round(x), *parameters), -np.inf)

    def tail(x: Floats, lower: bool, is_log: bool, *parameters: Floats) -> Floats:
        k, (least, greatest) = np.floor(x + _SLACK), support(*parameters)
        p = ((k >= greatest) == lower).astype(float)
        p, inside = np.log(p) if is_log else p, (k >= least) & (k < greatest)
        p[inside] = inner_tail(k[inside], lower, is_log, *(each[inside] for each in parameters))
        return p

    def quantile(p: Floats, lower: bool, is_log: bool, *parameters: Floats) -> Floats:
        """The least count that reaches `p`: steps double until they pass it, and then halve."""
        least, greatest = (end + np.zeros(p.size) for end in support(*parameters))
        target = p * (1 + _FUZZ if lower == is_log else 1 - _FUZZ)
        is_last = p == ((0 if lower else -np.inf) if is_log else lower)
        low, high = np.where(is_last, greatest, least - 1), greatest.copy()
        while (rows := np.flatnonzero(high - low > 1)).size:
            middle = np.floor(np.minimum((low + high) / 2, 4 * low + 8))[rows]
            refuse_where(middle > _LARGEST, middle, f"A quantile of counts must be below {_LARGEST:g}")
            found = tail(middle, lower, is_log, *(each[rows] for each in parameters))
            is_enough = found >= target[rows] if lower else found <= target[rows]
            high[rows[is_enough]], low[rows[~is_enough]] = middle[is_enough], middle[~is_enough]
        return high

    return log_density, tail, quantile


def _log_mass(distribution: Any, k: Floats, *parameters: Floats) -> Floats:
    """SciPy's logarithm is a difference of large terms, so it serves only where the mass itself underflows."""
    mass = distribution.pmf(k, *parameters)
    return (
        np.log(mass)
        if (mass > 1e-300).all()
        else np.where(mass > 1e-300, np.log(mass), distribution.logpmf(k, *parameters))
    )


dbinom, pbinom, qbinom = Family(
    "binom", "binomial", "10, 0.2", lambda size, prob: {"size": (size, COUNT), "prob": (prob, CHANCE)}
).functions(
    *_of_counts(
        functools.partial(_log_mass, stats.binom),
        lambda k, lower, is_log, size, prob: beta_tail(prob, not lower, is_log, k + 1, size - k),
        lambda size, prob: (0, size),
    ),
    (0.268435, 0.37581, 4.0),
)

dpois, ppois, qpois = Family("pois", "Poisson", "2", lambda lambda_: {"lambda_": (lambda_, NOT_NEGATIVE)}).functions(
    *_of_counts(
        lambda k, mean: np.where(k < 0, -np.inf, CHISQ.log_density(2 * mean, 2 * k + 2) + np.log(2)),
        lambda k, lower, is_log, mean: tail_of(CHISQ, 2 * mean, not lower, is_log, 2 * k + 2),
        lambda mean: (0, np.where(mean > 0, np.inf, 0)),
    ),
    (0.270671, 0.406006, 4.0),
)


def _negative_binomial_parameters(size: Any, prob: Any = None, mu: Any = None) -> dict[str, tuple[Any, str]]:
    if (prob is None) == (mu is None):
        raise FormulapiError("Give `prob` or the mean `mu`, but not both.")
    chance, mean = (1, mu) if prob is None else (prob, 0)
    return {"size": (size, POSITIVE), "prob": (chance, POSITIVE_CHANCE), "mu": (mean, NOT_NEGATIVE)}


def _mixed_poissons(stream: Stream, mixing: Callable[[Stream, float], float], shape: Floats, scale: Floats) -> Any:
    """Poisson numbers with random means (Devroye 1986, Non-Uniform Random Variate Generation, page 480)."""
    refuse_where((shape + 1) * scale > _LARGEST, shape * scale, f"The mean must be below {_LARGEST:g}")
    return as_counts(one_by_one(lambda s, a, b: rejection.poisson(s, b * mixing(s, a)), stream, shape, scale))


def _negative_binomials(stream: Stream, size: Floats, prob: Floats, mu: Floats) -> Any:
    scale, counts = mu / size + (1 - prob) / prob, np.zeros(size.size, np.int64)
    counts[scale > 0] = _mixed_poissons(stream, rejection.gamma, size[scale > 0], scale[scale > 0])
    return counts


_NEGATIVE_BINOMIAL = Family("nbinom", "negative binomial", "2, mu=3", _negative_binomial_parameters)
dnbinom, pnbinom, qnbinom = _NEGATIVE_BINOMIAL.functions(
    *_of_counts(
        lambda k, size, prob, mu: _log_mass(stats.nbinom, k, size, prob / (1 + mu / size)),
        lambda k, lower, is_log, size, prob, mu: beta_tail(prob / (1 + mu / size), lower, is_log, size, k + 1),
        lambda size, prob, mu: (0, np.where((prob < 1) | (mu > 0), np.inf, 0)),
    ),
    (0.192, 0.352, 7.0),
)
rnbinom = _NEGATIVE_BINOMIAL.generator(_negative_binomials)

_GEOMETRIC = Family("geom", "geometric", "0.2", lambda prob: {"prob": (prob, POSITIVE_CHANCE)})
dgeom, pgeom, qgeom = _GEOMETRIC.functions(
    *_of_counts(
        lambda k, prob: stats.geom.logpmf(k + 1, prob),
        lambda k, lower, is_log, prob: beta_tail(prob, lower, is_log, np.ones(k.size), k + 1),
        lambda prob: (0, np.where(prob < 1, np.inf, 0)),
    ),
    (0.16, 0.36, 10.0),
)
rgeom = _GEOMETRIC.generator(
    lambda stream, prob: _mixed_poissons(stream, lambda s, _: s.exponential(), np.ones(prob.size), (1 - prob) / prob)
)


def _hypergeometric_support(m: Floats, n: Floats, k: Floats) -> tuple[Floats, Floats]:
    refuse_where(k > m + n, k, "`k` must be at most m + n")
    return np.maximum(k - n, 0), np.minimum(k, m)


def _hypergeometric_tail(x: Floats, lower: bool, is_log: bool, m: Floats, n: Floats, k: Floats) -> Floats:
    near, far = (stats.hypergeom.cdf, stats.hypergeom.sf)[:: 1 if lower else -1]
    p = near(x, m + n, m, k)
    if not is_log:
        return p
    logs, lost = np.where(p > 0.5, np.log1p(-far(x, m + n, m, k)), np.log(p)), p < 1e-300
    logs[lost] = (stats.hypergeom.logcdf if lower else stats.hypergeom.logsf)(x[lost], (m + n)[lost], m[lost], k[lost])
    return logs


dhyper, phyper, qhyper = Family(
    "hyper", "hypergeometric", "5, 7, 4", lambda m, n, k: {"m": (m, COUNT), "n": (n, COUNT), "k": (k, COUNT)}
).functions(
    *_of_counts(
        lambda x, m, n, k: _log_mass(stats.hypergeom, x, np.maximum(m + n, 1), m, k),
        _hypergeometric_tail,
        _hypergeometric_support,
    ),
    (0.353535, 0.424242, 3.0),
)
