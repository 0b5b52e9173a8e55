"""Has patsy build the columns of a design. This is the only module that imports patsy.

patsy's own formula language and coding rules differ from R's, so it gets a hand-made `DesignInfo`
whose factors just look up values by position.
"""

from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache
from math import prod

import numpy as np
import patsy

from .._support.arrays import Floats
from .design import Design, Piece

_NO_MISSING_VALUES = patsy.NAAction("raise", NA_types=[])


class _Lookup:
    """A patsy factor."""

    origin = None

    def __init__(self, place: int) -> None:
        self.place = place

    def name(self) -> str:
        return f"v{self.place}"

    def eval(self, state: object, data: list[Floats]) -> Floats:
        return data[self.place]


def build_columns(design: Design, values_of: Callable[[Piece], Floats], count: int) -> Floats:
    """`count` rows of the model matrix. `values_of` gives a piece's numbers, or its rows of the contrasts."""
    if not design.labels or not count:
        return np.ones((count, len(design.column_names)))
    pieces, terms = design.layout
    info = _design_info(tuple(len(piece.suffixes) for piece in pieces), terms)
    return np.asarray(patsy.build_design_matrices([info], list(map(values_of, pieces)), _NO_MISSING_VALUES)[0])


@lru_cache(maxsize=64)
def _design_info(widths: tuple[int, ...], terms: tuple[tuple[int, ...], ...]) -> patsy.DesignInfo:
    lookups = [_Lookup(place) for place in range(len(widths))]
    infos = {lookup: patsy.FactorInfo(lookup, "numerical", {}, widths[lookup.place]) for lookup in lookups}
    codings, count = OrderedDict(), 0
    for places in terms:
        factors, width = [lookups[place] for place in places], prod(widths[place] for place in places)
        codings[patsy.Term(factors)] = [patsy.SubtermInfo(factors, {}, width)]
        count += width
    return patsy.DesignInfo([f"c{place}" for place in range(count)], infos, codings)  # it refuses some of R's names
