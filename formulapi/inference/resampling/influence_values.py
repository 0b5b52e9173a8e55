"""The empirical influence values of a bootstrapped statistic (Davison and Hinkley 1997, section 2.7)."""

import numpy as np
from scipy import linalg

from ...arrays import Floats, Integers
from ...errors import FormulapiError
from ...progress import progress
from .boot import Boot

_STEP = 0.001  # of one row's weight, for numerical derivatives


def influence_values(result: Boot, place: int, replicates: Floats | None) -> Floats:
    """Those of the statistic at `place`, or of other `replicates` of the same resamples."""
    if result._rows is None:
        raise FormulapiError('A parametric bootstrap has no BCa interval. Ask for others, as in type="perc".')
    scheme, values = result._scheme, result.t[:, place] if replicates is None else replicates
    usable, sizes = np.isfinite(values), scheme.stratum_sizes
    if replicates is None and scheme.stype == "w" and result._statistic is not None:
        return _by_derivatives(result, place)
    if usable.sum() > len(sizes):
        found = _by_regression(result._rows[usable], values[usable], scheme.strata) * sizes
    elif replicates is None and result._statistic is not None:
        found = _by_jackknife(result, place)
    else:
        raise FormulapiError("Here a BCa interval needs more resamples than rows. Raise `R`, or pass `L`.")
    return found - np.bincount(scheme.strata, found)[scheme.strata] / sizes


def _by_regression(rows: Integers, values: Floats, strata: Integers) -> Floats:
    """The slopes of the replicates on the frequencies, with that of each stratum's first row at 0."""
    counts = np.array([np.bincount(resample, minlength=len(strata)) for resample in rows], float)
    free = np.delete(np.arange(len(strata)), np.unique(strata, return_index=True)[1])
    centred = counts[:, free] - counts[:, free].mean(axis=0)
    slopes = linalg.lstsq(centred.T @ centred, centred.T @ (values - values.mean()), lapack_driver="gelsy")[0]
    return np.bincount(free, slopes, len(strata)).astype(float)


def _by_derivatives(result: Boot, place: int) -> Floats:
    strata, weights = result._scheme.strata, 1 / result._scheme.stratum_sizes
    step, rows = _STEP / len(strata), np.arange(len(strata))
    moved = (weights + step * ((rows == row) - weights * (strata == strata[row])) for row in rows)
    return (np.array([_value(result, place, each) for each in moved]) - result.t0[place]) / step


def _by_jackknife(result: Boot, place: int) -> Floats:
    scheme, rows = result._scheme, np.arange(len(result._scheme.strata))
    left_out = [_value(result, place, scheme.told(np.delete(rows, row))) for row in progress(rows, "jackknife")]
    return (scheme.stratum_sizes - 1) * (result.t0[place] - np.array(left_out))


def _value(result: Boot, place: int, told: Floats | Integers) -> float:
    assert result._statistic is not None
    return float(np.ravel(result._statistic(told), order="F")[place])
