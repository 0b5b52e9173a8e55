"""Penalised regressions in a file."""

from dataclasses import replace

from ...saving import (
    Context,
    Entry,
    Form,
    Restored,
    array,
    optional,
    read_design,
    read_family,
    texts,
    write_design,
    write_family,
)
from .choice import ChosenModel
from .fit import CrossValidatedFit, PenalisedFit, PenaltyPath
from .glmnet import cv_glmnet, glmnet
from .model import Outcome, PathModel, PenalisedModel
from .path import Path


def _write(model: PenalisedModel) -> Entry:
    path = model.path
    return {
        "design": write_design(model.design),
        "family": write_family(model.outcome.family),
        "classes": model.outcome.levels,
        "penalty": model.penalty,
        "coefficients": model.coefficients,
        "path": {"penalties": path.penalties, "coefficients": path.coefficients, "explained": path.explained},
    }


def _read(entry: Entry, context: Context) -> Restored:
    design, path = read_design(entry["design"]), entry["path"]
    width, count = len(design.column_names), len(penalties := array(path["penalties"], None))
    return PenalisedModel, {
        "design": design,
        "outcome": Outcome(read_family(entry["family"]), optional(texts, entry["classes"])),
        "penalty": float(entry["penalty"]),
        "coefficients": array(entry["coefficients"], width),
        "path": Path(penalties, array(path["coefficients"], width, count), array(path["explained"], count)),
    }


def _read_path(entry: Entry, context: Context) -> Restored:
    path = PathModel.of(PenalisedModel(context.call, context.frame, **_read(entry, context)[1]))
    return PathModel, {"parts": path.parts, "way_to_one": path.way_to_one}


def _write_chosen(model: ChosenModel) -> Entry:
    return _write(model) | {"errors": model.errors, "standard_errors": model.spreads, "chosen": model.chosen}


def _read_chosen(entry: Entry, context: Context) -> Restored:
    count = len((shared := _read(entry, context)[1])["path"].penalties)
    return ChosenModel, shared | {
        "errors": array(entry["errors"], count),
        "spreads": array(entry["standard_errors"], count),
        "chosen": {name: range(count)[entry["chosen"][name]] for name in ("lambda.min", "lambda.1se")},
        "plain_function": glmnet,
    }


def _with_rows(document: Entry, context: Context, kind: type[PenalisedModel]) -> PenalisedModel:
    """The stored solutions stay: the folds were drawn at random, and a penalty may have been picked since."""
    call = replace(context.call, arguments={**context.call.arguments, "subset": None})
    read = _read_chosen if kind is ChosenModel else _read
    return kind(call, kind.reading.prepare(call)[0], **read(document["model"], context)[1])


Form(
    "glmnet",
    PenalisedFit,
    (glmnet,),
    _write,
    _read,
    with_rows=lambda document, context: PenalisedFit(_with_rows(document, context, PenalisedModel)),
)
Form("glmnet_path", PenaltyPath, (glmnet,), lambda model: _write(model.parts["s0"]), _read_path)
Form(
    "cv_glmnet",
    CrossValidatedFit,
    (cv_glmnet,),
    _write_chosen,
    _read_chosen,
    with_rows=lambda document, context: CrossValidatedFit(_with_rows(document, context, ChosenModel)),
)
