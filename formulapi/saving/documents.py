"""A fit as the document of a file, and the way back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._support.caller import silenced, warn
from .._support.errors import FormulapiError
from ..evaluate.expression import columns_in
from ..frame.call import ModelCall
from ..frame.frame import Frame, RowsLeftOut
from ..protocols import Estimated, Model, Parametric
from ..report.printout import Printout
from .archive import Entry, interpreting
from .calls import read_call, write_call
from .estimates import read_estimates, write_estimates
from .expressions import array, optional, read_recipe, write_recipe
from .forms import Context, Form, form_named, form_of
from .probes import check_probe, write_probe
from .reports import has_estimates_of, reporting, write_report
from .restored import Computed, restored
from .rows import as_saved, call_with_rows


def write_model(form: Form, model: Any) -> Entry:
    """All that predicts."""
    assert form.write is not None
    entry: Entry = {"call": write_call(model.call)} if isinstance(model.call, ModelCall) else {}
    if isinstance(model, Model):
        frame, functions = model.frame, model.call.workspace.functions
        entry["variables"] = write_recipe(frame.recipe.keeping(form.variables(model)), functions)
        entry["sample"] = {"rows": len(frame), "nobs": model.nobs, "response_signs": _response_signs(frame)}
    entry |= {"estimates": write_estimates(model)} if isinstance(model, Estimated) else {}
    entry["model"] = form.write(model)
    if isinstance(model, Model) and isinstance(model.frame, Frame) and entry["call"]["user_functions"]:
        entry["probe"] = write_probe(model.frame, read_model(form, entry, model.call.workspace.functions))
    return entry


def _response_signs(frame: Frame) -> Any:
    columns = columns_in(frame.recipe.response) if isinstance(frame, Frame) and frame.recipe.response else []
    if len(columns) != 1 or not isinstance(values := frame.evaluate(columns[0]), np.ndarray):
        return None
    return np.sign([values.min(), values.max()])


def _functions(form: Form, entry: Entry) -> tuple[Callable[..., Any], ...]:
    """The functions that may have made the fit. Many fits come from the function of each."""
    return form.functions or form_named(entry["model"]["fits"][0]["kind"]).functions


def call_in(entry: Entry, form: Form, env: Any) -> ModelCall:
    return read_call(entry["call"], _functions(form, entry), form.grammar, env)


def read_model(form: Form, entry: Entry, env: Any) -> Any:
    assert form.read is not None
    call = call_in(entry, form, env) if "call" in entry else None
    attributes: dict[str, Any] = {"call": call} | (read_estimates(entry["estimates"]) if "estimates" in entry else {})
    if call is not None and "variables" in entry:
        recipe, sample = read_recipe(entry["variables"], call.workspace.functions), entry["sample"]
        count, signs = int(sample["rows"]), optional(array, sample["response_signs"], 2)
        attributes["frame"] = RowsLeftOut(
            recipe=recipe, count=count, weighted_count=sample["nobs"] + 0, response_signs=signs
        )
        attributes["nobs"] = sample["nobs"]
    kind, own = form.read(entry["model"], Context(call, attributes.get("frame"), env))
    if "estimates" in entry and not issubclass(kind, Parametric):  # which alone lets a user's `vcov` replace it
        attributes["uncertainty"] = Computed(attributes.pop("estimate_uncertainty"))
    model: Any = restored(kind, attributes | own)
    if entry.get("probe") is not None:
        check_probe(entry["probe"], model)
    return model


def write_fit(fit: Printout, with_rows: bool) -> Entry:
    model: Any = getattr(fit, "_model", fit)
    form = form_of(fit)
    if form.write is None and not with_rows:
        raise FormulapiError(
            f"A fit from {model.title} predicts from its rows, which a file leaves out unless you ask. "
            "Save it with rows=True."
        )
    with silenced():
        entry = {"kind": form.kind} | ({} if form.write is None else write_model(form, model))
        entry |= {"rows": form.write_rows(model)} if with_rows else {}
    entry |= {"settings": {name: getattr(fit, own) for name, own in form.settings.items()}} if form.settings else {}
    return entry | {"report": write_report(fit, form.reported)}


class _Loaded:
    """A fit without rows is its document, and so is saved and pickled as that."""

    _document: Entry
    _env: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return read_without_rows, (self._document, self._env)


def document_of(fit: Printout, with_rows: bool) -> Entry:
    if not isinstance(fit, _Loaded):
        if isinstance(getattr(getattr(fit, "_model", None), "frame", None), RowsLeftOut):
            raise FormulapiError(
                "This fit comes from one that was loaded without its rows, and so has no summary to save. "
                "Save that one, or take this from a fit that has its rows."
            )
        return write_fit(fit, with_rows)
    if with_rows and "rows" not in fit._document:
        raise FormulapiError("This fit was loaded without its rows, so it has none to save. Leave out rows=True.")
    return {name: part for name, part in fit._document.items() if with_rows or name != "rows"}


@interpreting()
def read_without_rows(document: Entry, env: Any) -> Any:
    form = form_named(document["kind"])
    if isinstance(model := read_model(form, document, env), form.fit):
        return model
    fit = object.__new__(reporting(form.fit, form.reported, _Loaded))
    vars(fit).update(vars(form.fit_of(model, document)))
    names = document.get("call", {}).get("user_functions", ())
    used = {name: fit.call.workspace.functions[name] for name in names} or None
    vars(fit).update(_report=document["report"], _document=document, _env=used)
    return fit


@interpreting()
def read_with_rows(document: Entry, env: Any) -> Any:
    """The rows are fitted again, which gives everything that the fit had."""
    form, rows = form_named(document["kind"]), document["rows"]
    if "call" not in rows:
        return form.with_rows(document, Context(None, None, env))
    call = call_with_rows(rows, call_in(rows, form, env))
    with silenced():
        fit: Any = form.with_rows(document, Context(call, None, env))
    remembered = call.table.remembered  # type: ignore[union-attr]
    remembered.as_fitted = replace(remembered, expressions=dict(remembered.expressions))
    for code in remembered.learned:  # folds and later calls learn for themselves
        if not all(column.name == code for column in columns_in(remembered.expressions[code])):
            del remembered.expressions[code]
    remembered.learned &= remembered.expressions.keys()
    return replace(fit, _model=replace(fit._model, call=as_saved(fit._model.call, call)))


@interpreting()
def refitted(document: Entry, env: Any) -> Any:
    """The fit of the saved rows, which must have the saved estimates."""
    if not has_estimates_of(fit := read_with_rows(document, env), document["report"]):
        raise FormulapiError("They give other estimates.")
    return fit


def read_fit(document: Entry, env: Any) -> Any:
    saved = read_without_rows(document, env) if "model" in document or "rows" not in document else None
    if saved is not None and "rows" not in document:
        return saved
    try:
        return refitted(document, env)
    except FormulapiError as error:
        trouble = f"this release cannot make the fit again from its rows. {error}"
    if saved is None:
        raise FormulapiError(f"The file has no estimates to fall back on, and {trouble} Check any function in `env`.")
    warn(f"You have the saved estimates, without the rows: {trouble}")
    return saved
