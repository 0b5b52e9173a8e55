"""The models whose R counterparts use a large-sample approximation, with R's choice as the default."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ..models.glm import negative_binomial
from ..models.gls.gls import gls as corrected_gls
from ..models.mixed import lmer as mixed
from ..models.mixed.lme.lme import lme as corrected_lme
from ..models.mixed.negative_binomial import glmer_nb as corrected_glmer_nb
from ..models.rq.rq import rq as corrected_rq
from ..models.zeros import functions as two_parts
from ..protocols import Estimated, Fitted

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def with_r_default(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A fitting function whose `small_sample` is False unless it is given."""

    @functools.wraps(function)
    def fit(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        options.setdefault("small_sample", False)
        return function(*arguments, **options)

    signature = inspect.signature(function)
    parameters = {**signature.parameters, "small_sample": signature.parameters["small_sample"].replace(default=False)}
    vars(fit)["__signature__"] = signature.replace(parameters=list(parameters.values()))
    return fit


def has_no_switch(fit: Any, vcov: Any) -> bool:
    """Whether R's convention for one of its functions decides the df, since neither the fit nor `vcov` does."""
    model = fit._model if isinstance(fit, Fitted) else None
    return isinstance(model, Estimated) and model.small_sample is None and not (isinstance(vcov, str) and "~" in vcov)


glm_nb, gls, rq = with_r_default(negative_binomial.glm_nb), with_r_default(corrected_gls), with_r_default(corrected_rq)
lmer, glmer = with_r_default(mixed.lmer), with_r_default(mixed.glmer)
zeroinfl, hurdle = with_r_default(two_parts.zeroinfl), with_r_default(two_parts.hurdle)
glmer_nb, lme = with_r_default(corrected_glmer_nb), with_r_default(corrected_lme)
