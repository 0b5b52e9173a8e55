"""What cross-validation scores a penalty by, as R's `cv.glmnet` defines it."""

import numpy as np

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ...numerics.concordance import placements
from .model import Outcome

_LEAST_CHANCE = 1e-5  # so that one confident mistake does not decide the deviance
_ERRORS = {"mse": "Mean-Squared Error", "mae": "Mean Absolute Error"}
_MEASURES = {  # the first is the default
    "gaussian": _ERRORS | {"deviance": "Mean-squared Error"},
    "binomial": {"deviance": "Binomial Deviance", "class": "Misclassification Error", "auc": "AUC", **_ERRORS},
    "poisson": {"deviance": "Poisson Deviance", **_ERRORS},
}


def measure_of(outcome: Outcome, given: str) -> tuple[str, str]:
    """The measure's name and title."""
    titles = _MEASURES[outcome.family.family]
    name = next(iter(titles)) if given == "default" else choose("type_measure", given, titles)
    return name, titles[name]


def losses(measure: str, outcome: Outcome, observed: Floats, links: Floats) -> Floats:
    """For each row and penalty. As in R, a binomial error counts once for each class."""
    observed = observed[:, None]
    if measure == "class":
        return np.where(links > 0, 1 - observed, observed)
    means = outcome.means(links)
    if measure == "deviance":
        means = means.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE) if outcome.is_binomial else means
        return outcome.family.distribution.unit_deviance(observed, means)
    return (1 + outcome.is_binomial) * np.abs(means - observed) ** (2 if measure == "mse" else 1)


def areas(observed: Floats, weights: Floats, links: Floats) -> Floats:
    """For each penalty, the area under the ROC curve; NaN if an outcome is absent."""
    cases, controls = weights * observed, weights * (1 - observed)
    if not (cases.any() and controls.any()):
        return np.full(links.shape[1], np.nan)
    return np.array([np.average(placements(each, controls), weights=cases) for each in links.T])
