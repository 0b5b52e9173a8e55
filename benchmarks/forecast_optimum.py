"""How often `arima` misses the highest peak that many restarts find, beside R, on random series.

Usage: OMP_NUM_THREADS=1 python benchmarks/forecast_optimum.py [SERIES FOR EACH MODEL] [FIRST SEED]

A miss is a refusal, or a log-likelihood more than 0.01 below the best known. R's estimates are scored by our
likelihood, since its own is inexact near a unit root. It needs Rscript with fGarch. Times are those of the processor.
"""

import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd
from scipy import signal

import formulapi as fp
from formulapi.models.forecast.arima_likelihood import ArimaLikelihood
from formulapi.models.forecast.garch import Garch, GarchLikelihood, misfit
from formulapi.models.forecast.orders import Orders, free_of
from formulapi.models.forecast.search import log_size, standardised

R_FITS = """
suppressMessages(library(fGarch)); options(warn = -1)
for (line in readLines(file("stdin"))) {
  v <- scan(text = line, quiet = TRUE); y <- v[-(1:8)]; start <- sum(proc.time()[1:2])
  model <- as.formula(sprintf("~ arma(%d, %d) + garch(%d, %d)", v[1], v[3], v[7], v[8]))
  season <- list(order = v[4:6], period = 12)
  found <- tryCatch(coef(if (v[7]) garchFit(model, y, trace = FALSE) else arima(y, v[1:3], season)),
                    error = function(e) NULL)
  cat(1000 * (sum(proc.time()[1:2]) - start), format(found, digits = 17), "\\n")
}
"""
MODELS = [  # order, seasonal, garch
    ((0, 1, 1), (0, 1, 1), None),
    ((0, 0, 2), None, None),
    ((1, 0, 1), None, None),
    ((1, 1, 1), None, None),
    ((2, 0, 1), None, None),
    ((1, 1, 2), None, None),
    ((2, 0, 2), None, None),
    ((2, 1, 2), None, None),
    ((3, 0, 3), None, None),
    ((1, 0, 1), (1, 0, 1), None),
    ((0, 0, 0), None, (1, 1)),
    ((0, 0, 0), None, (2, 2)),
    ((1, 0, 1), None, (1, 1)),
]


def random_polynomial(random, degree, largest=0.9):
    """A stationary one, from uniform partial autocorrelations."""
    found = np.ones(1)
    for partial in random.uniform(-largest, largest, degree):
        found = np.append(found, 0) + partial * np.append(0, found[::-1])
    return found


def series(seed, order, seasonal, garch):
    """From an ARMA model whose orders may be lower or higher than those fitted; with `garch`, of t shocks."""
    random = np.random.default_rng([seed, *order, *(seasonal or ()), *(garch or ())])
    count = random.choice([200, 500, 1000] if garch else [60, 120, 250, 500]) + 100
    shocks = random.standard_t(random.choice([4, 30]), count) if garch else random.normal(size=count)
    if garch:
        alpha, beta = [(0, 0), (0.03, 0.95), (0.1, 0.8), (0.3, 0.2)][random.integers(4)]
        shocks, variance = shocks / shocks.std(), 1.0
        for step in range(count):
            shocks[step] *= variance**0.5
            variance = 1 - alpha - beta + alpha * shocks[step] ** 2 + beta * variance
    ar, ma = (random_polynomial(random, random.integers(most + 1 + (not garch))) for most in order[::2])
    y = signal.lfilter(ma, ar, shocks)
    if seasonal:
        y = signal.lfilter([1, *[0] * 11, -random.random()], [1, *[0] * 11, -max(seasonal[1], random.random())], y)
    return 10 + (y.cumsum() if order[1] else y)[100:]


def likelihood_of(y, order, seasonal, garch):
    """The package's, and the function that turns its loss into a log-likelihood."""

    orders = Orders(*order, *(seasonal or (0, 0, 0)), 12 if seasonal else 1)
    scaled, _, unit = standardised(y, orders, not orders.lost)
    arima = ArimaLikelihood(scaled, orders, not orders.lost)
    constant = np.log(unit) + (np.log(2 * np.pi) + (not garch)) / 2
    return GarchLikelihood(arima, Garch(*garch)) if garch else arima, lambda loss: -arima.count * (loss + constant)


def restarted(y, order, seasonal, garch, restarts):
    """The best of random starts. Every other one has roots that nearly cancel close to the unit circle."""

    random, (likelihood, loglik) = np.random.default_rng(0), likelihood_of(y, order, seasonal, garch)
    ends = []
    for restart in range(restarts):
        degrees = [*order[::2], *(seasonal or (0, 0, 0))[::2]]
        shared = restart % 2 * min(*degrees[:2], random.choice([1, 2, 2, 2]))
        factors = [random_polynomial(random, degree - shared * (at < 2)) for at, degree in enumerate(degrees)]
        angle = random.uniform(0, np.pi)
        for at, radius in enumerate(random.uniform(0.85, 0.99, 2)):
            pair = [1, -2 * radius * np.cos(angle), radius**2]
            factors[at] = np.convolve(factors[at], [[1], [1, radius * np.sign(np.cos(angle))], pair][shared])
        start = [*free_of(factors), *[0] * (not order[1])]
        if garch:
            weights = random.dirichlet([0.3] * garch[0] + [1 / garch[1]] * garch[1] + [0.3])
            start += [np.log(weights[-1] + 1e-4), *weights[:-1]]
        with np.errstate(all="ignore"):
            ends.append((likelihood.climb if garch else likelihood.approach)(np.array(start, float)))
    with np.errstate(all="ignore"):
        return loglik(min(likelihood.climb(end.point).loss for end in sorted(ends, key=lambda end: end.loss)[:2]))


def fitted(y, order, seasonal, garch):
    """The log-likelihood, and the milliseconds that the fit took."""
    start = time.process_time()
    try:
        loglik = fp.arima(y, order, seasonal, 12 if seasonal else None, garch).loglik
    except fp.FormulapiError:
        loglik = -np.inf
    return loglik, 1000 * (time.process_time() - start)


def loglik_at(coefficients, y, order, seasonal, garch):
    """Of coefficients in R's order and on the scale of `y`."""
    likelihood, loglik = likelihood_of(y, order, seasonal, garch)
    arima = likelihood.arima if garch else likelihood
    _, level, unit = standardised(y, arima.orders, arima.has_mean)
    count, mean = arima.orders.count, coefficients[-1]
    ar, ma = arima.orders.polynomials(coefficients[bool(garch) :][:count])
    if garch:
        mean = coefficients[0] / ar.sum()
    (errors,), log_spread = arima.filter.innovations(ar, ma, (mean - level) / unit * arima.has_mean)
    if not garch:
        return loglik(log_size(errors) + log_spread / len(errors))
    parameters = np.array([coefficients[count + 1] / unit**2, *coefficients[count + 2 :]])
    return loglik(misfit(errors, likelihood.garch.variances(parameters, errors)) + log_spread / len(errors))


def fitted_by_r(cases):
    """As `fitted`, for each case."""
    rows = ([*order, *(seasonal or (0, 0, 0)), *(garch or (0, 0)), *y] for y, order, seasonal, garch in cases)
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    done = subprocess.run(["Rscript", "-e", R_FITS], input=text, capture_output=True, text=True, check=True)
    for case, line in zip(cases, done.stdout.splitlines(), strict=True):
        milliseconds, *coefficients = map(float, line.replace("NULL", "").split())
        try:
            yield loglik_at(coefficients, *case), milliseconds
        except (ValueError, IndexError):  # R failed, or its estimates are not stationary
            yield -np.inf, milliseconds


def main(count=10, first=0):
    warnings.simplefilter("ignore")
    fitted(series(0, *MODELS[-1]), *MODELS[-1])  # loads the libraries
    cases = [(series(seed, *model), *model) for model in MODELS for seed in range(first, first + count)]
    rows = []
    for (y, *model), (of_r, r_time) in zip(cases, fitted_by_r(cases), strict=True):
        ours, our_time = fitted(y, *model)
        best = max(ours, of_r, restarted(y, *model, restarts=50 if min(model[0][::2]) > 1 else 12))
        rows.append([str(model), best - ours > 0.01, best - of_r > 0.01, of_r - ours > 0.01, our_time, r_time])
    table = pd.DataFrame(rows, columns=["model", "missed", "R missed", "below R", "ms", "R's ms"])
    means = table.groupby("model", sort=False).mean()
    print(pd.concat([means, means.mean().to_frame("all").T]).round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
