"""The empirical influence values of a bootstrapped statistic (Davison and Hinkley 1997, section 2.7)."""

import numpy as np
from scipy import linalg

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ..._support.progress import progress
from .boot import Boot

_STEP = 0.001  # of one row's weight, for numerical derivatives
_MOST_REGRESSORS = 5_000  # their cross-products take 200 MB
_AT_ONCE = 500  # resamples


def influence_values(result: Boot, place: int, replicates: Floats | None) -> Floats:
    """The influence values of the statistic at `place`, or of other `replicates` of the same resamples."""
    if result._rows is None:
        raise FormulapiError('A parametric bootstrap has no BCa interval. Ask for others, as in type="perc".')
    scheme, values = result._scheme, result.t[:, place] if replicates is None else replicates
    usable, sizes = np.isfinite(values), scheme.stratum_sizes
    if replicates is None and scheme.stype == "w" and result._statistic is not None:
        return _by_derivatives(result, place)
    if len(sizes) < min(usable.sum(), _MOST_REGRESSORS):
        found = _by_regression(result._rows[usable], values[usable], scheme.strata) * sizes
    elif replicates is None and result._statistic is not None:
        found = _by_jackknife(result, place)
    else:
        raise FormulapiError("Here a BCa interval needs more resamples than rows, and under 5,000 rows. Or pass `L`.")
    return found - np.bincount(scheme.strata, found)[scheme.strata] / sizes


def _by_regression(rows: Integers, values: Floats, strata: Integers) -> Floats:
    """The coefficients of the replicates' regression on the frequencies, with each stratum's first at 0."""
    free = np.delete(np.arange(len(strata)), np.unique(strata, return_index=True)[1])
    products = np.zeros((len(free) + 2, len(free) + 2))
    for start in range(0, len(rows), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        counts = np.array([np.bincount(resample, minlength=len(strata)) for resample in rows[some]])
        block = np.column_stack([counts[:, free] - 1, np.ones(len(counts)), values[some] - values.mean()])
        products += block.T @ block
    coefficients = linalg.lstsq(products[:-1, :-1], products[:-1, -1], lapack_driver="gelsy")[0][:-1]
    return np.bincount(free, coefficients, len(strata)).astype(float)


def _by_derivatives(result: Boot, place: int) -> Floats:
    strata, weights = result._scheme.strata, 1 / result._scheme.stratum_sizes
    step, rows = _STEP / len(strata), np.arange(len(strata))
    moved = (weights + step * ((rows == row) - weights * (strata == strata[row])) for row in rows)
    return (np.array([_value(result, place, each) for each in moved]) - result.t0[place]) / step


def _by_jackknife(result: Boot, place: int) -> Floats:
    scheme, rows = result._scheme, np.arange(len(result._scheme.strata))
    left_out = [_value(result, place, scheme.argument_for(np.delete(rows, row))) for row in progress(rows, "jackknife")]
    return (scheme.stratum_sizes - 1) * (result.t0[place] - np.array(left_out))


def _value(result: Boot, place: int, argument: Floats | Integers) -> float:
    assert result._statistic is not None
    return float(np.ravel(result._statistic(argument), order="F")[place])
