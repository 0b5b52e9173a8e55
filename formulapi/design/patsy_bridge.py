"""Has patsy build the columns of a design. This is the only module that imports patsy.

patsy's own formula language and coding rules differ from R's, so it gets a hand-made `DesignInfo`
whose factors just look up values by position.
"""

import weakref
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy

from ..arrays import Floats
from .design import Design, Piece

_NO_MISSING_VALUES = patsy.NAAction("raise", NA_types=[])


class _Lookup:
    """A patsy factor."""

    origin = None

    def __init__(self, place: int) -> None:
        self.place = place

    def name(self) -> str:
        return f"v{self.place}"

    def eval(self, state: object, data: list[Any]) -> Any:
        return data[self.place]


@dataclass(frozen=True)
class _Plan:
    info: Any
    inputs: list[tuple[Piece, pd.CategoricalDtype | None]]


# patsy's objects refuse to be pickled, so they live beside the design and not in it.
_PLANS: "weakref.WeakKeyDictionary[Design, _Plan]" = weakref.WeakKeyDictionary()


def build_columns(design: Design, values_of: Callable[[Piece], Any], count: int) -> Floats:
    """`count` rows of the model matrix. `values_of` gives a piece's numbers, or its level codes."""
    if not design.labels or not count:
        return np.ones((count, len(design.column_names)))
    if design not in _PLANS:
        _PLANS[design] = _plan(design)
    plan = _PLANS[design]
    data = [
        values_of(piece) if dtype is None else pd.Categorical.from_codes(values_of(piece), dtype=dtype, validate=False)
        for piece, dtype in plan.inputs
    ]
    return np.asarray(patsy.build_design_matrices([plan.info], data, _NO_MISSING_VALUES)[0])


def _plan(design: Design) -> _Plan:
    lookups: dict[tuple[str, float], _Lookup] = {}
    inputs, factor_infos, codings = [], {}, OrderedDict()
    for term in design.terms:
        factors, contrasts = [], {}
        for piece in term.pieces:
            if (key := (piece.variable, piece.shift)) not in lookups:
                lookup = lookups[key] = _Lookup(len(lookups))
                if piece.contrast is None:
                    factor_infos[lookup] = patsy.FactorInfo(lookup, "numerical", {}, len(piece.suffixes))
                    inputs.append((piece, None))
                else:
                    codes = pd.RangeIndex(len(piece.contrast))
                    factor_infos[lookup] = patsy.FactorInfo(lookup, "categorical", {}, categories=codes)
                    inputs.append((piece, pd.CategoricalDtype(codes)))
            factors.append(lookups[key])
            if piece.contrast is not None:
                contrasts[lookups[key]] = patsy.ContrastMatrix(piece.contrast, piece.suffixes)
        codings[patsy.Term(factors)] = [patsy.SubtermInfo(factors, contrasts, term.width)]
    names = [f"c{place}" for place in range(len(design.column_names))]  # patsy refuses some of R's names
    return _Plan(patsy.DesignInfo(names, factor_infos, codings), inputs)
