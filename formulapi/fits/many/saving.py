"""Many fits in a file: each member's own document."""

from typing import Any

from ...frame.frame import LEFT_OUT
from ...saving import Context, Entry, Form, Restored, array, read_data, texts, write_data
from ...saving.archive import encoded
from ...saving.documents import call_in, read_fit, write_fit
from ...saving.forms import form_named
from ...saving.restored import without_labels
from .fit import ManyFits
from .model import Many
from .names import GroupNames


def _members(model: Many, with_rows: bool) -> list[Entry]:
    return [{"member": member, **entry} for member, entry in model.each(lambda fit, _: write_fit(fit, with_rows))]


def _write(model: Many) -> Entry:
    names, first = model.names, write_fit(model.fit_of(int(model.fitted_members[0])), with_rows=False)
    # Too many are refused before the others are made. The report of the whole has each summary again.
    encoded({"fit": first, "again": first["report"]}, copies=len(model.fitted_members))
    return {
        "noun": model.noun,
        "labels": model.labels,
        "keys": write_data(model.keys),
        "groups": names and {"variables": names.variables, "levels": names.levels, "codes": names.codes},
        "failures": [[member, without_labels(reason)] for member, reason in model.failures.items()],
        "fits": _members(model, with_rows=False),
    }


def _attributes(entry: Entry, members: list[Entry], env: Any) -> dict[str, Any]:
    count, groups = len(labels := list(texts(entry["labels"]))), entry["groups"]
    fits = {range(count)[each["member"]]: read_fit(each, env) for each in members}
    if groups is not None:
        levels = list(map(texts, groups["levels"]))
        groups = GroupNames(
            list(texts(groups["variables"])), levels, array(groups["codes"], len(levels), count, kinds="i")
        )
    return {
        "noun": str(entry["noun"]),
        "labels": labels,
        "keys": read_data(entry["keys"]),
        "names": groups,
        "failures": {range(count)[member]: str(reason) for member, reason in entry["failures"]},
        "fits": fits,
        "alone": list(fits),
        "solver": None,
        "members": None,
    }


def _read(entry: Entry, context: Context) -> Restored:
    return Many, _attributes(entry, entry["fits"], context.env) | dict.fromkeys(("index", "owners", "by_row"), LEFT_OUT)


def _write_rows(model: Many) -> Entry:
    shown = {"index": write_data(model.index), "member_of_row": model.owners, "fitted_and_residuals": model.by_row}
    return {"fits": _members(model, with_rows=True), **shown}


def _with_rows(document: Entry, context: Context) -> Any:
    rows, call = document["rows"], call_in(document, MANY, context.env)
    many = Many(call, **_attributes(document["model"], rows["fits"], context.env))
    many.index = read_data(rows["index"])
    many.owners = array(rows["member_of_row"], len(many.index), kinds="i")
    many.by_row = array(rows["fitted_and_residuals"], 2, len(many.index), None)
    return form_named(document["kind"]).fit_of(many, document)


MANY = Form("many", ManyFits, (), _write, _read, write_rows=_write_rows, with_rows=_with_rows)
