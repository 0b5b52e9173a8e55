"""The fits at one penalty, along a path of them, and at the one that cross-validation chose."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_series
from ..._support.signatures import spelled_out
from ...fits.fit import Fit, FormulaFit
from ...frame.assemble import new_frame
from ...intervals.request import Request
from ...report.figures import canvas
from ...report.numbers import significant
from ...report.printout import Part
from ...report.tables import AnovaTable
from ...tables.categorical import TextCategorical
from .choice import ChosenModel
from .measures import measure_of
from .model import PathModel, PenalisedModel, checked_penalties


def _steps(model: PenalisedModel, counts: Any, explained: Any, penalties: Any) -> AnovaTable:
    columns = {
        "Df": list(map(float, counts)),
        "%Dev": np.round(100 * np.asarray(explained), 2).tolist(),
        "Lambda": [significant(float(each), 4) for each in penalties],
    }
    return AnovaTable(f"\nCall:  {model.call.text()} \n", [str(row + 1) for row in range(len(counts))], columns)


class PenalisedFit(Fit):
    """The result of `glmnet` at one penalty. Its prediction intervals are conformal."""

    _model: PenalisedModel

    @property
    def coef(self) -> pd.Series:
        """The coefficients on the scale of the data, also called `coefficients`."""
        return named_series(self._model.coefficients, self._model.names)

    coefficients = coef

    @property
    def a0(self) -> float:
        """The intercept, or 0 in a model without one."""
        return float(self._model.coefficients[0]) if self._model.design.has_intercept else 0.0

    @property
    def beta(self) -> pd.Series:
        """The slopes."""
        return self.coef.iloc[int(self._model.design.has_intercept) :]

    @property
    def lambda_(self) -> float | Floats:
        """The penalty."""
        return self._model.penalty

    @property
    def df(self) -> int:
        """The number of slopes that are not zero."""
        return int(np.count_nonzero(self.beta))

    @property
    def dev_ratio(self) -> float:
        """The share of the null deviance that is explained."""
        model = self._model
        if not (is_own := model.path.penalties == model.penalty).any():
            return float(model.refit(model.frame).path.explained[0])
        return float(model.path.explained[is_own.argmax()])

    @property
    def classnames(self) -> list[str] | None:
        """For the binomial family, the failure and the success."""
        return class_names(self._model) if self._model.outcome.is_binomial else None

    def tidy(self) -> pd.DataFrame:
        """The coefficients as plain data. Shrunk ones have no standard errors."""
        return self.coef.rename_axis("term").reset_index(name="estimate")

    def summary(self) -> AnovaTable:
        """The table of the coefficients."""
        heading = f"\nCall:  {self.call.text()} \n\nCoefficients at lambda = {self._model.penalty:.4g}:"
        return AnovaTable(heading, self._model.names, {"Estimate": self.coef.tolist()}, digits=7)

    def _predicted(self, newdata: Any, request: Request) -> pd.Series | pd.DataFrame:
        found = super()._predicted(newdata, request)
        return _classes(found, self._model) if request.type == "class" else found

    def _statistics(self) -> dict[str, float]:
        return {"lambda": self._model.penalty, "df": self.df, "dev_ratio": self.dev_ratio, "nobs": self.nobs}

    def _parts(self) -> list[Part]:
        return _steps(self._model, [self.df], [self.dev_ratio], [self._model.penalty])._parts()


class PenaltyPath(FormulaFit):
    """The result of `glmnet` along a path of penalties. `at` gives the fit at one."""

    _model: PathModel

    @property
    def lambda_(self) -> Floats:
        """The penalties, falling."""
        return self._first.path.penalties.copy()

    @property
    def coef(self) -> pd.DataFrame:
        """The coefficients, with a column for each penalty."""
        return pd.DataFrame(self._first.path.coefficients, self._first.names, list(self._model.parts), copy=True)

    @property
    def a0(self) -> pd.Series:
        """For each penalty, the intercept, or 0 in a model without one."""
        return self.coef.iloc[: int(self._first.design.has_intercept)].sum()

    @property
    def beta(self) -> pd.DataFrame:
        """The slopes, with a column for each penalty."""
        return self.coef.iloc[int(self._first.design.has_intercept) :]

    @property
    def df(self) -> Floats:
        """For each penalty, the number of slopes that are not zero."""
        return self._first.counts

    @property
    def dev_ratio(self) -> Floats:
        """For each penalty, the share of the null deviance that is explained."""
        return self._first.path.explained.copy()

    def at(self, s: float) -> PenalisedFit:
        """The fit at the penalty `s`, which need not be on the path."""
        return fit_at(self._first, s)

    def predict(self, newdata: Any = None, interval: str | None = None, *, type: str = "link") -> pd.DataFrame:
        """A column of predictions for each penalty. For intervals, pick one with `at`."""
        if interval not in (None, "none"):
            raise FormulapiError(f"An interval is for one penalty. {self._model.way_to_one}")
        return predictions(self._first, self.coef, newdata, type)

    def tidy(self) -> pd.DataFrame:
        """A row for each penalty and coefficient that is not zero."""
        coef = self.coef
        terms, steps = np.nonzero(coef.to_numpy())
        found = {"term": coef.index[terms], "step": steps + 1, "estimate": coef.to_numpy()[terms, steps]}
        return pd.DataFrame(found | {"lambda": self.lambda_[steps], "dev_ratio": self.dev_ratio[steps]})

    def plot(self, xvar: Literal["lambda", "norm", "dev"] = "lambda", *, ax: Any = None) -> Any:
        """Draw the slopes against the log of "lambda", their L1 "norm", or the share explained, "dev"."""
        slopes = self.beta
        axes: dict[str, tuple[Floats, str]] = {
            "lambda": (_logs(self.lambda_), "log(λ)"),
            "norm": (slopes.abs().sum().to_numpy(), "L1 Norm"),
            "dev": (self.dev_ratio, "Fraction Deviance Explained"),
        }
        return plot_path(*axes[choose("xvar", xvar, axes)], slopes, ax)

    @property
    def _first(self) -> PenalisedModel:
        first = self._model.parts["s0"]
        assert isinstance(first, PenalisedModel)
        return first

    def _parts(self) -> list[Part]:
        return _steps(self._first, self.df, self.dev_ratio, self.lambda_)._parts()


class CrossValidatedFit(PenalisedFit):
    """The result of `cv_glmnet`: the fit at `lambda_1se`, with the errors of every penalty."""

    _model: ChosenModel

    @property
    def lambda_(self) -> Floats:
        """The penalties that were tried, falling."""
        return self._model.path.penalties.copy()

    @property
    def lambda_min(self) -> float:
        """The penalty with the least error."""
        return float(self.lambda_[self._model.chosen["lambda.min"]])

    @property
    def lambda_1se(self) -> float:
        """The largest penalty whose error is within one standard error of the least."""
        return self._model.penalty

    @property
    def cvm(self) -> Floats:
        """Each penalty's cross-validated error."""
        return self._model.errors.copy()

    @property
    def cvsd(self) -> Floats:
        """The standard errors of `cvm`."""
        return self._model.spreads.copy()

    @property
    def cvup(self) -> Floats:
        """`cvm` plus its standard error."""
        return self.cvm + self.cvsd

    @property
    def cvlo(self) -> Floats:
        """`cvm` less its standard error."""
        return self.cvm - self.cvsd

    @property
    def nzero(self) -> Floats:
        """For each penalty, the number of slopes that are not zero."""
        return self._model.counts

    @property
    def glmnet_fit(self) -> PenaltyPath:
        """The path on all rows."""
        return PenaltyPath(PathModel.of(self._model.plain))

    def at(self, s: float | str) -> PenalisedFit:
        """The fit at "lambda.min", "lambda.1se" or any penalty."""
        return fit_at(self._model.plain, self._penalty(s))

    @spelled_out(Fit.plot)
    def plot(self, which: Any = None, **options: Any) -> Any:
        """Draw the errors against the penalty; or with `which`, those diagnostic panels."""
        if which is not None:
            return super().plot(which, **options)
        if others := options.keys() - {"ax"}:
            raise FormulapiError(f"{listing(sorted(others))} is for the diagnostic panels. Choose some, as in which=1.")
        return plot_errors(
            _logs(self.lambda_), self._model.errors, self._model.spreads, self._measure, self._model.chosen, **options
        )

    def _penalty(self, s: Any) -> Any:
        chosen = self._model.chosen
        return self.lambda_[chosen[choose("s", s.replace("_", "."), chosen)]] if isinstance(s, str) else s

    @property
    def _measure(self) -> str:
        return measure_of(self._model.outcome, self.call.arguments["type_measure"])[1]

    def _parts(self) -> list[Part]:
        model, places = self._model, list(self._model.chosen.values())
        columns = {"Lambda": self.lambda_, "Index": np.arange(len(model.errors)) + 1.0, "Measure": model.errors}
        columns |= {"SE": model.spreads, "Nonzero": model.counts * 1.0}
        heading = f"\nCall:  {self.call.text()} \n\nMeasure: {self._measure} \n"
        return AnovaTable(
            heading, ["min", "1se"], {k: each[places].tolist() for k, each in columns.items()}, 4
        )._parts()


def predictions(model: PenalisedModel, coefficients: pd.DataFrame, newdata: Any, type: str) -> pd.DataFrame:
    type = choose("type", type, dict.fromkeys(("link", *model.prediction_types)))
    frame = model.frame if newdata is None else new_frame(model.frame.recipe, newdata)
    links = model.links_of(coefficients.to_numpy(), frame)
    table = frame.rows.table(model.outcome.means(links) if type == "response" else links, list(coefficients))
    return table.apply(_classes, model=model) if type == "class" else table


def class_names(model: PenalisedModel) -> list[str]:
    return list(model.outcome.levels or ("0", "1"))


def _classes(links: Any, model: PenalisedModel) -> pd.Series:
    codes = np.where(links.isna(), -1, links > 0)
    return pd.Series(TextCategorical.from_codes(codes, class_names(model)), links.index)


def fit_at(model: PenalisedModel, s: Any) -> PenalisedFit:
    if len(penalties := checked_penalties("s", s)) > 1:
        raise FormulapiError("`at` takes one penalty. For several, use update(lambda_=...).")
    penalty = float(penalties[0])
    return PenalisedFit(replace(model.at(penalty), call=model.call.with_argument("lambda_", penalty)))


def _logs(penalties: Floats) -> Floats:
    return np.log(np.where(penalties > 0, penalties, np.nan))


def plot_path(x: Floats, x_label: str, slopes: pd.DataFrame, ax: Any = None) -> Any:
    """A line for each row of `slopes`. Those that leave zero first have colours and names."""
    figure, ax = canvas.single(ax)
    values = slopes.to_numpy()
    order = np.lexsort((-np.abs(values).max(axis=1), -np.count_nonzero(values, axis=1)))
    named, others = np.split(order, [len(canvas.COLOURS)])
    ax.plot(x, values[others].T, color=canvas.GUIDE, linewidth=0.8)
    lines = [ax.plot(x, values[row], color=colour)[0] for row, colour in zip(named, canvas.COLOURS, strict=False)]
    canvas.legend(ax, lines, list(slopes.index[named]))
    canvas.label(ax, x_label, "Coefficients")
    return figure


def plot_errors(x: Floats, errors: Floats, spreads: Floats, label: str, chosen: dict[str, int], ax: Any = None) -> Any:
    """The errors with one standard error on each side, and a line at each chosen place."""
    figure, ax = canvas.single(ax)
    ax.errorbar(x, errors, spreads, fmt="o", markersize=3, color=canvas.FIT, ecolor=canvas.GUIDE, elinewidth=0.8)
    styles = zip(chosen.values(), (":", "--"), strict=True)
    canvas.legend(ax, [ax.axvline(x[at], color=canvas.ACCENT, linestyle=style) for at, style in styles], list(chosen))
    canvas.label(ax, "log(λ)", label)
    return figure
