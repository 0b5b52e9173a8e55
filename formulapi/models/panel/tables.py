"""From a design and its instruments to the one table that the solver takes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._support.arrays import Flags, Floats
from ...design.blocks import model_matrix
from ...design.design import Design
from ...frame.frame import Frame
from .solver.regression import Columns

INSTRUMENTS = "instruments"  # the part of a design that holds all of them


def filled_table(
    design: Design, frame: Frame, response: Floats, names_of: Callable[[Design], list[str]] | None = None
) -> tuple[Floats, Columns]:
    """The regressors, the instruments that are not among them, and the response. The designs have no shifts."""
    designs, places = [design], None
    if (instruments := design.parts.get(INSTRUMENTS)) is not None:
        shared = {term.key(): term.label for term in design.terms}
        further = tuple(term for term in instruments.terms if term.key() not in shared)
        designs.append(replace(instruments, terms=further))
        labels = {shared[term.key()] for term in instruments.terms if term.key() in shared}
        places = [place for label, own in design.columns.items() if label in labels for place in own.tolist()]
    names = [name for each in designs for name in (each.column_names if names_of is None else names_of(each))]
    count, table = len(design.column_names), np.empty((len(frame), len(names) + 1), order="F")
    for each, start in zip(designs, (0, count), strict=False):
        for rows, block in model_matrix(each, frame).blocks() if each.terms else ():
            table[rows, start : start + block.shape[1]] = block
    table[:, -1] = response
    places = None if places is None else [*places, *range(count, len(names))]
    return table, Columns(names, count, places, design.has_intercept)


def without_shifts(design: Design) -> Design:
    return replace(design.unshifted(), parts={name: part.unshifted() for name, part in design.parts.items()})


def without_intercept(design: Design) -> Design:
    """The design with its factors coded as they are beside an intercept, which the fixed effects absorb."""
    parts = {name: without_intercept(part) for name, part in design.parts.items()}
    return replace(design, terms=design.terms[design.has_intercept :], parts=parts)


def keeping_rows(frame: Frame, is_kept: Flags) -> Frame:
    """The frame in which the other rows count as incomplete, so that na.exclude pads them."""
    complete = np.ones(len(frame), bool) if frame.rows.complete is None else frame.rows.complete.copy()
    complete[complete.copy()] = is_kept
    return replace(frame.take(np.flatnonzero(is_kept)), rows=replace(frame.rows, complete=complete))


def without_weightless(frame: Frame) -> Frame:
    return frame if frame.weights is None or frame.weights.all() else keeping_rows(frame, frame.weights > 0)
