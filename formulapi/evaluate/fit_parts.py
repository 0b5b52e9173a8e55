"""The parts of an earlier fit that a formula may read: `residuals(m)`, `m$fitted.values`, `coef(m)["x"]`."""

from typing import Any

import pandas as pd

from .._support.arguments import choose
from .._support.errors import BadValueError, listing
from ..formula.deparse import deparse
from ..formula.nodes import Argument, Call, Index, Name, Node, String
from .workspace import Workspace

_SYNONYMS = {"resid": "residuals", "fitted.values": "fitted", "coefficients": "coef"}
FIT_FUNCTIONS = {*_SYNONYMS, *_SYNONYMS.values(), "predict", "weights", "sigma", "df.residual"}
FIT_FUNCTIONS |= {"hatvalues", "rstandard", "rstudent", "cooks.distance"}
_FIELDS = ("coefficients", "residuals", "fitted.values", "weights", "linear.predictors", "df.residual")


def fit_part(node: Node, workspace: Workspace) -> Any:
    """The numbers that `node` takes from one of the caller's fits, or None if it does something else."""
    part = _labelled_part(node, workspace)
    is_coefficients = isinstance(part, pd.Series) and part.name == "coef"
    return part.to_numpy() if is_coefficients else part  # their names must not be taken for those of rows


def _labelled_part(node: Node, workspace: Workspace) -> Any:
    match node:
        case Call(function, arguments) if (name := function.removeprefix("stats::")) in FIT_FUNCTIONS:
            return None if workspace.function(function) else _called(name, arguments, workspace)
        case Index(Name(text), "$", (String(field),)) if (fit := workspace.fit(text)) is not None:
            field = choose(f"what follows {text}$", field.replace("_", "."), _FIELDS)
            name = _SYNONYMS.get(field, field)
            return _present(fit._formula_field(name), name, node)
        case Index(target, "[" | "[[", (String(label),)) if (part := _labelled_part(target, workspace)) is not None:
            if label not in (labels := getattr(part, "index", ())):
                raise BadValueError(f"there is nothing named {label!r} among {listing(labels)}.")
            return part[label]
    return None


def _called(name: str, arguments: tuple[Argument, ...], workspace: Workspace) -> Any:
    match arguments:
        case (Argument(Name(text)),):
            kind = None
        case (Argument(Name(text)), Argument(String(kind), "type" | None)) if name in ("residuals", "resid", "predict"):
            pass
        case _:
            raise BadValueError(
                f"in a formula, {name}() takes the name of a fit, and for residuals and predict a type. "
                "For more, compute a column first."
            )
    if (fit := workspace.fit(text)) is None:
        raise BadValueError(f"`{text}` is not a fit of yours. Make it first, or hand it over in env=.")
    usual = _SYNONYMS.get(name, name)
    return _present(fit._formula_part(usual, kind), usual, Call(name, arguments))


def _present(part: Any, name: str, node: Node) -> Any:
    if part is None:
        raise BadValueError(f"this kind of fit has no {deparse(node)}. Compute a column first.")
    return part.rename(name) if isinstance(part, pd.Series) else part
