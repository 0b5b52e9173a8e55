"""Generalised linear models in a file."""

from ...frame.frame import LEFT_OUT
from ...saving import (
    Context,
    Entry,
    Form,
    Restored,
    array,
    optional,
    partly,
    read_basis,
    read_family,
    read_separation,
    texts,
    write_basis,
    write_family,
    write_separation,
)
from .fit import GlmFit
from .glm import glm
from .model import GlmModel
from .negative_binomial import NegativeBinomialFit, NegativeBinomialModel, glm_nb
from .setting import GlmSetting


def _write(model: GlmModel) -> Entry:
    return write_basis(model) | {
        "family": write_family(model.family),
        "classes": model.setting.levels,
        "dispersion": model.dispersion,
        "deviance": model.deviance,
        "separation": optional(write_separation, model.separation),
        "root_off_boundary": model.root_off_edge,
    }


def _setting(family: Entry, entry: Entry) -> GlmSetting:
    return partly(GlmSetting, family=read_family(family), levels=optional(texts, entry["classes"]))


def _read(entry: Entry, context: Context) -> Restored:
    basis = read_basis(entry)
    return GlmModel, basis | {
        "setting": _setting(entry["family"], entry),
        "estimated_dispersion": float(entry["dispersion"]),
        "deviance": float(entry["deviance"]),
        "separation": optional(read_separation, entry["separation"]),
        "root_off_edge": optional(array, entry["root_off_boundary"], len(basis["predictor"].working), None),
    }


def _write_negative_binomial(model: NegativeBinomialModel) -> Entry:
    family = model._adjusted[0].family if model.small_sample else model.family
    return _write(model) | {"family_of_new_counts": write_family(family)}


def _read_negative_binomial(entry: Entry, context: Context) -> Restored:
    adjusted = _setting(entry["family_of_new_counts"], entry), LEFT_OUT
    return NegativeBinomialModel, _read(entry, context)[1] | {"_adjusted": adjusted}


Form("glm", GlmFit, (glm,), _write, _read)
Form("glm_nb", NegativeBinomialFit, (glm_nb,), _write_negative_binomial, _read_negative_binomial)
