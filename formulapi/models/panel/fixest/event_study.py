"""The coefficients of an `i()` term against its levels."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose, whole_number
from ...._support.errors import FormulapiError
from ....fits.coefficients import CoefficientFit
from ....report.figures import canvas
from .model import FixestModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_event_study(
    fit: CoefficientFit, model: FixestModel, term: Any, level: float, vcov: Any, simultaneous: Any, ax: Any
) -> "Figure":
    terms = {
        label: each
        for label, each in model.setting.indicators.items()
        if each.columns and len(model.term_places.get(label, ()))
    }
    if not terms:
        raise FormulapiError("The fit has no term such as i(year, treated, ref = 2000), whose levels could be drawn.")
    label = (
        choose("term", term, terms)
        if isinstance(term, str)
        else list(terms)[whole_number("term", term, 1, len(terms)) - 1]
    )
    indicator, places = terms[label], model.term_places[label]
    limits = fit.confint((places + 1).tolist(), level, vcov=vcov, simultaneous=simultaneous)
    (suffixes,) = (piece.suffixes for each in model.design.terms if each.label == label for piece in each.pieces[:1])
    columns = [suffixes[column] for column in model.coef_columns[places] - model.design.columns[label][0]]
    found = dict(zip(columns, np.column_stack([model.coef.iloc[places], limits]), strict=True))
    reference = indicator.reference
    if not indicator.has_choice and indicator.slope is None:
        reference = next((name for name, column in indicator.columns.items() if column not in suffixes), None)
    shown = {
        name: found.get(column, np.zeros(3))
        for name, column in indicator.columns.items()
        if column in found or name == reference
    }
    numbers = pd.to_numeric(pd.Series(list(shown)), errors="coerce").to_numpy(float)
    x = numbers if np.isfinite(numbers).all() else np.arange(len(shown))
    estimates, lower, upper = np.array(list(shown.values())).T
    figure, ax = canvas.single(ax)
    ax.axhline(0, color=canvas.GUIDE, linewidth=0.8)
    if reference in shown:
        ax.axvline(x[list(shown).index(reference)], color=canvas.GUIDE, linewidth=0.8, linestyle="--")
    ax.vlines(x, lower, upper, color=canvas.FIT, gid="interval")
    ax.plot(x, estimates, "o", color=canvas.FIT, gid="estimate")
    if x is not numbers:
        canvas.name_levels(ax, x, list(shown))
    elif not (x % 1).any():
        ax.xaxis.get_major_locator().set_params(integer=True)
    kind = f"{canvas.percent(level)} {'simultaneous ' * bool(simultaneous)}interval"
    canvas.label(ax, indicator.factor, f"Estimate and {kind}", f"Effect on {model.frame.recipe.response_label}")
    return figure
