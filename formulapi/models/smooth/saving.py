"""Additive models in a file. A smooth's columns are one of the variables, so it needs little of its own."""

from ...saving import (
    Context,
    Entry,
    Form,
    Restored,
    optional,
    partly,
    read_basis,
    read_expression,
    read_family,
    texts,
    write_basis,
    write_expression,
    write_family,
)
from .bases.smooths import Smooth
from .fit import GamFit
from .gam import gam
from .model import FamilyGam, GamModel, LinearGam
from .setting import GamSetting
from .terms import READING, RandomEffect


def _write(model: GamModel) -> Entry:
    def write_effect(effect: RandomEffect) -> Entry:
        factors = [{"variable": label, "levels": levels} for label, levels in effect.levels.items()]
        columns = write_expression(effect.columns, {})
        return {"variables": effect.variables, "factors": factors, "columns": columns, "variance": effect.variance}

    return write_basis(model) | {
        "family": write_family(model.family),
        "classes": model.setting.levels,
        "is_linear": isinstance(model, LinearGam),
        "dispersion": model.dispersion,
        "smooths": [each.label for each in model.smooths],
        "centres_terms": model.centres_terms,
        "random_effects": list(map(write_effect, model.random_effects)),
    }


def _read_effect(entry: Entry) -> RandomEffect:
    levels = {each["variable"]: texts(each["levels"]) for each in entry["factors"]}
    return RandomEffect(
        texts(entry["variables"]), levels, read_expression(entry["columns"], {}), float(entry["variance"])
    )


def _read(entry: Entry, context: Context) -> Restored:
    family = read_family(entry["family"])
    return LinearGam if entry["is_linear"] else FamilyGam, read_basis(entry) | {
        "family": family,
        "setting": partly(GamSetting, family=family, levels=optional(texts, entry["classes"])),
        "dispersion": float(entry["dispersion"]),
        "smooths": tuple(partly(Smooth, label=label) for label in texts(entry["smooths"])),
        "centres_terms": bool(entry["centres_terms"]),
        "random_effects": list(map(_read_effect, entry["random_effects"])),
    }


Form("gam", GamFit, (gam,), _write, _read, READING.grammar, reported=("edf", "sp", "smooth_tests"))
