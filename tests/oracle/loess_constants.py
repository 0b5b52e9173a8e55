"""Measures the constants in loess's `approximations.py` from R's output. It needs Rscript on the path.

With trace.hat = "approximate" the span sets the trace, so R's two deltas can be read along the whole curve.
"""

import io
import math
import subprocess

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.optimize import least_squares

ROWS = 2000
PROBE = f"""
set.seed(1)
for (degree in 1:2) for (width in 1:4) for (z in seq(c(0.05, 0.1, 0.2, 0.3)[width], 0.995, length = 120)) {{
  fit <- suppressWarnings(loess(rnorm({ROWS}) ~ matrix(runif({ROWS} * width), {ROWS}), degree = degree,
                                span = z^2 * c(1.09, 0.98, 0.7, 0.26)[width], trace.hat = "approximate", cell = 1e5))
  cat(sprintf("%.17g", c(degree, width, fit$pars$span, fit$trace.hat, fit$one.delta, fit$two.delta)), "\\n")
}}
"""
FIRST_KNOTS = [0.12, 0.2, 0.28, 0.37, 0.455, 0.56, 0.715, 0.875]  # where the curve's second differences jump


def main():
    output = subprocess.run(["Rscript", "-"], input=PROBE, capture_output=True, text=True, check=True).stdout
    degree, width, span, trace, *deltas = np.tile(np.loadtxt(io.StringIO(output)), (2, 1)).T
    is_second = np.arange(len(span)) >= len(span) / 2
    terms = np.array([math.comb(int(a + b), int(a)) for a, b in zip(degree, width, strict=True)])
    z = (np.sqrt(terms / trace) - np.sqrt(terms / ROWS)) / (1 - np.sqrt(terms / ROWS))
    curve = np.eye(16)[((degree - 1) * 8 + (width - 1) * 2 + is_second).astype(int)][z > 0]
    target = np.log(np.log((ROWS - np.where(is_second, deltas[1], deltas[0])) / trace)[z > 0])
    z = z[z > 0]

    def fitted(knots):
        spline = CubicHermiteSpline([0, *knots, 1], np.eye(10, 20), np.eye(10, 20, 10))(z)[:, 1:]
        columns = np.hstack([curve, curve * np.log(z)[:, None], curve * np.log1p(-z)[:, None], spline])
        coefficients = np.linalg.lstsq(columns, target, rcond=None)[0]
        return coefficients, columns @ coefficients - target

    knots = least_squares(lambda knots: fitted(knots)[1] * 1e6, FIRST_KNOTS, xtol=1e-15).x
    coefficients, misses = fitted(knots)
    print("trace factors", [np.median((trace * span / terms)[width == each]).round(10) for each in range(1, 5)])
    print("powers", coefficients[:48].reshape(3, 16).T.reshape(2, 4, 6).round(9).tolist())
    print("knots", knots.round(9).tolist())
    print("heights and slopes", np.append(0, coefficients[48:]).reshape(2, 10).round(9).tolist())
    print("largest miss", np.abs(misses).max(), "from z =", z.min())


if __name__ == "__main__":
    main()
