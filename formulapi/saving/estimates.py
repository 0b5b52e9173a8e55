"""Designs, coefficients and their uncertainty in a file."""

import functools
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._support import limits
from .._support.arrays import Floats
from .._support.pandas_objects import named_series
from ..design.design import CodedTerm, Design, Piece
from ..design.predictor import LinearPredictor
from ..formula.parser import parse_formula
from ..frame.frame import LEFT_OUT
from ..inference.covariance.cluster_df import BellMcCaffrey
from ..numerics.degrees_of_freedom import (
    AtMost,
    DegreesOfFreedom,
    Denominator,
    FixedDf,
    KenwardRoger,
    LeastDf,
    Satterthwaite,
)
from ..numerics.irls.separation import Separation
from ..numerics.linear.aliasing import Factorization
from ..numerics.linear.shifts import Shifts
from ..protocols import Estimated, LinearBasis, Uncertainty
from ..protocols.uncertainty import HotellingDf
from ..structures.error_structures import ErrorStructure, Structure
from ..structures.groupings import Grouping
from ..structures.variances import VarianceFunction
from .archive import Entry, require
from .expressions import array, optional, places, texts
from .restored import Attributes, Computed, attempted, given, partly, refusal_or, value_of

T = TypeVar("T")


def write_design(design: Design) -> Entry:
    def write_piece(piece: Piece) -> Entry:
        return {
            "variable": piece.variable,
            "suffixes": piece.suffixes,
            "contrast": piece.contrast,
            "shift": piece.shift,
        }

    return {
        "terms": [{"label": term.label, "pieces": list(map(write_piece, term.pieces))} for term in design.terms],
        "factors": [{"variable": label, "levels": levels} for label, levels in design.levels.items()],
        "offsets": design.offsets,
    }


def read_design(entry: Entry) -> Design:
    levels = {each["variable"]: texts(each["levels"]) for each in entry["factors"]}

    def read_piece(piece: Entry) -> Piece:
        label, suffixes, contrast = str(piece["variable"]), texts(piece["suffixes"]), piece["contrast"]
        if contrast is not None:
            array(contrast, len(levels[label]), len(suffixes))
        return Piece(label, suffixes, contrast, float(piece["shift"]))

    terms = tuple(CodedTerm(str(term["label"]), tuple(map(read_piece, term["pieces"]))) for term in entry["terms"])
    require(sum(term.width for term in terms) <= 2 * limits.COLUMNS, "columns within the limit")
    return Design(terms, levels, offsets=texts(entry["offsets"]))


def write_factorization(found: Factorization) -> Entry:
    return {
        "estimated": found.kept,
        "information_root": found.upper,
        "estimability": found.null_probe,
        "triangle": found.triangle,
        "effects": found.effects,
        "residual_sum": found.residual_sum,
    }


def read_factorization(entry: Entry, shifts: Shifts, width: int) -> Factorization:
    rank = len(kept := places(entry["estimated"], width))
    return Factorization(
        array(entry["triangle"], width + 1, width + 1),
        shifts,
        kept,
        array(entry["information_root"], rank, rank),
        array(entry["effects"], None),
        float(entry["residual_sum"]),
        given(array(entry["estimability"], width, None)),
    )


def write_predictor(predictor: LinearPredictor) -> Entry:
    found = write_factorization(predictor.factorization)
    return {"design": write_design(predictor.design), "coefficients": predictor.working, "columns": found}


def read_predictor(entry: Entry) -> LinearPredictor:
    design = read_design(entry["design"])
    width = sum(term.width for term in design.terms)
    found = read_factorization(entry["columns"], design.shifts, width)
    return LinearPredictor(design, found, array(entry["coefficients"], width))


def write_separation(found: Separation) -> Entry:
    return {"direction": found.direction, "probe": found.probe, "signs": found.signs}


def read_separation(entry: Entry) -> Separation:
    width = len(direction := array(entry["direction"], None))
    signs = array(entry["signs"], None)
    return partly(Separation, direction=direction, probe=array(entry["probe"], width, None), signs=signs)


def write_grouping(grouping: Grouping) -> Entry:
    return {"variables": grouping.variables, "levels": grouping.levels, "combinations": grouping.pairs}


def read_grouping(entry: Entry) -> Grouping:
    pairs = tuple(array(each, None, kinds="i") for each in entry["combinations"])
    grouping = Grouping(texts(entry["variables"]), tuple(map(texts, entry["levels"])), pairs)
    require(len(grouping.variables) == len(grouping.levels) == len(pairs) + 1, "levels for each grouping variable")
    return grouping


def write_shifts(shifts: Shifts) -> Entry | None:
    return {"of": shifts.children, "into": shifts.parents, "by": shifts.amounts} if len(shifts.children) else None


def read_shifts(entry: Entry | None, width: int) -> Shifts:
    if entry is None:
        return Shifts()
    return Shifts(places(entry["of"], width), places(entry["into"], width), array(entry["by"], len(entry["of"])))


@dataclass(frozen=True, eq=False)
class _ByCoefficient(DegreesOfFreedom):
    """The df of single coefficients. Those of combinations come from the `method`, which may need the rows."""

    values: Floats
    method: DegreesOfFreedom

    def of_contrasts(self, rows: Floats) -> Floats:
        if (np.count_nonzero(rows, axis=1) == 1).all():
            return self.values[np.nonzero(rows)[1]]
        return self.method.of_contrasts(rows)

    def of_joint_test(self, rows: Floats) -> Denominator:
        return self.method.of_joint_test(rows)


def write_df(df: DegreesOfFreedom, count: int) -> Entry:
    """`count` is that of the coefficients."""
    match df:
        case FixedDf():
            return {
                "method": "hotelling" if isinstance(df, HotellingDf) else "fixed",
                "name": df.name,
                "value": df.value,
            }
        case LeastDf():
            return {"method": "least", "name": df.name, "values": df.values}
        case AtMost():
            return {"method": "at most", "name": df.name, "value": df.most, "of": write_df(df.method, count)}
        case Satterthwaite():
            method = "kenward-roger" if isinstance(df, KenwardRoger) else "satterthwaite"
            return {"method": method, "name": df.name, "root": df.root, "derivatives": df.derivatives}
    # The clusters' own cross-products stay out: where clusters are single rows, they are the rows.
    ways = getattr(df, "ways", [df])
    moments = ways[0].moments_only() if len(ways) == 1 and isinstance(ways[0], BellMcCaffrey) else None
    return {"method": "by coefficient", "name": df.name, "values": df.of_contrasts(np.eye(count)), "moments": moments}


def read_df(entry: Entry, count: int) -> DegreesOfFreedom:
    def named(kind: type[T], *fields: Any) -> T:
        found = kind(*fields)
        vars(found)["name"] = str(entry["name"])
        return found

    match method := entry["method"]:
        case "fixed" | "hotelling":
            return named(FixedDf if method == "fixed" else HotellingDf, entry["value"] + 0)
        case "least":
            return named(LeastDf, array(entry["values"], count))
        case "at most":
            return named(AtMost, read_df(entry["of"], count), entry["value"] + 0)
        case "satterthwaite" | "kenward-roger":
            rank = (root := array(entry["root"], count, None)).shape[1]
            kind = Satterthwaite if method == "satterthwaite" else KenwardRoger
            return named(kind, root, array(entry["derivatives"], None, rank, rank))
    require(method == "by coefficient", "a known method for df")
    sums = entry["moments"] and [entry["moments"][name] for name in ("root", "count", "second", "fourth")]
    others = BellMcCaffrey.of_moments(*sums) if sums else LEFT_OUT
    return named(_ByCoefficient, array(entry["values"], count), others)


def write_uncertainty(found: Uncertainty) -> Entry:
    covariance = {"root": found.root} if found.matrix is None else {"covariance": found.matrix}
    return covariance | {
        "shifts": write_shifts(found.shifts),
        "is_finite": found.is_finite,
        "df": write_df(found.df, len(found.standard_errors)),
        "method": found.method,
        "kind": found.kind,
    }


def read_uncertainty(entry: Entry, count: int) -> Uncertainty:
    df, method, kind = read_df(entry["df"], count), str(entry["method"]), optional(str, entry["kind"])
    if "covariance" in entry:
        return Uncertainty(df, method, matrix=array(entry["covariance"], count, count), kind=kind)
    is_finite = optional(functools.partial(array, kinds="b"), entry["is_finite"], count)
    root, shifts = array(entry["root"], count, None), read_shifts(entry["shifts"], count)
    return Uncertainty(df, method, root, shifts, is_finite, kind=kind)


_NUMBERS = ("nobs", "rank", "df_residual", "parameter_count", "loglik", "aic", "comparable_aic", "wald_test_df")


def write_estimates(model: Estimated) -> Entry:
    coef, warning = model.coef, model.small_sample is False and attempted(lambda: model.poor_approximation)
    return {
        "names": coef.index.tolist(),
        "values": coef.to_numpy(float),
        "uncertainty": attempted(lambda: write_uncertainty(model.uncertainty)),
        **{name: attempted(functools.partial(getattr, model, name)) for name in (*_NUMBERS, "sigma")},
        "poor_approximation": warning or "",
    }


def _coefficients(values: Floats, names: tuple[str, ...]) -> pd.Series:
    return named_series(values.copy(), names)


def read_estimates(entry: Entry) -> Attributes:
    names = texts(entry["names"])
    values = array(entry["values"], len(names))
    uncertainty = refusal_or(entry["uncertainty"], lambda each: read_uncertainty(each, len(names)))
    return {
        "coef": Computed(functools.partial(_coefficients, values, names)),
        "estimate_uncertainty": functools.partial(value_of, uncertainty),
        **{name: refusal_or(entry[name], lambda number: number + 0) for name in (*_NUMBERS, "sigma")},
        "poor_approximation": refusal_or(entry["poor_approximation"], str),
    }


def write_basis(model: LinearBasis) -> Entry:
    return {"predictor": write_predictor(model.predictor), "term_centres": attempted(model.term_centres)}


def read_basis(entry: Entry) -> Attributes:
    width = len((predictor := read_predictor(entry["predictor"])).working)
    centres = refusal_or(entry["term_centres"], lambda means: array(means, width))
    return {"predictor": predictor, "term_centres": functools.partial(value_of, centres)}


def write_variance_function(function: VarianceFunction) -> Entry:
    return {"structure": write_structure(function.structure), "strata": function.strata}


def read_variance_function(entry: Entry) -> VarianceFunction:
    return VarianceFunction(read_structure(entry["structure"]), texts(entry["strata"]))


def write_structure(structure: Structure) -> Entry:
    return {"kind": structure.kind, "form": structure.formula, "value": structure.value, "is_fixed": structure.is_fixed}


def read_structure(entry: Entry) -> Structure:
    form = parse_formula(entry["form"]).predictors
    return Structure.of(ErrorStructure(str(entry["kind"]), form, optional(float, entry["value"]), entry["is_fixed"]))
