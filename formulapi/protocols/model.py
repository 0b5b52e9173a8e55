"""A model, the fit through which users see it, and the way from one to the other."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from .._support.argument_names import checked
from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError, UnknownNameError
from ..design.predictor import Estimate
from ..design.prepare import Reading
from ..design.response_transform import ResponseTransform, transform_of_column
from ..evaluate.expression import columns_in
from ..evaluate.workspace import EarlierFit
from ..formula.deparse import deparse, wrapped
from ..formula.nodes import Formula
from ..frame.call import ModelCall
from ..frame.frame import Frame, RowsElsewhere
from ..frame.pickling import cut_down, without_data
from ..frame.recipe import Recipe
from ..report.printout import Printout
from ..structures.responses import Bracket, Counts, Number, Response, brackets_of
from ..tables.values import Matrix
from .coverage import Band, Coverage
from .uncertainty import Uncertainty


class Capability(ABC):
    """A model opts in by subclassing."""

    described: ClassVar[str] = "a model"  # as an error names it

    @property
    @abstractmethod
    def title(self) -> str:
        """The function that made the model."""

    @property
    @abstractmethod
    def response_name(self) -> str: ...

    @property
    def advice(self) -> str:
        """The way out that an error adds when the model lacks a capability."""
        return ""


@dataclass(frozen=True, eq=False, repr=False)
class Model(Capability):
    """A model of a formula, which predicts and can be fitted again to other rows.

    Whatever has an entry for each training row is in `frame`, or in a field named `by_row`. The rest predicts.
    """

    call: ModelCall
    frame: Frame

    described = "a model of a formula"
    reading: ClassVar[Reading] = Reading()
    theory_intervals: ClassVar[tuple[str, ...]] = ()  # the kinds that `theory_band` gives
    prediction_types: ClassVar[tuple[str, ...]] = ("response",)
    resamplings: ClassVar[tuple[str, ...]] = ("cases", "residual", "wild")  # the kinds of bootstrap that are valid
    is_flexible: ClassVar[bool] = True  # it may overfit, so that only held-out residuals show its error
    minimises_squares: ClassVar[bool] = False  # of the residuals, with weights that are known

    @abstractmethod
    def mean_at(self, frame: Frame) -> Floats: ...

    @abstractmethod
    def refit(self, frame: Frame) -> Self:
        """The model, with its columns frozen, fitted to other rows or another response."""

    def fold_fit(self, frame: Frame, seen: Integers) -> Self:
        """`refit` in which whatever else the model learned from rows is learned from the table's rows `seen`."""
        return self.refit(frame)

    @property
    def title(self) -> str:
        return self.call.function.__name__

    @property
    def nobs(self) -> int:
        return self.frame.weighted_count

    @property
    def kind(self) -> "type[Model]":
        """The class of the models that `anova` can compare with this one."""
        return type(self)

    # The response

    @property
    def response(self) -> Response:
        return Number()

    @property
    def response_name(self) -> str:
        return "" if self.call.formula.response is None else wrapped(self.call.formula.response)

    @property
    def has_response(self) -> bool:
        """Whether there is something to observe in a new row."""
        return self.frame.recipe.response is not None and bool(columns_in(self.frame.recipe.response))

    @property
    def response_transform(self) -> ResponseTransform | None:
        """The transformation from a column to the scale of the predictions, if it can be undone."""
        return transform_of_column(self.frame, self.frame.recipe.response)

    def transform_for(self, type: str) -> ResponseTransform:
        """`response_transform`, for a `type` of prediction that cannot do without it."""
        if (transform := self.response_transform) is None:
            raise FormulapiError(
                f'type="{type}" must undo the response `{self.response_name}`, which is not a monotone function of '
                "one column over these rows. Logs, roots, powers, shifts and multiples of a column can be undone, so "
                'make the quantity that you want a column; or use type="response".'
            )
        return transform

    def observed(self, frame: Frame) -> Floats:
        """The response of a frame, on the scale of the predictions."""
        return frame.numeric_response()

    def response_ends(self, frame: Frame) -> tuple[Floats, Floats]:
        """The least and the most that each response can be."""
        return brackets_of(frame) if isinstance(self.response, Bracket) else (self.observed(frame),) * 2

    def fitted(self) -> Floats:
        return self.mean_at(self.frame)

    def residuals(self) -> Floats:
        return self.observed(self.frame) - self.fitted()

    def has_same_rows(self, other: "Model") -> bool:
        same_weights = np.array_equal(self.frame.weights_or_ones, other.frame.weights_or_ones)
        return same_weights and np.array_equal(self.response_ends(self.frame), other.response_ends(other.frame))

    @property
    def has_repeated_rows(self) -> bool:
        """Whether whole weights repeat counts or binary outcomes, as in a table of frequencies. Trials do not."""
        frame, response = self.frame.counted(), self.response
        if frame.weights is None or isinstance(frame.response, Matrix) or not isinstance(response, Counts):
            return False
        are_whole = not (np.append(frame.weights, self.observed(frame)) % 1).any()
        return response.family.distribution.is_discrete and are_whole and bool(frame.weights.max() > 1)

    def tally(self) -> Frame | None:
        """If the weights count individuals, a frame of them for the bootstrap to draw from."""
        return None

    # Predictions

    def on_scale(self, type: str | None, kind: str | None) -> "Model":
        """The model whose mean is the `type` of prediction that was asked for, with this `kind` of interval."""
        return self

    def with_uncertainty(self, uncertainty: Uncertainty) -> Self:
        """The model whose standard errors and intervals rest on another covariance."""
        raise FormulapiError(f"A fit from {self.title} has no coefficients for `vcov` to describe. Leave it out.")

    def recipe_for(self, kind: str | None) -> Recipe:
        """The variables that new rows must have for this kind of interval."""
        return self.frame.recipe

    def needs_weights(self, method: str) -> bool:
        """Whether this method's interval for a new observation depends on its weight."""
        return True

    def noise_scale(self, frame: Frame) -> Floats:
        """Numbers proportional to the spread of one observation in each row."""
        with np.errstate(divide="ignore"):
            return 1 / np.sqrt(frame.weights_or_ones)

    def estimate_at(self, frame: Frame) -> Estimate:
        raise FormulapiError(
            f'{self.title} has no standard errors. Ask for interval="confidence" with method="bootstrap".'
        )

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        raise NotImplementedError

    # Plots

    @property
    def plot_labels(self) -> tuple[str, str]:
        """The labels of the response's axis and of the fitted curve."""
        return self.frame.recipe.response_label, "fit"

    # Fitting again, and leaving the process

    def arguments_for(self, formula: Formula, is_nested: bool) -> dict[str, Any]:
        """The arguments of the call that must change with its formula. A nested fit may start from this one."""
        return self.call.contrasts_for(formula)

    def without_rows(self) -> Self:
        """The model without its training rows. Anything that needs the training rows is refused."""
        absent: Any = RowsElsewhere(self.frame.recipe, len(self.frame))
        by_row = {each.name: absent for each in fields(self) if each.name in ("frame", "by_row")}
        return replace(self, call=without_data(self.call), **by_row)

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self, each.name) for each in fields(self)}  # without what is cached
        state["call"], state["frame"] = cut_down(self.call, self.frame)
        return state


@dataclass(frozen=True, eq=False, repr=False)
class Stack(Model):
    """Several models of the same rows, by label."""

    parts: Mapping[str, Model]
    way_to_one: str  # how a user picks a part

    def mean_at(self, frame: Frame) -> Floats:
        return np.column_stack([part.mean_at(frame) for part in self.parts.values()])

    def refit(self, frame: Frame) -> Self:
        return replace(self, frame=frame, parts={label: part.refit(frame) for label, part in self.parts.items()})

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        shared = {"call": state["call"], "frame": state["frame"]}
        return {**state, "parts": {label: replace(part, **shared) for label, part in self.parts.items()}}


C = TypeVar("C", bound=Capability)


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(Printout, EarlierFit):
    """The immutable result that users hold, which shows only what is meant for them."""

    _model: Capability
    _foreign_names: ClassVar[Mapping[str, str]] = {}  # other libraries' names, and our code; each class adds its own

    if not TYPE_CHECKING:  # or a type checker would accept every name

        def __getattr__(self, name: str) -> object:
            for cls in type(self).__mro__:
                for names, code in vars(cls).get("_foreign_names", {}).items():
                    if name in names.split():
                        raise UnknownNameError(f"A {type(self).__name__} has no `{name}`. Write: {code}")
            return object.__getattribute__(self, name)  # Python's own error, or the one that a property raised

        __getattr__ = checked(__getattr__, "__getattr__")

    def glance(self) -> pd.DataFrame:
        """One row that sums up the fit."""
        return pd.DataFrame([self._statistics()])

    @abstractmethod
    def _statistics(self) -> dict[str, float]:
        """The columns of `glance`."""

    def _split(self) -> "Mapping[str, Fitted]":
        """The fits that it is made of, by label."""
        return {"": self}

    def _predicting(self) -> "Fitted":
        """The fit whose model makes the default predictions."""
        return self

    def _curves(self) -> "Mapping[str, Fitted]":
        """Fits that each predict one number a row, by label."""
        return self._split()

    def __getstate__(self) -> dict[str, Any]:
        kept = {each.name for each in fields(self)} | {"anova"}  # `step` leaves its path there
        return {name: value for name, value in vars(self).items() if name in kept}

    def __deepcopy__(self, memo: object) -> Self:
        return self


F = TypeVar("F", bound=Fitted)


def parts_of(fit: object, purpose: str) -> Mapping[str, Fitted]:
    """The parts of a stacked fit by label; any other fit under an empty one."""
    if not isinstance(fit, Fitted):
        raise FormulapiError(f"{purpose} needs a fit, not a {type(fit).__name__}.")
    return fit._split()


def curves_of(fit: object, purpose: str) -> Mapping[str, Fitted]:
    """The parts of a fit by label, with one for each class's probability in a model of classes."""
    return fit._curves() if isinstance(fit, Fitted) else parts_of(fit, purpose)


def model_of(fit: object, capability: type[C], purpose: str) -> C:
    """The model of a user's fit, if it has the capability."""
    if not isinstance(fit, Fitted):
        raise FormulapiError(f"{purpose} needs a fit that has {capability.described}, not a {type(fit).__name__}.")
    if isinstance(model := fit._model, Stack):
        raise FormulapiError(f"{purpose} takes one fit, but this one has {len(model.parts)}. {model.way_to_one}")
    if not isinstance(model, capability):
        raise FormulapiError(
            f"{purpose} needs {capability.described}, which a fit from {model.title} lacks.{model.advice}"
        )
    return model


def changed(
    fit: F, formula: str | None, changes: Mapping[str, Any], *, is_nested: bool = False, keeps_parts: bool = False
) -> F:
    """The fit that the same call gives with some changes. The caller's variables stay frozen."""
    old = fit._model
    assert isinstance(old, Model)
    if is_nested and (call := old.call.on_saved_rows()) is not None:
        own = replace(fit, _model=replace(old, call=call))
        nested: Any = changed(own, formula, changes, is_nested=True, keeps_parts=keeps_parts)._model
        return replace(fit, _model=replace(nested, call=nested.call.lacking_rows_of(old.call)))
    if formula is not None:
        updated = old.reading.tidied(old.call.updated_formula(formula))
        if updated.parts and not keeps_parts and old.call.updates_every_predictor(formula):
            updated = updated.with_parts({part: node for part, node in updated.parts if part.role != "predictor"})
        changes = {**old.arguments_for(updated, is_nested), **changes, "formula": deparse(updated)}
    new = old.call.repeat(changes)
    return replace(new, _model=replace(new._model, call=new._model.call.shown_as(old.call, changes)))
