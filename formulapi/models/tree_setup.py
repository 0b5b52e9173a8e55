"""What trees, forests and boosting share: their parameters and the columns that they split."""

from typing import Any

import numpy as np

from ..arguments import random_generator
from ..design.call import ModelCall
from ..design.coding import make_design
from ..design.contrasts import Contrast
from ..design.frame import Frame
from ..design.prepare import prepare
from ..design.survey import Categorical, survey
from ..design.values import Matrix
from ..errors import FormulapiError, listing
from ..formula.terms import terms_of
from .features import Features


def configured(estimator: Any, call: ModelCall) -> Any:
    """The estimator with the call's `seed` and `params`."""
    params = call.arguments["params"] or {}
    if unknown := params.keys() - estimator.get_params().keys():
        raise FormulapiError(f"{type(estimator).__name__} has no parameter {listing(sorted(unknown))}.")
    return estimator.set_params(
        **{"random_state": int(random_generator(call.arguments["seed"]).integers(2**31)), **params}
    )


def prepare_for_trees(call: ModelCall) -> tuple[Frame, Features]:
    """A tree can split off any level, so each gets a column; an ordered factor gets one of its ranks."""
    frame, design = prepare(call)
    found, codings = survey(frame), {}
    for label, levels in design.levels.items():
        variable = found[label]
        if isinstance(variable, Categorical) and variable.like.is_ordered:
            codings[label] = Contrast(Matrix(np.arange(1.0, len(levels) + 1)[:, None], ("",)), width=1)
        elif len(levels) > 2:
            codings[label] = Contrast(Matrix(np.eye(len(levels)), levels), width=len(levels))
    return frame, Features.standardised(make_design(terms_of(call.formula), found, codings), frame)
