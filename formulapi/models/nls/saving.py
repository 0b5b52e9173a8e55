"""Nonlinear regressions in a file."""

from dataclasses import replace

import numpy as np

from ...evaluate.expression import Apply, Bound, Column, columns_in
from ...numerics.differences import Bounds
from ...saving import Context, Entry, Form, Restored, array, partly, read_expression, texts, write_expression
from .curve import Curve, Parameter
from .fit import NonlinearFit
from .model import NonlinearModel
from .nls import nls
from .setup import CurveShape
from .solver.search import NlsMinimum


def _write(model: NonlinearModel) -> Entry:
    curve, found = model.shape.curve, model.minimum
    parameters = [each for each in columns_in(curve.bound) if isinstance(each, Parameter)]
    return {
        "curve": {"label": curve.label, "expression": write_expression(curve.bound, model.call.workspace.functions)},
        "parameters": [[each.name, each.places.start, each.places.stop] for each in parameters],
        "names": model.shape.names,
        "values": found.parameters,
        "bounds": np.array(model.shape.bounds),
        "difference_steps": found.steps,
        "residual_norm": found.residual_norm,
    }


def _with_parameters(bound: Bound, parameters: dict[str, Parameter]) -> Bound:
    if isinstance(bound, Apply):
        return replace(bound, arguments=tuple(_with_parameters(each, parameters) for each in bound.arguments))
    return parameters.get(bound.name, bound) if isinstance(bound, Column) else bound


def _read(entry: Entry, context: Context) -> Restored:
    count = len(names := texts(entry["names"]))
    parameters = {name: Parameter(name, np.zeros(0), places=slice(*ends)) for name, *ends in entry["parameters"]}
    bound = read_expression(entry["curve"]["expression"], context.call.workspace.functions)
    curve = Curve(_with_parameters(bound, parameters), str(entry["curve"]["label"]))
    values, steps = array(entry["values"], count), array(entry["difference_steps"], count)
    return NonlinearModel, {
        "shape": partly(CurveShape, curve=curve, names=names, bounds=Bounds(*array(entry["bounds"], 2, count))),
        "minimum": partly(NlsMinimum, parameters=values, steps=steps, residual_norm=float(entry["residual_norm"])),
    }


Form("nls", NonlinearFit, (nls,), _write, _read)
