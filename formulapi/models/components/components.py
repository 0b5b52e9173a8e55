"""pcr and plsr."""

from collections.abc import Mapping
from typing import Any, Literal

from ...frame.call import record
from ...frame.recipe import NaAction
from .fit import ComponentFit
from .model import ComponentModel


def pcr(
    formula: str,
    data: Any = None,
    ncomp: int | None = None,
    *,
    scale: bool = False,
    validation: Literal["none", "CV", "LOO"] = "none",
    segments: Any = 10,
    segment_type: Literal["random", "consecutive", "interleaved"] = "random",
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> ComponentFit:
    """Regress on the predictors' principal components, as `pcr` of R's pls package does.

    Parameters
    ----------
    ncomp : int, optional
        The number of components; by default, all. The fit's `at` takes fewer.
    scale : bool
        Give each predictor a variance of 1 first. Each segment learns its own scales.
    validation : {"none", "CV", "LOO"}
        Cross-validate every number of components: by segments, or leaving out one row at a time.
    segments : int, array or list of lists
        Their number; a label for each row; or each one's rows, counted from 1.
    segment_type : {"random", "consecutive", "interleaved"}
        Random segments come from R's stream, so after `set_seed` they are R's.
    formula, data, subset, weights, na_action, contrasts, env
        As for `lm`. There is one response, and always an intercept.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.pcr("mpg ~ .", fp.data("mtcars"), 3, scale=True, validation="LOO")
    >>> fit.errors().loc["CV"].round(2).tolist()
    [6.12, 2.68, 2.7, 2.56]
    """
    return ComponentFit(ComponentModel.estimate(record(pcr, locals()), is_pls=False))


def plsr(
    formula: str,
    data: Any = None,
    ncomp: int | None = None,
    *,
    scale: bool = False,
    validation: Literal["none", "CV", "LOO"] = "none",
    segments: Any = 10,
    segment_type: Literal["random", "consecutive", "interleaved"] = "random",
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> ComponentFit:
    """Partial least squares: regress on the components that covary most with the response, as R's `plsr` does.

    Parameters
    ----------
    formula, data, ncomp, scale, validation, segments, segment_type, subset, weights, na_action, contrasts, env
        As for `pcr`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.plsr("mpg ~ .", fp.data("mtcars"), 3, scale=True, validation="LOO")
    >>> fit.errors().loc["CV"].round(2).tolist()
    [6.12, 2.67, 2.75, 2.72]
    """
    return ComponentFit(ComponentModel.estimate(record(plsr, locals()), is_pls=True))
