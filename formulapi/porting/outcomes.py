"""The kind of value that a function of `formulapi.r` gives."""

from collections.abc import Mapping
from dataclasses import replace

from ..formula.nodes import Call, Chain
from .kinds import ATOMIC, COUNT, FLAG, FLOAT, FLOATS, ONE, TEXT, UNKNOWN, Kind, Length, Numbered, array, frame
from .known import RESULTS

_SUMMARIES = {
    "LinearFit": "LinearSummary",
    "GlmFit": "GlmSummary",
    "Subsets": "SubsetsSummary",
    "NonlinearFit": "NonlinearSummary",
    "CoxFit": "CoxSummary",
    "SurvivalCurves": "CurvesSummary",
}
_WHOLE_DRAWS = ("rbinom", "rpois", "rgeom", "rnbinom")
_FIXED = {
    "float": FLOAT,
    "count": COUNT,
    "flag": replace(FLAG, is_complete=False),
    "numbers": FLOATS,
    "integers": Kind("number"),
    "position": FLOAT,
    "logicals": Kind("logical"),
    **{name: Kind(name) for name in ("formula", "printout", "list")},
}


def outcome(name: str, arguments: Mapping[str, Kind], origin: object) -> Kind:
    result, kinds = RESULTS[name], list(arguments.values())
    first = kinds[0] if kinds else UNKNOWN
    if (special := _of_one_function(name, first, kinds)) is not None:
        return special
    match result:
        case "refit":
            rows = None if "na_action" in arguments else first.size and object()
            return Kind(first.type, rows, rows and object(), value=origin)
        case "summary":
            return Kind(_SUMMARIES.get(first.type, "printout" * first.is_result))
        case "by row" if first.type in ("LinearFit", "GlmFit") and first.size and len(kinds) == 1:
            return replace(FLOATS, size=first.size, index=first.index)
        case "by row":
            return FLOATS
        case "draws":
            size = first.value.size if isinstance(first.value, Length) else first.value
            element = replace(FLOATS, is_complete=all(each.is_complete for each in kinds[1:]))
            return array(replace(element, integer_factors=name in _WHOLE_DRAWS), size if first.is_scalar else None)
        case "elementwise" | "rounded" if all(each.is_scalar for each in kinds):
            return FLOAT
        case "elementwise" | "rounded":
            return FLOATS if result == "elementwise" or first.type in ATOMIC else UNKNOWN
        case "extreme":
            return FLOAT if all(each.type in ("number", "logical") for each in kinds) else Kind(size=ONE, index=None)
        case "rearranged":
            return _rearranged(name, first)
        case "factor" if arguments.get("labels", UNKNOWN).value is False:
            return UNKNOWN
        case "factor" if first.is_array and name not in ("gl", "interaction", "knn"):
            return replace(first, type="factor", value=None, is_complete=first.is_complete and len(kinds) == 1)
        case "text" if "collapse" in arguments or name == "toString" or all(each.is_scalar for each in kinds):
            return replace(TEXT, is_complete=name.startswith("paste"))
        case "text" | "factor":
            return Kind(result)
        case "frame":
            return frame()
    match first.value:
        case Chain((Call("cbind"), _)) if name in ("lm", "aov"):  # its parts are matrices
            return Kind("LinearFits" if name == "lm" else "fit", value=origin)
    if result == "fit" or result[:1].isupper():
        labels = Numbered() if getattr(origin, "is_renumbered", False) else object()
        # With na.exclude, not every function pads its result.
        return Kind(result, None if "na_action" in arguments else object(), labels, value=origin)
    return _FIXED.get(result, UNKNOWN)


def _rearranged(name: str, kind: Kind) -> Kind:
    if kind.type != "frame" or name == "rev":
        return kind.as_element()
    columns = kind.columns and {key: replace(each, is_complete=True) for key, each in kind.columns.items()}
    return frame(columns if name == "na.omit" else kind.columns)


def _of_one_function(name: str, first: Kind, kinds: list[Kind]) -> Kind | None:
    size = first.size if first.is_array or (first.is_scalar and first.type in ATOMIC) else None
    names = None if first.is_column else first.index
    match name:
        case "var" | "cor" | "cov" if all(each.is_array or each.type == "text" for each in kinds):
            return FLOAT
        case "AIC" | "BIC":
            return FLOAT if len(kinds) == 1 else UNKNOWN
        case "is.na" if size:
            return replace(FLAG, size=size, index=names)
        case "seq":
            return array(Kind("number", is_complete=True))
        case "rep" | "sample" if first.type in ("number", "logical", "text"):
            return array(first) if first.index is None or name == "rep" else first.as_element()
        case "as.numeric":
            return replace(FLOATS, size=size, index=None)
        case "predict" | "predict.lm" | "predict.glm" if first.type in ("LinearFit", "GlmFit"):
            return FLOATS
        case "predict" if first.type == "DiscriminantFit":
            return Kind("Classification")
        case "matrix" | "t" | "as.matrix" | "diag" | "drop" | "as.vector" | "range" | "unname" if (
            first.type == "number"
        ):
            return replace(first.as_element(), is_complete=False)
        case "ifelse" if size and len(kinds) == 3 and kinds[1].type == kinds[2].type == "number":
            return Kind("number", size, names)
    return None
