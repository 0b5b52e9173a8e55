"""The functions of ivreg, plm and fixest, which forward to a fit's methods."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from .._support.arguments import choose, instance_of
from .._support.errors import FormulapiError
from ..models.panel.fixest import feols as fixest
from ..models.panel.fixest.fit import FixestFit
from ..models.panel.fixest.reading import corrections_of
from ..models.panel.fixest.summary import FixestSummary
from ..models.panel.groups import labels_of, sorted_codes
from ..models.panel.ivreg.ivreg import ivreg as corrected_ivreg
from ..models.panel.plm.choice import LmType
from ..models.panel.plm.components import Method
from ..models.panel.plm.covariance import Cluster, Type
from ..models.panel.plm.fit import PanelFit
from ..models.panel.plm.index import INDEX_ATTRIBUTE, PanelFrame, index_names, refuse_duplicates, row_numbers
from ..models.panel.plm.plm import Effect, plm as corrected_plm
from ..report.figures import canvas
from ..report.htest import HypothesisTest
from ..tables.decode import decode
from ..tables.table import Table
from ..tables.values import is_missing
from .large_sample import with_r_default

if TYPE_CHECKING:
    from matplotlib.figure import Figure

feols, fepois, feglm = with_r_default(fixest.feols), with_r_default(fixest.fepois), with_r_default(fixest.feglm)
ivreg, plm = with_r_default(corrected_ivreg), with_r_default(corrected_plm)
_R2 = {"r2": "r_squared", "ar2": "adj_r_squared", "wr2": "within_r_squared", "pr2": "pseudo_r_squared"}
_R2 |= {"apr2": "adj_pseudo_r_squared", "cor2": "squared_correlation"}


def _panel(thing: Any, function: str) -> PanelFit:
    return instance_of(PanelFit, thing, function, "plm")


def _fixest(thing: Any, function: str) -> FixestFit:
    return instance_of(FixestFit, thing, function, "feols, fepois or feglm")


def pdata_frame(x: Any, index: Any = None) -> pd.DataFrame:
    """A copy of a pandas table that remembers its panel's index, sorted by it, with row names such as "1-1935".

    Examples
    --------
    >>> import formulapi as fp
    >>> pdata_frame(fp.data("ChickWeight"), ["Chick", "Time"]).index[:2].tolist()
    ['18-0', '18-2']
    """
    if not isinstance(x, pd.DataFrame):
        raise FormulapiError(f"pdata_frame takes a pandas table, not a {type(x).__name__}. Or give plm its `index`.")
    names = index_names(index, table := Table(x))
    values = [decode(table.column(name)) for name in names]
    if any(is_missing(value).any() for value in values):
        raise FormulapiError("The index is missing in some rows. Fill it in, or drop them with .dropna(subset=...).")
    individual = sorted_codes(values[0])
    if len(values) == 1:
        values.append(numbers := row_numbers(values[0]))
        names.append("(time)" if "time" in table.names else "time")  # a column, so that a filter leaves gaps
        x = x.assign(**{names[1]: numbers.astype(int)})
    refuse_duplicates(individual, time := sorted_codes(values[1]), (values[0], values[1]))
    found = x.set_axis(list(map("-".join, zip(*map(labels_of, values), strict=True))))
    found = PanelFrame(found.iloc[(individual.of_row * time.size + time.of_row).argsort()].copy())
    found.attrs[INDEX_ATTRIBUTE] = names
    return found


def phtest(
    x: Any,
    x2: Any = None,
    *,
    data: Any = None,
    model: Any = ("within", "random"),
    effect: Effect | None = None,
    method: Any = "chisq",
    index: Any = None,
    vcov: Any = None,
    random_method: Method | None = None,
) -> HypothesisTest:
    """`PanelFit.hausman_test`, of two fits; or of a formula and its data."""
    if isinstance(x, str):
        if not (isinstance(model, list | tuple) and len(model) == 2):
            raise FormulapiError('`model` must name two models, as in ["within", "random"].')
        table = x2 if data is None else data
        x, x2 = (plm(x, table, model=each, effect=effect, index=index, random_method=random_method) for each in model)
    return _panel(x, "phtest").hausman_test(x2, method, vcov=vcov)


def pFtest(
    x: Any, z: Any = None, *, data: Any = None, effect: Effect | None = None, index: Any = None
) -> HypothesisTest:
    """`PanelFit.f_test`, of a within and a pooling fit; or of a formula and its data."""
    if isinstance(x, str):
        x, z = plm(x, z if data is None else data, effect=effect, index=index), None
    return _panel(x, "pFtest").f_test(z)


def plmtest(
    x: Any, effect: Any = "individual", type: LmType = "honda", *, data: Any = None, index: Any = None
) -> HypothesisTest:
    """`PanelFit.multiplier_test`, of a fit; or of a formula and its data."""
    if isinstance(x, str):
        if data is None and not isinstance(effect, str):
            data, effect = effect, "individual"
        x = plm(x, data, model="pooling", index=index)
    return _panel(x, "plmtest").multiplier_test(effect, type)


def vcovSCC(x: Any, type: Type = "HC0", cluster: Cluster = "time", maxlag: int | None = None) -> pd.DataFrame:
    """`PanelFit.robust_vcov` by Driscoll and Kraay's method."""
    return _panel(x, "vcovSCC").robust_vcov("driscoll_kraay", type, cluster, maxlag=maxlag)


def vcovNW(x: Any, type: Type = "HC0", maxlag: int | None = None) -> pd.DataFrame:
    """`PanelFit.robust_vcov` by Newey and West's method."""
    return _panel(x, "vcovNW").robust_vcov("newey_west", type, maxlag=maxlag)


def vcovDC(x: Any, type: Type = "HC0") -> pd.DataFrame:
    """`PanelFit.robust_vcov`, clustered by individual and by period."""
    return _panel(x, "vcovDC").robust_vcov("double", type)


def vcovBK(x: Any, type: Type = "HC0", cluster: Cluster = "group") -> pd.DataFrame:
    """`PanelFit.robust_vcov` by Beck and Katz's method."""
    return _panel(x, "vcovBK").robust_vcov("beck_katz", type, cluster)


def ssc(**choices: Any) -> dict[str, Any]:
    """fixest's corrections for `feols`: `K_adj`, `K_fixef`, `K_exact`, `G_adj`, `G_df` and `t_df`.

    Examples
    --------
    >>> ssc(K_fixef="full")
    {'K_fixef': 'full'}
    """
    corrections_of(choices)
    return choices


def coeftable(object: Any, vcov: Any = None, ssc: Any = None, cluster: Any = None) -> pd.DataFrame:
    """The `coefficients` of the `summary()` of a fit from `feols`, `fepois` or `feglm`."""
    if isinstance(object, FixestSummary) and vcov is ssc is cluster is None:
        return object.coefficients
    return _fixest(object, "coeftable").summary(vcov, cluster=cluster, ssc=ssc).coefficients


def se(object: Any, vcov: Any = None, ssc: Any = None, cluster: Any = None) -> pd.Series:
    """The standard errors in `coeftable`."""
    return coeftable(object, vcov, ssc, cluster).iloc[:, 1].rename(None)


def pvalue(object: Any, vcov: Any = None, ssc: Any = None, cluster: Any = None) -> pd.Series:
    """The p-values in `coeftable`."""
    return coeftable(object, vcov, ssc, cluster).iloc[:, -1].rename(None)


def r2(x: Any, type: Any = "all") -> pd.Series:
    """The shares in a fixest fit's `glance()`: "r2", "ar2" and "wr2"; or for a glm "pr2", "apr2" and "cor2"."""
    statistics = _fixest(x, "r2")._statistics()
    known = {name: statistics[own] for name, own in _R2.items() if own in statistics}
    names = list(known) if isinstance(type, str) and type == "all" else [type] if isinstance(type, str) else type
    return pd.Series({name: known[choose("type", name, known)] for name in names})


def iplot(
    object: Any,
    i_select: int = 1,
    ci_level: float = 0.95,
    *,
    vcov: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> "Figure":
    """`FixestFit.plot_event_study`."""
    figure, ax = canvas.single()
    _fixest(object, "iplot").plot_event_study(i_select, ci_level, vcov=vcov, ax=ax)
    canvas.label(ax, xlab, ylab, main)
    return figure
