"""Linear models with a modelled variance in a file. A new row's interval may rest on the fit by REML."""

from collections.abc import Callable
from typing import Any

from ...design.design import Design
from ...saving import (
    Context,
    Entry,
    Form,
    Restored,
    array,
    optional,
    read_basis,
    read_factorization,
    read_predictor,
    read_variance_function,
    restored,
    write_basis,
    write_factorization,
    write_predictor,
    write_variance_function,
)
from .common.model import ModelledVariance, Sensitivity
from .fit import GlsFit
from .gls import gls
from .hetlm.fit import VarianceFit
from .hetlm.hetlm import hetlm
from .hetlm.model import VarianceModel
from .model import GlsModel, GroupedGlsModel


def _write(model: ModelledVariance, write_variance: Callable[[Any], Entry]) -> Entry:
    own, has_other = model.sensitivity, model.small_sample and not model.is_restricted
    sensitivity = own and {
        "unadjusted": write_factorization(own.unadjusted),
        "derivatives": own.derivatives,
        "curvature": own.curvature,
    }
    return write_basis(model) | {
        "is_reml": model.is_restricted,
        "variance": write_variance(model),
        "sensitivity": sensitivity,
        "by_reml": _write(model.restricted, write_variance) if has_other else None,
    }


def _read_sensitivity(entry: Entry, design: Design) -> Sensitivity:
    found = read_factorization(entry["unadjusted"], design.shifts, len(design.column_names))
    derivatives = array(entry["derivatives"], None, found.rank, found.rank)
    return Sensitivity(found, derivatives, optional(array, entry["curvature"], found.rank, found.rank))


def _read(entry: Entry, context: Context, read_variance: Callable[[Entry], Restored]) -> Restored:
    basis, (kind, variance) = read_basis(entry), read_variance(entry["variance"])
    sensitivity = optional(_read_sensitivity, entry["sensitivity"], basis["predictor"].design)
    found = basis | variance | {"is_restricted": bool(entry["is_reml"]), "sensitivity": sensitivity}
    if entry["by_reml"] is not None:
        shared = {"call": context.call, "frame": context.frame}
        found["restricted"] = restored(kind, shared | _read(entry["by_reml"], context, read_variance)[1])
    return kind, found


def _write_structures(model: GlsModel) -> Entry:
    return {
        "functions": list(map(write_variance_function, model.functions)),
        "coefficients": model.variance_coefficients,
        "root": model.parameter_root,
        "correlation": model.correlation,
        "time_unit": model.unit,
        "is_grouped": isinstance(model, GroupedGlsModel),
    }


def _read_structures(entry: Entry) -> Restored:
    functions = tuple(map(read_variance_function, entry["functions"]))
    return GroupedGlsModel if entry["is_grouped"] else GlsModel, {
        "functions": functions,
        "variance_coefficients": array(entry["coefficients"], 1 + sum(len(each.names) for each in functions)),
        "parameter_root": array(entry["root"], None, None),
        "correlation": float(entry["correlation"]),
        "unit": float(entry["time_unit"]),
    }


def _write_log_variance(model: VarianceModel) -> Entry:
    return {"log_variance": write_predictor(model.log_variance)}


def _read_log_variance(entry: Entry) -> Restored:
    return VarianceModel, {"log_variance": read_predictor(entry["log_variance"])}


Form(
    "gls",
    GlsFit,
    (gls,),
    lambda model: _write(model, _write_structures),
    lambda entry, context: _read(entry, context, _read_structures),
)
Form(
    "hetlm",
    VarianceFit,
    (hetlm,),
    lambda model: _write(model, _write_log_variance),
    lambda entry, context: _read(entry, context, _read_log_variance),
)
