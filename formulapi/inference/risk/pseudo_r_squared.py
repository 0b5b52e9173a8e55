"""The analogues of R² for classes and counts."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_series
from ...design.design import INTERCEPT, CodedTerm, Design
from ...protocols import Classes, TermSubsets, model_of
from ...structures.responses import Counts
from .outcomes import counts_by_class, is_binomial


def pseudo_r_squared(fit: Any) -> pd.Series:
    """How far a fit's likelihood is above that of an intercept and its offset alone, in the same rows.

    Parameters
    ----------
    fit : a binomial, Poisson or negative binomial glm, or a fit from polr or multinom
        Trials count as individuals, so grouping the rows changes nothing.

    Returns
    -------
    Series
        The measures of McFadden (1974), Cox and Snell (1989) and Nagelkerke (1991). For two outcomes also that of
        Tjur (2009): the mean probability of the cases, less that of the controls.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.pseudo_r_squared(fp.glm("am ~ wt", "binomial", fp.data("mtcars"))).round(3).to_dict()
    {'mcfadden': 0.556, 'cox_snell': 0.528, 'nagelkerke': 0.713, 'tjur': 0.624}
    """
    model = model_of(fit, TermSubsets, "pseudo_r_squared")
    family = model.response.family if isinstance(model.response, Counts) else None
    is_of_counts = family is not None and family.distribution.is_discrete and family.has_likelihood
    if not (is_of_counts or isinstance(model, Classes)) or model.design.parts:
        raise FormulapiError(
            "pseudo_r_squared needs the likelihood of classes or counts, from a formula of one part. See glance()."
        )
    null = model.with_design(model.frame, Design((CodedTerm(INTERCEPT, ()),), {}))
    count, logliks, further = float(model.nobs), [model.loglik, null.loglik], {}
    if is_binomial(model) or (isinstance(model, Classes) and len(model.levels) == 2):
        controls, cases = counts_by_class(model, frame := model.frame.counted()).T
        chances = [each.mean_at(frame).reshape(len(frame), -1)[:, -1] for each in (model, null)]
        logliks = [np.sum(special.xlogy(cases, each) + special.xlog1py(controls, -each)) for each in chances]
        count = cases.sum() + controls.sum()
        if not (cases.any() and controls.any()):
            raise FormulapiError("The response is constant, so there is nothing to explain.")
        further["tjur"] = np.average(chances[0], weights=cases) - np.average(chances[0], weights=controls)
    elif is_of_counts:
        count = model.frame.weights_or_ones.sum()  # the likelihood takes a weight for that many rows
    cox_snell = -np.expm1(2 * (logliks[1] - logliks[0]) / count)
    found = {"mcfadden": 1 - logliks[0] / logliks[1], "cox_snell": cox_snell}
    found |= {"nagelkerke": cox_snell / -np.expm1(2 * logliks[1] / count), **further}
    return named_series(np.array(list(found.values())), list(found))
