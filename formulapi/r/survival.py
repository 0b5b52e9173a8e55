"""The functions of R's survival package, and AER's `tobit`, with R's approximations and spellings."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..evaluate.expression import blamed_on
from ..models.survival.cox import coxph as cox
from ..models.survival.curves import survfit as curves
from ..models.survival.parametric import survreg as parametric, tobit as censored
from ..models.survival.response import stored_surv
from ..tables.columns import as_array
from ..tables.decode import decode
from ..tables.pairing import aligned
from .large_sample import with_r_default

_ALWAYS_KEPT = dict.fromkeys(("model", "x", "y"))  # R keeps these in the fit only if asked


def _respelled(function: Callable[..., Any], names: Mapping[str, str | None]) -> Callable[..., Any]:
    """The function with R's default, and further `names` that each mean one of its arguments, or nothing."""
    plain = with_r_default(function)

    @functools.wraps(plain)
    def fit(*arguments: Any, **options: Any) -> Any:
        return plain(*arguments, **{own: x for name, x in options.items() if (own := names.get(name, name))})

    signature = inspect.signature(plain)
    further = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in names]
    vars(fit)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), *further])
    return fit


coxph = _respelled(cox.coxph, {"method": "ties", **_ALWAYS_KEPT})
clogit = _respelled(cox.clogit, _ALWAYS_KEPT)
survreg = _respelled(parametric.survreg, _ALWAYS_KEPT)
tobit = _respelled(censored.tobit, _ALWAYS_KEPT)
survfit = _respelled(curves.survfit, {"se_fit": None, "model": None})


def Surv(time: Any, time2: Any = None, event: Any = None, type: str | None = None, origin: float = 0) -> pd.DataFrame:
    """Survival times as a table, whose name can stand on the left of a formula."""
    given = [each for each in (time, time2, event) if each is not None]
    index = next((each.index for each in given if isinstance(each, pd.Series)), None)
    with blamed_on("Surv"):
        values = [decode(as_array(each if index is None else aligned(each, index, "Surv", "peer"))) for each in given]
        matrix = stored_surv(values, type, origin)
    return pd.DataFrame(np.array(matrix.values), index, matrix.names)
