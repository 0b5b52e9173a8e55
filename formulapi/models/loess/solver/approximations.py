"""Interpolation formulas for a smoother's trace and deltas (Cleveland and Grosse 1991, Stat. Comput. 1, 47–62).

The constants are fitted to R's output by tests/oracle/loess_constants.py.
"""

import math

import numpy as np

from .kd_tree import hermite_weights

_TRACE_FACTORS = (1.09875, 0.985, 0.70875, 0.27)  # by the number of predictors
# By degree and number of predictors: for each delta, the coefficients of 1, log(z) and log(1 - z).
_POWERS = np.array(
    [
        [-1.282362225, 0.380266, 0.5886043, -1.324744349, 0.2254512, 0.2914126],
        [-0.921316676, 0.3346498, 0.6271053, -0.686251968, 0.251723, 0.389897],
        [-0.714919385, 0.3484836, 0.6687687, -0.342896195, 0.2969113, 0.474013],
        [-0.524780796, 0.4076457, 0.7207693, -0.102962923, 0.3629838, 0.5348889],
        [-1.894142113, 0.3091323, 0.4401023, -1.64118549, 0.2822574, 0.2369957],
        [-1.293192904, 0.3580278, 0.5555741, -1.007531678, 0.2981154, 0.3623232],
        [-0.992101555, 0.4171278, 0.6293196, -0.665110144, 0.3501989, 0.4371032],
        [-0.829203316, 0.469907, 0.6674802, -0.425178407, 0.4291632, 0.493037],
    ]
).reshape(2, 4, 2, 3)
# A cubic spline in z that is added to each: its knots, and its values and derivatives there.
_KNOTS = np.array([0, 0.1204, 0.2017, 0.2815, 0.3705, 0.4536, 0.5591, 0.7132, 0.8751, 1])
_SPLINE = np.array(
    [
        [
            0,
            0.16469139,
            0.09503639,
            0.03695839,
            0.01516639,
            0.00471439,
            0.01049739,
            0.04824839,
            0.10905639,
            0.061817745,
        ],
        [4.191779105, -0.7978, -0.7286, -0.4457, -0.3495, 0.032813, 0.1611, 0.335, -0.041032, -0.742184838],
    ]
)


def approximate_trace(width: int, terms: int, span: float) -> float:
    return terms * max(1, _TRACE_FACTORS[width - 1] / span)


def approximate_deltas(width: int, terms: int, rows: int, trace: float) -> tuple[float, float]:
    """A polynomial with dropped squares lies between the linear and the quadratic, by its number of terms."""
    least = math.sqrt(terms / rows)
    z = (math.sqrt(terms / trace) - least) / (1 - least)
    excess = np.zeros((2, 2))
    if 0 < z < 1:
        ends = _KNOTS.searchsorted(z) - np.array([[1], [0]])
        spline = np.sum(
            _SPLINE[:, ends] * hermite_weights(np.array([[z]]), _KNOTS[None, ends], _KNOTS[None, ends[::-1]])
        )
        excess = np.exp(_POWERS[:, width - 1] @ [1, math.log(z), math.log1p(-z)] + spline)
    linear, quadratic = rows - trace * np.exp(excess)
    one, two = linear + (quadratic - linear) * (terms - width - 1) / math.comb(width + 1, 2)
    return float(one), float(two)
