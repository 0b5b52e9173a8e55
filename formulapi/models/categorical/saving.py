"""Models of ordered and unordered classes in a file."""

from dataclasses import replace

from ..._support.arguments import choose
from ...design.predictor import LinearPredictor
from ...saving import (
    Context,
    Entry,
    Form,
    Restored,
    array,
    optional,
    read_basis,
    read_predictor,
    read_separation,
    read_shifts,
    texts,
    write_basis,
    write_predictor,
    write_separation,
    write_shifts,
)
from .model import ClassEstimates, ClassModel
from .multinom import MultinomialFit, MultinomialModel, multinom
from .polr import OrdinalFit, OrdinalModel, polr
from .solver.cumulative import LATENT, Cumulative
from .solver.links import ClassLink, Multinomial


def _write(model: ClassModel) -> Entry:
    found = model.found
    return {
        "classes": found.levels,
        "parameters": found.working,
        "root": found.root,
        "shifts": write_shifts(found.shifts),
        "individuals": found.total,
        "loglik": found.loglik,
        "separation": optional(write_separation, found.separation),
    }


def _read(entry: Entry, link: ClassLink, blank: LinearPredictor) -> ClassEstimates:
    count = len(link.column_of_parameter(len(blank.working)))
    estimates = (
        read_shifts(entry["shifts"], count),
        array(entry["parameters"], count),
        array(entry["root"], count, None),
    )
    totals = float(entry["loglik"]), float(entry["individuals"])
    separation = optional(read_separation, entry["separation"])
    return ClassEstimates(link, texts(entry["classes"]), blank, *estimates, *totals, separation)


def _write_multinomial(model: MultinomialModel) -> Entry:
    return _write(model) | {"predictor": write_predictor(model.found.blank)}


def _read_multinomial(entry: Entry, context: Context) -> Restored:
    link = Multinomial(len(entry["classes"]))
    return MultinomialModel, {"found": _read(entry, link, read_predictor(entry["predictor"]))}


def _write_ordinal(model: OrdinalModel) -> Entry:
    assert isinstance(model.found.link, Cumulative)
    return _write(model) | write_basis(model) | {"link": model.found.link.method}


def _read_ordinal(entry: Entry, context: Context) -> Restored:
    basis, link = read_basis(entry), Cumulative(len(entry["classes"]), choose("link", entry["link"], LATENT))
    blank = replace(basis["predictor"], working=0 * basis["predictor"].working)
    return OrdinalModel, basis | {"found": _read(entry, link, blank)}


Form("multinom", MultinomialFit, (multinom,), _write_multinomial, _read_multinomial)
Form("polr", OrdinalFit, (polr,), _write_ordinal, _read_ordinal)
