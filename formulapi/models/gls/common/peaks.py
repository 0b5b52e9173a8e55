"""Starts towards the other peaks of a likelihood with a linear mean and a linear log variance.

Where groups of rows disagree about the mean, each can have a peak at which it is precise and the others are noisy.
"""

from collections.abc import Iterator

import numpy as np

from ...._support.arrays import Floats

_TILT = 6.0  # the log of the weight of the trusted rows, over that of the most precise others
_MOST_LEFT = 0.8  # of their sum of squares; a group whose own mean leaves more agrees with the present one
_LEAST_PULL = 0.2  # their leverage, times what their own mean gains them in weight; with less they cannot hold it
SAMPLE_ROWS = 4000  # enough to show a disagreement between groups
_MOST_TRIALS = 24


def tilts(mean_columns: Floats, residuals: Floats, variance_columns: Floats, log_variances: Floats) -> Iterator[Floats]:
    """Changes of the log variance's coefficients, each in favour of rows that another mean would fit far better.

    The first two are over the standard deviations. The variance's columns are orthogonal, with a mean square of 1.
    """
    (count, width), rank = variance_columns.shape, mean_columns.shape[1]
    if width < 2 or not rank:
        return
    lengths, closest = np.square(variance_columns).sum(axis=1), np.full(count, np.inf)
    constant, row, fits = variance_columns.mean(axis=0), int(lengths.argmax()), []
    leverages, squares = np.square(np.linalg.qr(mean_columns)[0]).sum(axis=1), np.square(residuals)
    # Rows far apart in the variance's columns: one of each group, or the ends of a covariate.
    for _ in range(2 * width):
        likeness = variance_columns @ variance_columns[row]
        closest = np.minimum(closest, lengths - 2 * likeness + lengths[row])
        tilt = (_TILT + log_variances[row] - log_variances.min()) / (np.ptp(likeness) or 1.0)
        trust = np.exp(tilt * (likeness - likeness.max()))
        weighted = mean_columns.T * trust
        products = weighted @ mean_columns
        step = np.linalg.solve(products + 1e-10 * products.trace() * np.eye(rank), weighted @ residuals)
        left = np.square(residuals - mean_columns @ step)
        share = (trust @ left) / (trust @ squares)
        if share < _MOST_LEFT and (trust @ leverages) * left.sum() / squares.sum() > _LEAST_PULL * share:
            change = -tilt * variance_columns[row]
            fits.append((share, change + constant * np.log(np.mean(left * np.exp(-variance_columns @ change)))))
        if closest[row := int(closest.argmax())] < 1e-8 * lengths.max():
            break
    yield from (change for _, change in sorted(fits, key=lambda fit: fit[0])[:_MOST_TRIALS])
