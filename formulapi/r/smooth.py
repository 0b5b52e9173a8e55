"""mgcv's spellings of additive models."""

from dataclasses import replace
from typing import Any

import pandas as pd

from .._support.argument_names import completing
from ..models.smooth import gam as additive
from ..models.smooth.basis_check import BasisCheck
from ..models.smooth.fit import GamFit
from ..models.smooth.model import GamModel
from ..models.smooth.setting import nb
from ..protocols import model_of
from ..structures.families import Family
from .large_sample import with_r_default

gam = with_r_default(additive.gam)
_OF_BAM = ("discrete", "nthreads", "chunk_size", "use_chol", "samfrac", "gc_level")
_LOOKS = ("pages", "shade", "shade_col", "scheme", "n", "n2", "ask")
_PLOT_NAMES = {"seWithMean": "with_mean", "scale": "same_scale", "resid": "residuals"}


def bam(formula: str, family: Any = "gaussian", data: Any = None, *, method: Any = "fREML", **options: Any) -> GamFit:
    """`gam`, by REML unless `method` says otherwise. `discrete`, `nthreads` and the like change nothing."""
    own = {name: value for name, value in options.items() if name not in _OF_BAM}
    return completing(gam)(formula, family, data, method=method, **own)


def negbin(theta: float, link: str = "log") -> Family:
    """The negative binomial family of `gam` at a known `theta`."""
    return replace(known := nb(theta, link), r_code=known.r_code.replace("nb", "negbin", 1))


def k_check(b: Any, n_rep: int = 400) -> pd.DataFrame:
    """The table of the fit's `k_check()`."""
    return GamFit(model_of(b, GamModel, "k_check")).k_check(n_rep).to_frame()


def gam_check(b: Any, k_rep: int = 200) -> BasisCheck:
    """Draw the residual plots of the fit's `k_check()`, and give its table."""
    (check := GamFit(model_of(b, GamModel, "gam_check")).k_check(k_rep)).plot()
    return check


def with_unconditional_errors(fit: GamFit) -> GamFit:
    """The fit with mgcv's allowance for estimated smoothness, unless it has its own."""
    model = fit._model
    if model.small_sample:
        return fit
    return GamFit(model.with_uncertainty(model.uncertainty_with(model.estimates.posterior.unconditional_root)))


def plot_options(options: dict[str, Any]) -> dict[str, Any]:
    """mgcv's arguments of `plot`, as the fit's. Whatever they ask for, it draws shaded bands on one page."""
    own = {_PLOT_NAMES.get(name, name): value for name, value in options.items() if name not in _LOOKS}
    return own | {name: bool(own[name]) for name in own.keys() & {"se", "same_scale"}}
