"""R's `plot` of a fitted model: which panels a model has, and their figure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import whole_number
from .._support.caller import warn
from .._support.errors import FormulapiError, listing
from ..formula.deparse import deparse
from ..protocols import LinearBasis, Model, Regression, model_of
from ..report.figures import canvas
from ..tables.levels import codes_in
from ..tables.pairing import aligned
from ..tables.values import Factor
from .panels import Panels
from .residuals import Leverages, Residuals, plain_residuals, regression_residuals


def plot_diagnostics(
    fit: Any,
    which: int | Sequence[int] | None = None,
    *,
    id_n: int = 3,
    labels_id: Any = None,
    cook_levels: Sequence[float] = (0.5, 1.0),
    add_smooth: bool = True,
    main: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw R's diagnostic panels in one figure. `fit.plot()` is the same.

    Parameters
    ----------
    fit : fitted model
    which : int or list of int, optional
        1: residuals against fitted values; 2: Q-Q; 3: scale-location; 4: Cook's distances;
        5: residuals against leverage; 6: Cook's distance against leverage. The default is 1, 2, 3 and 5.
        Models other than lm, aov and glm have only 1, 2 and 3.
    id_n : int
        How many of the most extreme points to name in each panel.
    labels_id : array, optional
        A name for each row of the data, or for each row that was fitted. By default, the data's index.
    cook_levels : list of float
        The contours of Cook's distance in panel 5.
    add_smooth : bool
        Whether to add a lowess curve.
    main : str, optional
        The title of a new figure; by default, the model's function and formula.
    ax : matplotlib Axes or list of them, optional
        One for each panel. By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> figure = fp.plot_diagnostics(fp.lm("dist ~ speed", fp.data("cars")))
    >>> [ax.get_title() for ax in figure.axes]
    ['Residuals vs Fitted', 'Q-Q Residuals', 'Scale-Location', 'Residuals vs Leverage']
    """
    model = model_of(fit, Model, "plot_diagnostics")
    numbers, levels = panel_numbers(model, which), _cook_levels(cook_levels)
    id_n = whole_number("id_n", id_n or 0, least=0)
    residuals = regression_residuals(model) if isinstance(model, Regression) else plain_residuals(model)
    if labels_id is not None:
        residuals = replace(residuals, names=_row_names(model, labels_id)[residuals.rows])
    if numbers != [1]:
        _check_standardized(residuals)
    # Robustness iterations would treat the rarer outcome of a binary response as outliers.
    panels = Panels(residuals, id_n, (0 if residuals.is_glm else 3) if add_smooth else None)
    figure, axes = canvas.panels(len(numbers), ax)
    for number, each in zip(numbers, axes, strict=True):
        _painter(model, panels, number, levels)(each)
    if ax is None:
        canvas.heading(figure, f"{model.title}({deparse(model.call.formula)})" if main is None else main)
    return figure


def _painter(model: Model, panels: Panels, number: int, cook_levels: list[float]) -> Callable[[Any], None]:
    if number <= 3:
        return (panels.against_fitted, panels.quantiles, panels.scale_location)[number - 1]
    leverages = panels.residuals.leverages
    assert leverages is not None
    if number != 5:
        return partial(panels.cooks_distances if number == 4 else panels.cook_against_leverage, leverages=leverages)
    if isinstance(model, LinearBasis) and _is_constant(leverages) and (factors := _factors(model, panels.residuals)):
        return partial(panels.against_levels, leverages=leverages, factors=factors)
    return partial(panels.against_leverage, leverages=leverages, cook_levels=cook_levels)


def panel_numbers(model: Model, which: Any) -> list[int]:
    if which is None:
        return [1, 2, 3, 5] if isinstance(model, Regression) else [1, 2, 3]
    numbers = sorted({whole_number("which", each, 1, 6) for each in np.ravel(np.array(which, dtype=object))})
    if not numbers:
        raise FormulapiError("`which` must hold at least one panel's number, from 1 to 6.")
    if numbers[-1] > 3 and not isinstance(model, Regression):
        raise FormulapiError(
            "Panels 4, 5 and 6 show leverage and Cook's distance, which only lm, aov and glm have. "
            f"For {model.title}, choose `which` from 1, 2 and 3."
        )
    return numbers


def _cook_levels(given: Any) -> list[float]:
    levels = [] if given is None else np.ravel(given).tolist()
    if not all(isinstance(level, Real) and 0 < float(level) < np.inf for level in levels):
        raise FormulapiError(f"`cook_levels` must be positive numbers, such as (0.5, 1), not {given!r}.")
    return levels


def _row_names(model: Model, given: Any) -> pd.Index:
    rows, names = model.frame.rows, pd.Index(np.ravel(given))
    if len(names) == len(rows.table_index):
        names = pd.Index(np.ravel(aligned(given, rows.table_index, "labels_id", rows.argument_role)))
        return names if rows.positions is None else names[rows.positions]
    if len(names) != rows.count:
        raise FormulapiError(f"`labels_id` has {len(names):,} names, but needs one for each of {rows.count:,} rows.")
    return names


def _check_standardized(residuals: Residuals) -> None:
    if np.isnan(residuals.standardized.values).all():
        raise FormulapiError(
            "The fit passes through every point, so its residuals cannot be standardized. Only which=1 can be drawn."
        )
    if residuals.leverages is not None and (pinned := residuals.leverages.hat >= 1).any():
        warn(
            f"Rows of leverage one have no standardized residual, so are left out: {listing(residuals.names[pinned])}."
        )


def _is_constant(leverages: Leverages) -> bool:
    return bool(np.ptp(leverages.hat) <= 1e-10 * leverages.hat.mean())


def _factors(model: LinearBasis, residuals: Residuals) -> dict[str, Factor]:
    return {
        label: Factor(codes_in(model.frame.value(label), levels, None)[residuals.rows], levels)
        for label, levels in model.predictor.design.levels.items()
    }
