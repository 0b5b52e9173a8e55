"""Multivariate analysis of variance."""

from collections.abc import Mapping
from typing import Any

from ..._support.errors import FormulapiError
from ...design.prepare import prepare
from ...frame.call import record
from ...frame.recipe import NaAction
from ...numerics.linear.aliasing import DEFAULT_TOLERANCE
from .lm import lm
from .multiple.fit import ManovaFit
from .multiple.model import fit_responses, has_several_responses


def manova(
    formula: str,
    data: Any = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: NaAction | None = None,
    tol: float = DEFAULT_TOLERANCE,
    env: Mapping[str, Any] | None = None,
) -> ManovaFit:
    """Test terms against several responses at once, as R's `manova` does. The arguments are those of `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.manova("cbind(Sepal.Length, Petal.Length) ~ Species", fp.data("iris"))
    >>> float(fit.summary("Wilks")["approx F"]["Species"].round(2))
    292.56
    """
    call = record(manova, locals())
    frame, design = prepare(call)
    if not has_several_responses(frame):
        raise FormulapiError("manova needs several responses, as in cbind(a, b) ~ group. For one, use aov.")
    return ManovaFit(fit_responses(call, frame, design, lm))
