"""The `control` of lme4 and nlme. It tunes their searches, and ours needs no tuning."""

from collections.abc import Mapping
from typing import Any

from ..._support.errors import FormulapiError

_SETTINGS = (
    "optimizer optCtrl restart_edge boundary_tol calc_derivs use_last_params sparseX standardize_X autoscale "
    "tolPwrss compDev nAGQ0initStep maxIter msMaxIter tolerance niterEM msMaxEval msTol msVerbose returnObject "
    "gradHess apVar _relStep minAbsParApVar opt optimMethod natural allow_n_lt_q"
)


def check_control(control: Any) -> None:
    if control is not None and not isinstance(control, Mapping):
        raise FormulapiError("`control` must be a dict, or come from lmerControl, glmerControl or lmeControl.")
    for name in (str(key).replace(".", "_") for key in control or ()):
        if name == "sigma":
            raise FormulapiError("The residual standard deviation cannot be fixed. Leave `sigma` out of `control`.")
        if name not in _SETTINGS.split() and not name.startswith("check_"):
            raise FormulapiError(f"`control` has no setting `{name}`. The search needs none, so leave it out.")
