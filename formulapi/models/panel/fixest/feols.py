"""Regressions with any number of absorbed factors, as in R's fixest package (Bergé 2018)."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from ...._support.arguments import choose
from ...._support.caller import warn
from ....evaluate.source import MemorySource
from ....frame.call import ModelCall, record
from ....frame.recipe import NaAction
from ..diagnostics import first_stage_tests, model_based, warn_if_weak
from ..formulas import without_tildes
from .fit import FixestFit
from .generalised import FeglmModel
from .indicators import IndicatorBinder
from .model import FeolsModel, Setting
from .reading import FixestReading, chosen_covariance, corrections_of, effect_terms
from .sample import Sample

Removal = Literal["perfect_fit", "singletons", "infinite_coef", "none"]


def feols(
    formula: str,
    data: Any = None,
    vcov: str | None = None,
    *,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    cluster: Any = None,
    se: str | None = None,
    ssc: Mapping[str, Any] | None = None,
    fixef_rm: Removal = "perfect_fit",
    na_action: NaAction | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> FixestFit:
    """Fit a linear model with absorbed fixed effects, and with or without instruments, as fixest's `feols` does.

    Parameters
    ----------
    formula : str
        `y ~ x | f + g^h | e ~ z` absorbs `f` and the combinations of `g` and `h`, and instruments `e` by `z`. Either
        later part may be left out. Among the regressors, `i(year, treated, ref = 2000)` gives a slope for each year.
    data, weights, offset, subset, na_action, env
        As for `lm`.
    vcov, se : str, optional
        "iid", the default; "hetero"; "HC0" to "HC3"; "cluster" or "twoway", by the first fixed effects; or clusters.
    cluster : str, list or array, optional
        Clusters in up to four ways, such as "~ firm + year".
    ssc : dict, optional
        fixest's corrections: `K_adj`, `K_fixef`, `K_exact`, `G_adj`, `G_df` and `t_df`.
    fixef_rm : {"perfect_fit", "singletons", "infinite_coef", "none"}
        The first two remove the levels that have one row, again and again.
    small_sample : bool
        Count the effects exactly, and make robust errors CR2 or HC2, with Bell and McCaffrey's degrees of freedom.
        False gives fixest's numbers.

    Returns
    -------
    FixestFit
        A regressor that the effects explain is dropped, with a warning that names it.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.feols("weight ~ Time | Chick", fp.data("ChickWeight"), cluster="~ Chick")
    >>> fit.confint().round(2)
          2.5 %  97.5 %
    Time   7.65    9.78
    """
    call = record(feols, without_tildes(locals()), FeolsModel.reading.grammar)
    sample, setting, singletons = _prepared(call, FeolsModel.reading)
    sample = sample.without_perfect_fits(singletons, [])
    design = FeolsModel.reading.design_with_indicators(call, sample.frame, setting.indicators)
    model = FeolsModel.estimate(call, sample, design, setting)
    model.warn_of_dropped()
    if model.regression.instruments is not None:
        warn_if_weak(first_stage_tests(model.regression, model.names, model_based(model.covariances.effect_count)))
    return FixestFit(model)


def feglm(
    formula: str,
    data: Any = None,
    family: Any = "gaussian",
    vcov: str | None = None,
    *,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    cluster: Any = None,
    se: str | None = None,
    ssc: Mapping[str, Any] | None = None,
    fixef_rm: Removal = "perfect_fit",
    na_action: NaAction | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> FixestFit:
    """Fit a generalised linear model with absorbed fixed effects, as fixest's `feglm` does.

    Parameters
    ----------
    formula : str
        As for `feols`, without instruments.
    family : str or Family
        As for `glm`; or "logit" or "probit".
    data, vcov, weights, offset, subset, cluster, se, ssc, fixef_rm, na_action, small_sample, env
        As for `feols`. Rows that are predicted perfectly are always removed, since they leave no finite estimate.
        With `small_sample`, binomial slopes are corrected for the bias that the effects' noise gives them. For
        that, whole weights count trials; others, and any in a quasibinomial fit of 0 and 1, are sampling weights.

    Returns
    -------
    FixestFit
        As in fixest, its predictions and residuals are on the scale of the response.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.feglm("case ~ spontaneous | education", fp.data("infert"), "logit").coef.round(3).to_dict()
    {'spontaneous': 1.055}
    """
    return _generalised(record(feglm, without_tildes(locals()), FeglmModel.reading.grammar))


def fepois(
    formula: str,
    data: Any = None,
    vcov: str | None = None,
    *,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    cluster: Any = None,
    se: str | None = None,
    ssc: Mapping[str, Any] | None = None,
    fixef_rm: Removal = "perfect_fit",
    na_action: NaAction | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> FixestFit:
    """Fit a Poisson regression with absorbed fixed effects: `feglm` with the family "poisson".

    The response may be any amount that is not negative, if the covariance is robust or clustered.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.fepois("breaks ~ wool | tension", fp.data("warpbreaks"), "hetero").coef.round(3).to_dict()
    {'woolB': -0.206}
    """
    return _generalised(record(fepois, without_tildes(locals()), FeglmModel.reading.grammar))


def _prepared(call: ModelCall, reading: FixestReading) -> tuple[Sample, Setting, bool]:
    """The rows, the choices, and whether singletons are to go."""
    given, effects = call.arguments, list(effect_terms(call.formula).terms)
    removal = choose("fixef_rm", given["fixef_rm"], get_args(Removal))
    kind, clusters = chosen_covariance(given["vcov"], given["cluster"], given["se"], effects)
    binder = IndicatorBinder(MemorySource(call.table), call.workspace)
    frame, ways = reading.frame_with_clusters(call, binder, clusters)
    setting = Setting(effects, kind, ways, corrections_of(given["ssc"]), binder.indicators)
    return Sample.of(frame, effects), setting, removal in ("perfect_fit", "singletons")


def _generalised(call: ModelCall) -> FixestFit:
    reading = FeglmModel.reading
    sample, setting, singletons = _prepared(call, reading)
    model = FeglmModel.estimate(
        call, sample, lambda frame: reading.design_with_indicators(call, frame, setting.indicators), setting, singletons
    )
    if count := model.removed.get("separation"):
        warn(
            f"Separation: the terms predict {count:,} row(s) perfectly, so those are removed, and what only they "
            "inform is dropped."
        )
    model.warn_of_dropped()
    return FixestFit(model)
