"""Quantile regressions in a file."""

from ...protocols import Stack
from ...saving import Context, Entry, Form, Restored, read_basis, read_model, write_basis, write_model
from .fit import QuantileFit, QuantileFits, stacked
from .model import QuantileModel
from .rq import rq


def _write(model: QuantileModel) -> Entry:
    return write_basis(model) | {"tau": model.tau, "is_unique": model.is_unique, "loss": model.rho}


def _read(entry: Entry, context: Context) -> Restored:
    own = {"tau": entry["tau"] + 0, "is_unique": bool(entry["is_unique"]), "rho": float(entry["loss"])}
    return QuantileModel, read_basis(entry) | own


def _write_several(model: Stack) -> Entry:
    return {"quantiles": [write_model(_ONE, part) for part in model.parts.values()]}


def _read_several(entry: Entry, context: Context) -> Restored:
    stack = stacked([read_model(_ONE, each, context.env) for each in entry["quantiles"]])._model
    return Stack, {"parts": stack.parts, "way_to_one": stack.way_to_one}


_ONE = Form("rq", QuantileFit, (rq,), _write, _read)
Form("rq_quantiles", QuantileFits, (rq,), _write_several, _read_several)
