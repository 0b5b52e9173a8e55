"""Models with instruments or absorbed effects in a file."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..._support import limits
from ...frame.frame import LEFT_OUT
from ...numerics.linear.shifts import Shifts
from ...saving import (
    Attributes,
    Context,
    Entry,
    Form,
    Restored,
    array,
    optional,
    partly,
    places,
    read_basis,
    read_design,
    read_expression,
    read_factorization,
    read_family,
    read_value,
    repeated,
    texts,
    write_basis,
    write_design,
    write_expression,
    write_factorization,
    write_family,
    write_value,
)
from .fixest.feols import feglm, feols, fepois
from .fixest.fit import FixestFit
from .fixest.generalised import FeglmModel
from .fixest.model import FeolsModel, FixestModel
from .groups import Groups
from .ivreg.ivreg import IvFit, ivreg
from .ivreg.model import IvModel
from .model import EffectsModel
from .plm import index
from .plm.components import Components
from .plm.fit import PanelFit
from .plm.model import PanelModel, Setting
from .plm.plm import plm
from .predictor import Effects, EffectsPredictor
from .solver.absorber import Absorber
from .solver.codes import Codes
from .solver.regression import Regression


def _write_effects(effects: Effects) -> Entry:
    return {
        "variables": effects.groups.variables,
        "groups": list(map(write_value, effects.groups.members)),
        "level_of_group": effects.levels,
        "effects": effects.values,
        "effects_on_columns": effects.of_columns,
    }


def _read_effects(entry: Entry, width: int) -> Effects:
    groups, count = Groups(texts(entry["variables"]), tuple(map(read_value, entry["groups"]))), len(entry["effects"])
    levels = array(places(entry["level_of_group"], count, -1), len(groups), kinds="i")
    return Effects(groups, levels, array(entry["effects_on_columns"], count, width), array(entry["effects"], count))


def _cell_weights(model: EffectsModel) -> Any:
    """The weight in each combination of levels, which gives the effects' errors unless the covariance is robust."""
    if model.absorber is None or model.uncertainty.matrix is not None:
        return None
    sizes = [factor.size for factor in model.absorber.factors]
    if len(sizes) > 1 and math.prod(sizes) > limits.SAVED_CELLS:
        return None
    cells = np.ravel_multi_index([factor.of_row for factor in model.absorber.factors], sizes)
    return np.bincount(cells, model.regression.weights, math.prod(sizes)).astype(float).reshape(sizes)


def _write(model: EffectsModel) -> Entry:
    linear = model.linear
    return {
        "design": write_design(linear.design),
        "names": linear.names,
        "coefficients": linear.coefficients,
        "columns": write_factorization(linear.factorization),
        "absorbed": list(map(_write_effects, linear.effects)),
        "null_effects": model.without_rows().kept_null_effects,
        "cell_weights": _cell_weights(model),
    }


def _read(entry: Entry) -> Attributes:
    width = len(names := list(texts(entry["names"])))
    effects = tuple(_read_effects(each, width) for each in entry["absorbed"])
    sizes, found = [len(each.values) for each in effects], read_factorization(entry["columns"], Shifts(), width)
    attributes = {
        "linear": EffectsPredictor(
            read_design(entry["design"]), names, found, array(entry["coefficients"], width), effects
        ),
        "kept_null_effects": [
            array(each, size, None) for each, size in zip(entry["null_effects"], sizes, strict=False)
        ],
        "absorber": LEFT_OUT if effects else None,
    }
    if (weights := optional(array, entry["cell_weights"], *sizes)) is not None:  # each cell stands for its rows
        attributes["absorber"] = Absorber(list(map(Codes, cells := np.nonzero(weights), sizes)))
        attributes["regression"] = partly(Regression, weights=weights[cells])
    return attributes


def _write_fixest(model: FixestModel) -> Entry:
    family = {"family": write_family(model.family), "classes": model.levels} if isinstance(model, FeglmModel) else {}
    return _write(model) | family | {"removed": model.removed}


def _read_fixest(entry: Entry, context: Context) -> Restored:
    shared = _read(entry) | {"removed": dict(entry["removed"])}
    if "family" not in entry:
        return FeolsModel, shared
    return FeglmModel, shared | {"family": read_family(entry["family"]), "levels": optional(texts, entry["classes"])}


def _fixest_with_rows(document: Entry, context: Context) -> FixestFit:
    return FixestFit(replace(repeated(context.call)._model, removed=dict(document["model"]["removed"])))


def _write_lags(shifts: index.Shifts, functions: Any) -> Entry | None:
    if shifts.times is None:
        return None
    return {
        "individual": write_expression(shifts.individual, functions),
        "time": optional(write_expression, shifts.time, functions),
        "columns": [
            {"name": name, "of": write_expression(x.inner, functions), "lag": x.lag, "is_difference": x.is_difference}
            for name, x in shifts.columns.items()
        ],
        "periods": write_value(shifts.times),
        "sees_gaps": shifts.sees_gaps,
    }


def _read_lags(entry: Entry | None, context: Context) -> index.Shifts:
    if entry is None:
        return partly(index.Shifts, columns={})
    functions = context.call.workspace.functions
    individual, time = (optional(read_expression, entry[name], functions) for name in ("individual", "time"))
    columns = {
        each["name"]: index.Shift(read_expression(each["of"], functions), int(each["lag"]), bool(each["is_difference"]))
        for each in entry["columns"]
    }
    return index.Shifts(individual, time, columns, read_value(entry["periods"]), bool(entry["sees_gaps"]))


def _panel_with_rows(document: Entry, context: Context) -> PanelFit:
    model, lags = repeated(context.call)._model, _read_lags(document["model"]["lags"], context)
    return PanelFit(replace(model, setting=model.setting._replace(shifts=lags)))


def _write_panel(model: PanelModel) -> Entry:
    variances = model.components and model.components.variances
    lags = _write_lags(model.setting.shifts, model.call.workspace.functions)
    return _write(model) | {
        "estimator": model.setting.model,
        "effect": model.setting.effect,
        "variances": variances,
        "lags": lags,
    }


def _read_panel(entry: Entry, context: Context) -> Restored:
    setting = Setting(
        str(entry["estimator"]), str(entry["effect"]), LEFT_OUT, LEFT_OUT, _read_lags(entry["lags"], context)
    )
    components = entry["variances"] and partly(Components, variances=dict(entry["variances"]))
    return PanelModel, _read(entry) | {"setting": setting, "components": components}


Form("ivreg", IvFit, (ivreg,), write_basis, lambda entry, _: (IvModel, read_basis(entry)), IvModel.reading.grammar)
Form(
    "fixest",
    FixestFit,
    (feols, feglm, fepois),
    _write_fixest,
    _read_fixest,
    FeolsModel.reading.grammar,
    reported=("vcov",),
    with_rows=_fixest_with_rows,
)
Form("plm", PanelFit, (plm,), _write_panel, _read_panel, PanelModel.reading.grammar, with_rows=_panel_with_rows)
