"""The interval of an AUC, for normal scores. R's method is DeLong's interval, as in pROC."""

import functools

import numpy as np
from scipy import special

import formulapi as fp


def binormal(cases, controls, spread, area, rng, small_sample):
    is_case = np.arange(cases + controls) < cases
    shift = special.ndtri(area) * np.hypot(1, spread)
    found = fp.roc(is_case, rng.normal(shift * is_case, np.where(is_case, spread, 1)))
    low, high = found.corrected_interval if small_sample else found.auc_interval
    return {"cover the area": low < area < high}


DESIGNS = {
    f"{m} cases, {n} controls, {spread} times the spread, area {area}": functools.partial(binormal, m, n, spread, area)
    for m, n in [(10, 10), (10, 100), (100, 100)]
    for spread in (1, 3)
    for area in (0.6, 0.8, 0.95)
}
