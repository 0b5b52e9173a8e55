"""The functions that fit mixed models."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._support.arguments import named_key, whole_number
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...design.design import Design
from ...design.prepare import Reading
from ...formula.deparse import quote_name
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...structures.families import family_of
from ...structures.glm_responses import response_levels, warn_of_fractions
from .control import check_control
from .fit import MixedFit
from .generalised import MOST_POINTS, GeneralisedMixedModel, Setting
from .linear import LinearMixedModel
from .model import MixedModel
from .summary import SINGULAR


def lmer(
    formula: str,
    data: Any = None,
    REML: bool = True,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    control: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> MixedFit:
    """Fit a linear mixed model, with lme4's formulas and estimates.

    Parameters
    ----------
    formula : str
        With random terms such as `(1 | g)`, `(x | g)`, `(x || g)`, `(1 | a / b)` or `(1 | a) + (1 | b)`.
    data : table or dict, optional
        As for `lm`.
    REML : bool
        Whether to maximise the restricted likelihood, or the full one.
    weights : str or array, optional
        Known divisors of the residual variance.
    small_sample : bool
        Whether all tests and intervals use Satterthwaite's df by REML, and AIC the full likelihood. Otherwise they
        are R's: lmerTest's Satterthwaite tests, lme4's profile limits, car's chi-squared tests and the AIC of REML.
    control : dict, optional
        R's settings of the search, which are accepted and change nothing: this one reaches the optimum or fails.
    subset, na_action, offset, contrasts, env
        As for `lm`. The contrasts code only the fixed effects.

    Returns
    -------
    MixedFit
        A singular fit comes with a warning.

    Raises
    ------
    FormulapiError
        If the search does not converge.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lmer("weight ~ Time + (Time | Chick)", fp.data("ChickWeight"))
    >>> fit.coef.round(2).tolist(), round(fit.sigma, 2)
    ([29.18, 8.45], 12.79)
    """
    if not isinstance(REML, bool | np.bool_):
        raise FormulapiError(f"`REML` must be True or False, not {REML!r:.60}. For a family, use glmer.")
    call = record(lmer, locals(), LinearMixedModel.reading.grammar)
    model = LinearMixedModel.estimate(call, *prepared(call, LinearMixedModel.reading, "lm"), bool(REML))
    warn_of_trouble(model)
    return MixedFit(model)


def glmer(
    formula: str,
    data: Any = None,
    family: Any = None,
    nAGQ: int | None = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    control: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> MixedFit:
    """Fit a binomial or Poisson mixed model by maximum likelihood, as lme4 does.

    Parameters
    ----------
    formula, data, control
        As for `lmer`. The response takes the forms that it has in `glm`.
    family : Family or str
        `binomial`, `poisson` or `negative_binomial(theta)`, with any of their links.
    nAGQ : int, optional
        The points of adaptive Gauss-Hermite quadrature, which needs a single random term of one column. 1 is Laplace's
        approximation. With `small_sample` the default is quadrature wherever the random terms allow it; without, 1.
    small_sample : bool
        Whether tests and intervals use Cox and Reid's adjusted likelihood, the counterpart of REML, with
        Satterthwaite's degrees of freedom. Otherwise they are lme4's z tests and profile limits.
    subset, weights, na_action, offset, contrasts, env
        As for `glm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.glmer("cbind(ncases, ncontrols) ~ as.numeric(alcgp) + (1 | agegp)", fp.data("esoph"), "binomial")
    >>> fit.coef.round(2).tolist()
    [-4.02, 1.09]
    """
    chosen = None if family is None else family_of(family)
    if chosen is None or not (chosen.distribution.is_discrete and chosen.has_likelihood):
        raise FormulapiError(
            'glmer needs family="binomial" or "poisson". For a normal response use lmer, and for overdispersed '
            "counts glmer_nb."
        )
    call = record(glmer, locals(), GeneralisedMixedModel.reading.grammar)
    frame, design = prepared(call, GeneralisedMixedModel.reading, "glm")
    points = (None if small_sample else 1) if nAGQ is None else whole_number("nAGQ", nAGQ, 1, MOST_POINTS)
    model = GeneralisedMixedModel.estimate(call, frame, design, Setting(chosen, response_levels(frame, chosen), points))
    warn_of_fractions(model.observed(frame), frame, chosen)
    warn_of_trouble(model)
    return MixedFit(model)


def prepared(call: ModelCall, reading: Reading, plain: str) -> tuple[Frame, Design]:
    """`plain` is the function for a formula without random terms."""
    check_control(call.arguments["control"])
    if not reading.terms(call)[0].specials:
        raise FormulapiError(f"The formula has no random term. Add one such as (1 | group), or use {plain}.")
    frame, design = reading.prepare(call)
    _refuse_idle_contrasts(call.arguments["contrasts"], design)
    return frame, design


def _refuse_idle_contrasts(contrasts: Mapping[str, Any] | None, design: Design) -> None:
    for name in contrasts or ():
        if not {named_key(name, design.levels), quote_name(str(name))} & design.levels.keys():
            raise FormulapiError(
                f"`contrasts` codes the fixed effects, and `{name}` is only in a random term. Leave it out, or write "
                f"C({name}, contr.sum) or the like in that term."
            )


def warn_of_trouble(model: MixedModel) -> None:
    if isinstance(model, GeneralisedMixedModel) and model.inaccuracy:
        warn(f"{model.inaccuracy} They are R's. Fit with small_sample=True, which gives accurate ones or refuses.")
    if not model.optimum.is_determined(model.random.roots.count):
        warn(
            "The data do not determine all the variances, so others fit as well as those shown. A random term may "
            "repeat a fixed term or another random one: leave it out."
        )
    elif model.is_singular:
        warn(f"{SINGULAR} The estimates stand, and a simpler random part may fit as well.")
