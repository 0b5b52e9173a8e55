"""Regressions on components in a file."""

from dataclasses import replace

from ...frame.frame import LEFT_OUT
from ...saving import Context, Entry, Form, Restored, array, optional, read_design, repeated, write_design, write_rows
from .components import pcr, plsr
from .fit import ComponentFit
from .model import ComponentModel, Segments
from .solver import Components


def _write(model: ComponentModel) -> Entry:
    found, segments = model.found, model.segments
    return {
        "design": write_design(model.design),
        "is_pls": model.is_pls,
        "components_used": model.count,
        "means": found.means,
        "scales": found.scales,
        "projection": found.projection,
        "loadings": found.loadings,
        "loading_weights": found.weights,
        "slopes": found.slopes,
        "score_squares": found.squares,
        "total_squares": found.totals,
        "validation": segments
        and {"segments": segments.description, "held_out": segments.held_out, "overall": segments.overall},
    }


def _read_segments(entry: Entry) -> Segments:
    return Segments(str(entry["segments"]), array(entry["held_out"], None), array(entry["overall"], None))


def _read(entry: Entry, context: Context) -> Restored:
    design, count = read_design(entry["design"]), len(entry["slopes"])
    width = len(design.column_names) - design.has_intercept
    by_column = (array(entry[name], width, count) for name in ("projection", "loadings", "loading_weights"))
    projection, loadings, weights = by_column
    slopes, squares = array(entry["slopes"], count), array(entry["score_squares"], count)
    means, scales, (of_x, of_y) = (
        array(entry["means"], width + 1),
        array(entry["scales"], width),
        entry["total_squares"],
    )
    found = Components(means, scales, projection, loadings, weights, slopes, squares, (float(of_x), float(of_y)))
    segments = optional(_read_segments, entry["validation"])
    own = {"is_pls": bool(entry["is_pls"]), "count": range(count + 1)[entry["components_used"]], "segments": segments}
    return ComponentModel, {"design": design, "found": found, **own, "by_row": segments and LEFT_OUT}


def _with_rows(document: Entry, context: Context) -> ComponentFit:
    """The segments were drawn at random, so their results are kept."""
    model = repeated(context.call, validation="none", ncomp=len(document["model"]["slopes"]))._model
    saved = _read(document["model"], context)[1]
    call = replace(model.call, arguments=context.call.arguments)
    held_out = optional(array, document["rows"]["held_out"], model.nobs, None)
    return ComponentFit(replace(model, call=call, count=saved["count"], segments=saved["segments"], by_row=held_out))


Form(
    "components",
    ComponentFit,
    (pcr, plsr),
    _write,
    _read,
    write_rows=lambda model: write_rows(model) | {"held_out": model.by_row},
    with_rows=_with_rows,
)
