"""An approximate quantile regression by Mehrotra's (1992) interior point method.

The dual program maximizes `y'a` subject to `X'a = (1 - tau) X'w` and `0 <= a <= w` (Portnoy and Koenker 1997).
The number of steps hardly grows with the columns, so it gives the simplex method a start on wide problems.
"""

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats
from .simplex import Program

_MOST_STEPS = 60
_WANTED_GAP = 1e-9  # relative to the first
_SIGNS = np.array([[1.0], [-1.0]])


def near_optimum(program: Program, tau: float, start: Floats) -> Floats:
    """Coefficients that are close to optimal, or at any rate no worse than `start`."""
    columns, residuals = program.columns, program.residuals(start)
    # Rows 0 and 1: the distances of `a` from its bounds, and the negative and positive parts of the residuals.
    room = np.array([[1 - tau], [tau]]) * program.weights
    parts = np.maximum(-_SIGNS * residuals, 0) + np.abs(residuals).mean()
    coefficients, first_gap = start, np.vdot(room, parts)
    with np.errstate(all="ignore"):  # a breakdown only costs the simplex method more steps
        for _ in range(_MOST_STEPS):
            if not (gap := np.vdot(room, parts)) > _WANTED_GAP * first_gap:
                break
            scales = 1 / (parts / room).sum(axis=0)
            scaled = columns * np.sqrt(scales)[:, None]
            factor, has_failed = lapack.dpotrf(scaled.T @ scaled)
            if has_failed:
                break
            _, room_step, parts_step = _newton_step(columns, factor, scales, room, parts, -parts)
            reached = np.vdot(
                room + _longest(room, room_step) * room_step, parts + _longest(parts, parts_step) * parts_step
            )
            wanted = ((reached / gap) ** 3 * gap / room.size - room_step * parts_step) / room - parts
            step, room_step, parts_step = _newton_step(columns, factor, scales, room, parts, wanted)
            length = _longest(parts, parts_step)
            room += _longest(room, room_step) * room_step
            parts += length * parts_step
            coefficients = coefficients + length * step
        losses = [check_loss(program.residuals(each), tau, program.weights) for each in (coefficients, start)]
    return coefficients if losses[0] < losses[1] else start


def check_loss(residuals: Floats, tau: float, weights: Floats | None) -> float:
    """The check loss of Koenker and Bassett (1978)."""
    losses = residuals * (tau - (residuals < 0))
    return float(losses.sum() if weights is None else weights @ losses)


def _newton_step(
    columns: Floats, factor: Floats, scales: Floats, room: Floats, parts: Floats, wanted: Floats
) -> tuple[Floats, Floats, Floats]:
    """The feasible step that changes `room * parts` by `room * wanted`, to first order."""
    target = wanted[0] - wanted[1]
    step = lapack.dpotrs(factor, (scales * target) @ columns)[0]
    room_step = _SIGNS * (scales * (target - columns @ step))
    return step, room_step, wanted - parts / room * room_step


def _longest(values: Floats, step: Floats) -> float:
    """The share of a step that keeps the values positive."""
    return 1 / max(1.0, float((-step / values).max()) / 0.9995)
