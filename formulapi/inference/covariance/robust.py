"""Covariances of the coefficients that hold under unequal variances, clustering or autocorrelation."""

import math
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_table
from ...protocols import Fitted, OwnCovariances, Scored, Scores, Uncertainty, model_of, sum_of_squares
from ...protocols.capabilities import ScoredInPartitions
from .autocorrelation import bartlett_meat
from .cluster_df import BellMcCaffrey, LeastDf
from .clusters import Key, ScoreRows, ScoresInMemory, clustered_meat
from .row_keys import row_order

HcType = Literal["HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"]
HC_TYPES: tuple[HcType, ...] = get_args(HcType)
_PLAIN_TYPES: tuple[HcType, ...] = ("HC1", "HC", "HC0")  # those that need no leverages
_WHITE_TYPES = {type.lower(): type for type in HC_TYPES if type != "const"}
_MOST_WAYS = 8  # every combination of the ways of clustering takes a pass over the rows


def white_type(name: str, given: object) -> HcType:
    """The type that car writes in lower case, or as True for its default."""
    return _WHITE_TYPES[choose(name, given.lower() if isinstance(given, str) else "hc3", _WHITE_TYPES)]


def vcov_hc(fit: Any, type: HcType | None = None) -> pd.DataFrame:
    """The covariance that allows each row its own variance: R's `vcovHC`.

    Parameters
    ----------
    fit : fit from lm, aov, glm, nls, rq, intreg or hetlm
    type : {"HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"}
        HC0, or HC, is White's. HC1 corrects it for the degrees of freedom, and the higher ones for leverage.
        The default is HC3; for rq and intreg, which have no leverages, HC1.

    Returns
    -------
    DataFrame
        A row and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.vcov_hc(fp.lm("dist ~ speed", fp.data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       35.186 -2.390
    speed             -2.390  0.183
    """
    if isinstance(fit, Fitted) and isinstance(own := fit._model, OwnCovariances):
        found = own.named_uncertainty(choose("type", own.hc_type if type is None else type, HC_TYPES))
        return _of_kind(named_table(found.covariance, own.coef.index), found.kind or "model-based")
    model, rows = _scores_of(fit, "vcov_hc")
    scores = rows.basis
    types = HC_TYPES if scores.has_leverages else _PLAIN_TYPES
    if type in HC_TYPES and type not in types:
        raise FormulapiError(f'{type} needs leverages, which a fit from {model.title} lacks. Use "HC1" or "HC0".')
    type = choose("type", types[0] if type is None else type, types)
    covariance = scores.covariance(_white_meat(rows, type), model.coef)
    return _of_kind(covariance, "model-based" if type == "const" else f"heteroskedasticity-robust ({type})")


def sandwich(fit: Any, *, adjust: bool = False) -> pd.DataFrame:
    """The plain sandwich covariance: HC0, or HC1 with `adjust`.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.sandwich(fp.lm("dist ~ speed", fp.data("cars"))).loc["speed", "speed"].round(3))
    0.159
    """
    model_of(fit, Scored, "sandwich")
    return vcov_hc(fit, "HC1" if adjust else "HC0")


def vcov_cl(
    fit: Any,
    cluster: Any = None,
    type: HcType | None = None,
    *,
    cadjust: bool = True,
    multi0: bool = False,
    fix: bool = False,
) -> pd.DataFrame:
    """The covariance that allows any correlation within clusters: R's `vcovCL`.

    With few clusters its tests reject too often. Those of `vcov="~ firm"` are corrected for that.

    Parameters
    ----------
    fit : fit from lm, aov, glm, nls, rq, intreg or hetlm
    cluster : str, array, Series, or a list or table of these, optional
        A formula such as `"~ firm + year"`, a column's name, or values for the rows of the data or of
        the fit. Several variables give multi-way clustering. By default each row is a cluster.
    type : {"HC0", "HC1", "HC2", "HC3"}, optional
        The correction for small samples; by default HC1 for lm and HC0 for any other fit.
    cadjust : bool
        Multiply by G / (G - 1) for G clusters.
    multi0 : bool
        Use HC0 for the last term of a multi-way covariance.
    fix : bool
        Set negative eigenvalues, which a multi-way covariance may have, to zero.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("weight ~ Time", fp.data("ChickWeight"))
    >>> float(fp.vcov_cl(fit, "~ Chick").loc["Time", "Time"].round(3))
    0.281
    """
    model, rows = _scores_of(fit, "vcov_cl")
    scores = rows.basis
    types = _PLAIN_TYPES + ("HC2", "HC3") * scores.has_leverages
    chosen, keys = choose("type", model.cluster_type if type is None else type, types), _cluster_keys(rows, cluster)
    covariance = scores.covariance(clustered_meat(rows, keys, chosen, cadjust, multi0), model.coef)
    if fix:
        finite = np.flatnonzero(np.isfinite(covariance.to_numpy().diagonal()))
        variances, axes = np.linalg.eigh(covariance.iloc[finite, finite])
        if (variances < 0).any():
            covariance.iloc[finite, finite] = axes * np.maximum(variances, 0) @ axes.T
    by = f" by {cluster.strip('~ ')}" if isinstance(cluster, str) else ""
    return _of_kind(covariance, f"clustered{by} ({chosen})")


def clustered_uncertainty(fit: Any, cluster: str) -> Uncertainty:
    """The CR2 covariance and degrees of freedom of Bell and McCaffrey (2002).

    Several ways of clustering are combined as in `vcov_cl`, and take the least df (Cameron and Miller 2015).
    """
    model, rows = _scores_of(fit, "Clustering")
    keys, coefficients, by = _cluster_keys(rows, cluster), model.coef, cluster.strip("~ ")
    rows = rows if rows.basis.has_leverages else ScoresInMemory(model, rows.basis.orthonormalized())
    scores = rows.basis
    ways = [BellMcCaffrey(scores.root[: len(coefficients)], list(rows.spectra([key]))) for key in keys]
    if len(keys) == 1:
        meat = sum_of_squares((each.sums(0.5) for each in ways[0].spectra), scores.rank)
    else:
        meat = clustered_meat(rows, keys, "HC2", cadjust=True, multi0=False)
    method = f"CR2 for clusters by {by}, with {'the least ' * (len(keys) > 1)}Bell-McCaffrey df"
    covariance = scores.full_covariance(meat, coefficients)
    return Uncertainty(LeastDf(ways), method, matrix=covariance, kind=f"clustered by {by} (CR2, Bell-McCaffrey df)")


def _cluster_keys(rows: ScoreRows[Key], cluster: Any) -> list[Key]:
    keys = rows.keys(cluster)
    if len(keys) > _MOST_WAYS:
        raise FormulapiError(
            f"`cluster` has {len(keys):,} variables; the limit is {_MOST_WAYS}. Pass only the clusters."
        )
    return keys


def newey_west(
    fit: Any,
    lag: int | None = None,
    *,
    order_by: Any = None,
    prewhite: bool | int = True,
    adjust: bool = False,
    data: Any = None,
) -> pd.DataFrame:
    """The covariance that allows for autocorrelation and unequal variances: R's `NeweyWest`.

    Parameters
    ----------
    fit : fit from lm, aov, glm, nls, rq, intreg or hetlm
    lag : int, optional
        The longest lag that counts. By default it is chosen from the data (Newey and West 1994).
    order_by : str, array or Series, optional
        The rows' times, as a formula, a column's name or values. By default the rows are in order.
    prewhite : bool or int
        First remove a vector autoregression of this order from the scores.
    adjust : bool
        Multiply by n / (n - k) for n rows and k coefficients.
    data : table, optional
        Where `order_by` is looked up; by default, the fit's data.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("Employed ~ GNP", fp.data("longley"))
    >>> float(fp.newey_west(fit, lag=2, prewhite=False).iloc[0, 0].round(3))
    0.255
    """
    model, rows = _scores_of(fit, "newey_west")
    scores = rows.basis.in_order(row_order(model.call, model.frame.rows, order_by, data))
    count, rank = len(scores), scores.rank
    order = int(prewhite) if isinstance(prewhite, bool | np.bool_) else whole_number("prewhite", prewhite, 0)
    if count - order <= order * rank:
        raise FormulapiError(f"{count} rows are too few to prewhiten {rank} columns of scores. Pass prewhite=False.")
    meat = bartlett_meat(scores, model.coef, None if lag is None else whole_number("lag", lag, 0), order)
    covariance = scores.covariance(meat * (count / (count - rank) if adjust else 1), model.coef)
    return _of_kind(covariance, "Newey-West" if lag is None else f"Newey-West (lag {lag})")


def _of_kind(covariance: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Label the matrix, so that the note of a table can name its kind."""
    covariance.attrs["kind"] = kind
    return covariance


def _scores_of(fit: Any, purpose: str) -> tuple[Scored, ScoreRows[Any]]:
    model = model_of(fit, Scored, purpose)
    rows: ScoreRows[Any]
    if isinstance(model, ScoredInPartitions):
        from .partitioned import PartitionedScores  # here, so that other scripts start sooner

        rows = PartitionedScores.of(model)
    else:
        rows = ScoresInMemory(model, model.scores())
    if not 0 < rows.basis.rank < rows.count:
        raise FormulapiError(
            f"{purpose} needs at least one coefficient and more rows than coefficients, "
            f"but the fit has {rows.basis.rank} for {rows.count} rows."
        )
    return model, rows


def _white_meat(rows: ScoreRows[Any], type: str) -> Floats:
    """The columns' cross-product, under an estimate of each weighted error's variance (MacKinnon and White 1985)."""
    count, rank, pooled = rows.count, rows.basis.rank, 0.0
    if type == "const":  # as in R, it is the residuals times the weights whose variance is constant
        pooled = rows.reduce(lambda scores: float(np.linalg.norm(scores.residuals * scores.root_weights)), math.hypot)
    if type == "HC5":
        pooled = rows.reduce(lambda scores: float(scores.leverages().max(initial=0)), lambda *each: max(each))

    def part(scores: Scores) -> tuple[Floats, list[Any]]:
        spreads, exact = scores.residuals, []
        if type == "const":
            spreads = pooled / np.sqrt(count - rank) / np.where((roots := scores.root_weights) > 0, roots, np.inf)
        elif type not in _PLAIN_TYPES:
            if ((hat := scores.pick(scores.leverages())) == 1).any():
                exact, hat = list(scores.pick(np.asarray(scores.frame.rows.index))[hat == 1]), hat * np.nan
            spreads = spreads / (1 - hat) ** (_discount(type, hat * count / rank, pooled * count / rank) / 2)
        return sum_of_squares(scores.columns(spreads), rank), exact

    meat, exact = rows.reduce(part, lambda *parts: (np.sum([a for a, _ in parts], 0), [x for _, b in parts for x in b]))
    if exact:
        warn(
            f"{type} is undefined, because the row {listing(exact)} has leverage 1. "
            'Use type="HC1", or leave the row out.'
        )
    return meat * (count / (count - rank) if type == "HC1" else 1)


def _discount(type: str, relative: Floats, largest: float) -> Floats | float:
    """The power of 1 - h that divides a squared residual, from the leverages h over their mean."""
    if type == "HC4":  # Cribari-Neto (2004)
        return np.minimum(relative, 4)
    if type == "HC4m":  # Cribari-Neto and da Silva (2011)
        return np.minimum(relative, 1) + np.minimum(relative, 1.5)
    if type == "HC5":  # Cribari-Neto, Souza and Vasconcellos (2007)
        return np.minimum(relative, max(4, 0.7 * largest)) / 2
    return 1 if type == "HC2" else 2
