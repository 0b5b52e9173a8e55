"""`compare_models`, and the checks of its arguments."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import proportion, whole_number
from ..._support.caller import caller_name
from ..._support.errors import FormulapiError, listing, nearest
from ...protocols import Fitted, parts_of
from ...report.journal.sheet import R_STARS, Stars
from ..wald import is_matrix
from .columns import Key, column_of, keys_by_name
from .table import RESPONSE, USUAL_STATISTICS, Layout, ModelComparison


def compare_models(
    *fits: Any,
    names: Sequence[str] | None = None,
    vcov: Any = None,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool | Sequence[bool] = False,
    one_row: bool = False,
    keep: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    statistics: str | Sequence[str] | None = None,
    stars: bool | Sequence[float] = True,
    digits: int = 3,
    caption: str | None = None,
    notes: str | Sequence[str] | None = None,
) -> ModelComparison:
    """A table of several fits of any kind: estimates, standard errors and stars, then measures of fit.

    Parameters
    ----------
    *fits
        The fits. One without coefficients, such as a tree, gets only the measures. An `rq` of several
        tau gets a column for each. Variances, groups, fixed effects, clusters and a first stage's F get rows.
    names : list of str, optional
        The columns' headings; by default, your variables' names.
    vcov : str, function or list, optional
        A robust covariance for all fits, such as "HC3", "~ firm" or `newey_west`; or one of these, a matrix
        or None for each. A note names the kind.
    conf_int, conf_level
        Show each fit's `confint` at this level in the place of standard errors.
    exponentiate : bool, or a list with one for each fit
        Show ratios, as after a log or logit link.
    one_row : bool
        Give each coefficient one row in place of stars, as medical journals do: "OR (95% CI), p".
    keep, drop : str or list of str, optional
        The coefficients to show, in this order, or to leave out. A term such as "factor(cyl)" stands for all of its.
    labels : dict, optional
        The text to show for coefficients, responses and statistics, by name.
    statistics : list of str, optional
        The columns of `glance` to show. By default n, R², the residual SD, the log-likelihood, AIC and BIC.
    stars : bool or list of float
        R's significance codes, none, or the p-values that earn one star each, such as `[0.1, 0.05, 0.01]`.
    digits : int
        The number of decimals. A number that would vanish is written with an exponent.
    caption, notes : str, optional
        A title above the table, and one or more lines below it.

    Returns
    -------
    ModelComparison
        It prints as text, and has `to_frame`, `to_markdown`, `to_latex` and `to_html`.

    Examples
    --------
    >>> import formulapi as fp
    >>> mtcars = fp.data("mtcars")
    >>> small, large = fp.lm("mpg ~ wt", mtcars), fp.lm("mpg ~ wt + hp", mtcars)
    >>> fp.compare_models(small, large)
                     small       large
    Response           mpg         mpg
    (Intercept)     37.285 ***  37.227 ***
                    (1.878)     (1.599)
    wt              -5.344 ***  -3.878 ***
                    (0.559)     (0.633)
    hp                          -0.032 **
                                (0.009)
    n                   32          32
    R²               0.753       0.827
    ...
    """
    if not fits or not all(isinstance(fit, Fitted) for fit in fits):
        raise FormulapiError("compare_models takes fits, one argument each. For a list, write compare_models(*fits).")
    level, digits = proportion("conf_level", conf_level), whole_number("digits", digits, 0, 15)
    shown_level = level if conf_int or one_row else None
    parts = _parts(fits, _headings(fits, names), vcov, exponentiate)
    keys = _chosen_keys([part for part, _, _ in parts.values()], keep, drop)
    columns = {
        heading: column_of(part, covariance, set(keys), shown_level, as_ratios)
        for heading, (part, covariance, as_ratios) in parts.items()
    }
    measures = list(dict.fromkeys(name for column in columns.values() for name in column.statistics))
    usual = [name for name in USUAL_STATISTICS if name in measures]
    chosen = usual if statistics is None else _among("statistics", _texts(statistics), measures)
    if labels is not None and not isinstance(labels, Mapping):
        raise FormulapiError('`labels` must be a dict of names and the text to show, such as {"wt": "Weight"}.')
    texts = {str(name): str(text) for name, text in (labels or {}).items()}
    coefficients, _ = keys_by_name(part for part, _, _ in parts.values())
    responses = [column.response for column in columns.values()]
    added = [name for column in columns.values() for name in column.specification]
    _among("labels", list(texts), [*(name for name, _ in coefficients), *responses, *added, *measures, RESPONSE])
    title = "" if caption is None else str(caption)
    return ModelComparison(
        columns, Layout(keys, chosen, texts, digits, shown_level, _stars(stars), title, _texts(notes), bool(one_row))
    )


def _headings(fits: Sequence[Fitted], names: Any) -> list[str]:
    if names is None:
        names = [caller_name(fit, f"({number})") for number, fit in enumerate(fits, 1)]
        names = [f"({number})" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]
    headings = _texts(names)
    if not len(set(headings)) == len(headings) == len(fits):
        raise FormulapiError(f"`names` needs a different name for each of the {len(fits)} fits.")
    return headings


def _parts(
    fits: Sequence[Fitted], headings: Sequence[str], vcov: Any, exponentiate: Any
) -> dict[str, tuple[Fitted, Any, bool]]:
    """The fit of each column, with its `vcov` and `exponentiate`. A stacked fit has a column for each part."""
    count, is_list = len(fits), isinstance(vcov, list | tuple)
    covariances = list(vcov) if is_list else [vcov] * count
    if len(covariances) != count or (count > 1 and not is_list and is_matrix(vcov)):
        raise FormulapiError(
            f"`vcov` must be a name, a function, or a list with an entry for each of the {count} fits."
        )
    ratios = list(exponentiate) if pd.api.types.is_list_like(exponentiate) else [exponentiate] * count
    if len(ratios) != count or not all(isinstance(each, bool | np.bool_) for each in ratios):
        raise FormulapiError(f"`exponentiate` must be True or False, or a list of these for the {count} fits.")
    found = {}
    for fit, heading, covariance, as_ratios in zip(fits, headings, covariances, ratios, strict=True):
        parts = parts_of(fit, "compare_models")
        if len(parts) > 1 and is_matrix(covariance):
            raise FormulapiError(
                f"Each part of `{heading}` has its own covariance, so its `vcov` must be a function or a name."
            )
        for label, part in parts.items():
            if (name := f"{heading} {label}" if label else heading) in found:
                raise FormulapiError("One of `names` is also the heading of a part's column. Choose another.")
            found[name] = part, covariance, bool(as_ratios)
    return found


def _chosen_keys(fits: Sequence[Fitted], keep: Any, drop: Any) -> list[Key]:
    every, named = keys_by_name(fits)
    kept = every if keep is None else [key for name in _among("keep", _texts(keep), named) for key in named[name]]
    dropped = {key for name in _among("drop", _texts(drop), named) for key in named[name]}
    return [key for key in dict.fromkeys(kept) if key not in dropped]


def _texts(given: Any) -> list[str]:
    return [] if given is None else [str(each) for each in (given if pd.api.types.is_list_like(given) else [given])]


def _among(argument: str, names: list[str], known: Collection[str]) -> list[str]:
    for name in names:
        if name not in known:
            guess = nearest(name, known)
            advice = f"Did you mean `{guess}`?" if guess else f"They have {listing(dict.fromkeys(known), 20)}."
            raise FormulapiError(f"`{argument}` names {name!r:.60}, which none of the fits has. {advice}")
    return names


def _stars(given: Any) -> Stars:
    if isinstance(given, bool | np.bool_):
        return R_STARS if given else Stars(())
    limits = sorted({proportion("stars", each) for each in (given if pd.api.types.is_list_like(given) else [given])})
    if len(limits) > 3:
        raise FormulapiError("`stars` takes up to three p-values, such as [0.1, 0.05, 0.01].")
    return Stars(tuple((limit, "*" * (len(limits) - place)) for place, limit in enumerate(limits)))
