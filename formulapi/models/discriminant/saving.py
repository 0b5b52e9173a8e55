"""Discriminant analyses in a file."""

from ...saving import Attributes, Context, Entry, Form, Restored, array, read_design, texts, write_design
from .discriminant import LinearDiscriminantFit, QuadraticDiscriminantFit, lda, qda
from .model import DiscriminantModel, Groups, LinearDiscriminant, QuadraticDiscriminant


def _write(model: DiscriminantModel) -> Entry:
    groups = model.groups
    classes = {"classes": groups.levels, "sizes": groups.sizes, "prior": groups.prior, "means": groups.means}
    return {"design": write_design(model.design), **classes, "is_unbiased": bool(groups.lost_df)}


def _read(entry: Entry) -> tuple[Attributes, int, int]:
    """The attributes, and the counts of classes and of columns."""
    design, count = read_design(entry["design"]), len(levels := texts(entry["classes"]))
    width = len(design.column_names) - design.has_intercept
    sizes, prior, means = (
        array(entry["sizes"], count),
        array(entry["prior"], count),
        array(entry["means"], count, width),
    )
    return {"design": design, "groups": Groups(levels, sizes, prior, means, int(entry["is_unbiased"]))}, count, width


def _write_linear(model: LinearDiscriminant) -> Entry:
    return _write(model) | {"sphering": model.sphering, "discriminants": model.scaling, "ratios": model.ratios}


def _read_linear(entry: Entry, context: Context) -> Restored:
    (shared, _, width), ratios = _read(entry), array(entry["ratios"], None)
    axes = {
        "sphering": array(entry["sphering"], width, None),
        "scaling": array(entry["discriminants"], width, len(ratios)),
    }
    return LinearDiscriminant, shared | axes | {"ratios": ratios}


def _write_quadratic(model: QuadraticDiscriminant) -> Entry:
    return _write(model) | {"spherings": model.spherings, "log_determinants": model.log_determinants}


def _read_quadratic(entry: Entry, context: Context) -> Restored:
    shared, count, width = _read(entry)
    return QuadraticDiscriminant, shared | {
        "spherings": array(entry["spherings"], count, width, width),
        "log_determinants": array(entry["log_determinants"], count),
    }


Form("lda", LinearDiscriminantFit, (lda,), _write_linear, _read_linear)
Form("qda", QuadraticDiscriminantFit, (qda,), _write_quadratic, _read_quadratic)
