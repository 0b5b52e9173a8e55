"""How often a fit ends below the best of many restarts, on small random data that invite several peaks.

    python benchmarks/optimum.py [--sets 100] [--restarts 20] [model ...]

Each likelihood is written here a second time, for a row of parameters at a time, and climbed by SciPy's BFGS.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

import formulapi as fp

TOLERANCE = 0.01  # in minus twice the log-likelihood


class Case(NamedTuple):
    fitted: Callable  # formulapi's misfit: minus twice its log-likelihood, up to a constant
    misfit: Callable  # that of each row of parameters
    start: Callable  # random parameters
    has_poles: bool = False  # where the likelihood is infinite, so that only level ends count


def table(rng, sizes=(15, 30, 60)):
    count = rng.choice(sizes)
    data = pd.DataFrame({"x": rng.normal(size=count), "z": rng.normal(size=count)})
    return data, np.column_stack([np.ones(count), data])


def through_rows(rng, x, y):
    """The plane through a few random rows."""
    rows = rng.choice(len(y), x.shape[1] + rng.integers(3), replace=False)
    return np.linalg.lstsq(x[rows], y[rows], rcond=None)[0]


LINKS = {
    "log": (np.log, np.exp),
    "identity": (np.positive, lambda eta: np.where(eta > 0, eta, np.nan)),
    "sqrt": (np.sqrt, lambda eta: np.where(eta > 0, eta**2, np.nan)),
    "inverse": (np.reciprocal, lambda eta: np.where(eta > 0, 1 / eta, np.nan)),
    "cauchit": (stats.cauchy.ppf, lambda eta: np.arctan2(1, -eta) / np.pi),
}
FAMILIES = {  # a draw at some means, and the unit deviance
    "inverse_gaussian": (lambda rng, m: rng.wald(m, rng.choice([0.05, 0.5])), lambda y, m: (y / m - 1) ** 2 / y),
    "Gamma": (lambda rng, m: m * rng.gamma(0.7, size=len(m)), lambda y, m: 2 * (y / m - 1 - np.log(y / m))),
    "gaussian": (lambda rng, m: m * rng.lognormal(0, 1.2, len(m)), lambda y, m: (y - m) ** 2),
    "poisson": (lambda rng, m: 1 + rng.poisson(m * rng.lognormal(size=len(m))), lambda y, m: 2 * special.kl_div(y, m)),
    "binomial": (
        lambda rng, m: 1 * (rng.random(len(m)) < m**4 / (50 + m**4)),
        lambda y, m: -2 * np.log(abs(1 - y - m)),
    ),
}


def glm(family, link, rng):
    (data, x), (draw, unit_deviance), (forward, inverse) = table(rng), FAMILIES[family], LINKS[link]
    data["y"] = y = draw(rng, np.exp(1 + 0.5 * x[:, 1]))
    scaled = (lambda deviance: deviance) if family in ("poisson", "binomial") else lambda d: len(y) * np.log(d)

    def start():
        found = through_rows(rng, x, forward(0.1 + 0.8 * y if family == "binomial" else y * 1.0))
        while np.isnan(inverse(x @ found)).any():
            found = 0.8 * found + 0.2 * np.array([forward(y.mean()), 0, 0])
        return found

    return Case(
        lambda: scaled(fp.glm("y ~ x + z", getattr(fp, family)(link=link), data).deviance),
        lambda rows: scaled(unit_deviance(y, inverse(rows @ x.T)).sum(axis=1)),
        start,
    )


def glm_nb(rng):
    data, x = table(rng, (8, 12, 30))
    data["y"] = y = rng.poisson(
        np.exp(1 + 1.5 * x[:, 1] + rng.choice([0.2, 0.6]) * rng.standard_t(3, len(x)).clip(-6, 6))
    )

    def fitted():
        try:
            return -2 * fp.glm_nb("y ~ x + z", data).loglik
        except fp.FormulapiError as error:
            if "no overdispersion" not in str(error):
                raise
            return -2 * fp.glm("y ~ x + z", "poisson", data).loglik

    def misfit(rows):
        mean, theta = np.exp(rows[:, 1:] @ x.T), np.exp(np.minimum(rows[:, :1], 16))
        ways = -special.betaln(y + 1, theta) - np.log(y + theta)
        return -2 * (ways - y * np.log1p(theta / mean) - theta * np.log1p(mean / theta)).sum(axis=1)

    return Case(fitted, misfit, lambda: np.append(rng.normal(1, 2), through_rows(rng, x, np.log(y + 0.5))))


def normal_misfit(x, y, covariances, method):
    """With the best mean for each of a stack of covariances."""
    both, rank = np.column_stack([x, y]), x.shape[1]
    if covariances.ndim == 2:
        whitened, determinant = both / np.sqrt(covariances)[..., None], np.log(covariances).sum(axis=1)
    else:
        roots = np.linalg.cholesky(covariances)
        whitened, determinant = np.linalg.solve(roots, both[None]), 2 * np.log(roots.diagonal(0, 1, 2)).sum(axis=1)
    squares = np.linalg.qr(whitened, "r").diagonal(0, 1, 2) ** 2
    restricted = np.log(squares[:, :-1] / (2 * np.pi)).sum(axis=1) if method == "REML" else np.zeros(len(squares))
    return len(y) * np.log(2 * np.pi) + determinant + squares[:, rank] + restricted


def disagreeing_groups(rng, count, size):
    """Each group has a line and a spread of its own, and the model gives them one line."""
    g = np.repeat(np.arange(count), rng.integers(size, 2 * size, count))
    data = pd.DataFrame({"g": g.astype(str), "x": rng.normal(size=len(g)) + rng.normal(size=count)[g]})
    own = rng.normal(size=(3, count))[:, g]
    data["y"] = own[0] * rng.choice([0, 1]) + own[1] * data.x + 0.3 * np.exp(own[2] / 2) * rng.normal(size=len(g))
    return data, np.column_stack([np.ones(len(g)), data.x]), g


def variances(function, by, rng):
    data, x, g = disagreeing_groups(rng, rng.integers(2, 6), 8)
    data["v"], method = g + rng.normal(size=len(g)) / 3, rng.choice(["REML", "ML"])
    z = np.eye(g.max() + 1)[g] if by == "g" else np.column_stack([x[:, 0], stats.zscore(data.v.to_numpy())])
    if function == "hetlm":
        fit = partial(fp.hetlm, variance=f"~ {by}")
    else:
        fit = partial(fp.gls, weights=fp.var_ident(form="~ 1 | g"))
    return Case(
        lambda: -2 * fit("y ~ x", data, method=method).loglik,
        lambda rows: normal_misfit(x, data.y.to_numpy(), np.exp(rows @ z.T), method),
        lambda: rng.normal(0, 2.5, z.shape[1]),
    )


def correlated(kind, has_variances, rng):
    data, x, g = disagreeing_groups(rng, rng.integers(3, 6), 5)
    data["y"] += 2 * rng.normal() * data.groupby("g").x.transform("mean")  # another slope between the groups
    unit, method = 10.0 ** rng.integers(-4, 5) if kind == "car1" else 1, rng.choice(["REML", "ML"])
    times = np.cumsum(rng.lognormal(0, 1.5, len(g)) if kind == "car1" else rng.integers(1, 4, len(g)))
    data["t"], z = times * unit, np.eye(g.max() + 1)[g] if has_variances else x[:, :1]
    lags = 1 - np.eye(len(g), dtype=int) if kind == "comp_symm" else np.abs(times - times[:, None])
    lags = lags / np.diff(times).min() if kind == "car1" else lags
    lowest = {"ar1": -1, "car1": 0, "comp_symm": -1 / (np.bincount(g).max() - 1)}[kind]
    structure = getattr(fp, f"cor_{kind}")(form="~ 1 | g" if kind == "comp_symm" else "~ t | g")
    weights = fp.var_ident(form="~ 1 | g") if has_variances else None

    def misfit(rows):
        value, sd = lowest + (1 - lowest) * special.expit(rows[:, :1, None]), np.exp(rows[:, 1:] @ z.T / 2)
        covariances = value**lags * (g == g[:, None]) * sd[:, None] * sd[..., None]
        found = normal_misfit(x, data.y.to_numpy(), covariances, method)
        return np.where(np.abs(rows[:, 0]) < 10, found, np.nan)

    return Case(
        lambda: -2 * fp.gls("y ~ x", data, structure, weights=weights, method=method).loglik,
        misfit,
        lambda: rng.normal(0, 2.5, 1 + z.shape[1]),
        has_poles=kind == "comp_symm",
    )


def classes(rng):
    data, x = table(rng)
    latent = 3 * x[:, 1] + rng.standard_cauchy(len(x))
    data["y"] = y = np.searchsorted(np.quantile(latent, [0.35, 0.7]), latent)
    return data, x, y


def polr(rng):
    data, x, y = classes(rng)

    def misfit(rows):
        cuts = np.pad(np.sort(rows[:, 2:]), ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        mean = rows[:, :2] @ x[:, 1:].T
        return -2 * np.log((np.arctan(cuts[:, y + 1] - mean) - np.arctan(cuts[:, y] - mean)) / np.pi).sum(axis=1)

    return Case(
        lambda: -2 * fp.polr("y ~ x + z", data, method="cauchit").loglik,
        misfit,
        lambda: rng.normal(size=4) * rng.choice([1, 5, 25]),
    )


def multinom(rng):
    data, x, y = classes(rng)

    def misfit(rows):
        predictors = np.pad(rows.reshape(-1, 2, 3) @ x.T, ((0, 0), (1, 0), (0, 0)))
        return -2 * special.log_softmax(predictors, axis=1)[:, y, np.arange(len(y))].sum(axis=1)

    return Case(lambda: -2 * fp.multinom("y ~ x + z", data).loglik, misfit, lambda: rng.normal(0, 3, 6))


def intreg(rng):
    data, x = table(rng)
    edges = np.array([-np.inf, -2, -0.5, 0, 1, 4, np.inf])
    places = np.searchsorted(edges, 2 * x[:, 1] + rng.standard_t(2, len(x)))
    data["low"], data["high"] = ends = edges[[places - 1, places]]

    def misfit(rows):
        low, high = (ends[:, None] - rows[:, 1:] @ x.T) / np.exp(rows[:, :1])
        return -2 * np.log(
            special.ndtr(np.where(low > 0, -low, high)) - special.ndtr(np.where(low > 0, -high, low))
        ).sum(1)

    return Case(lambda: -2 * fp.intreg("cbind(low, high) ~ x + z", data).loglik, misfit, lambda: rng.normal(1, 1, 4))


def rlm(rng):
    """The misfit is that of the S-estimate's scale, which MM keeps."""
    data, x = table(rng)
    data["y"] = y = np.where(rng.random(len(x)) < 0.35, 3 - 2 * x[:, 2], x[:, 1]) + rng.normal(size=len(x)) / 2

    def misfit(rows):
        squares, log_variance = (y - rows @ x.T) ** 2 / 1.548**2, np.zeros(len(rows))
        for _ in range(15):
            rests = np.maximum(1 - squares / np.exp(log_variance)[:, None], 0)
            excess = (1 - rests**3).sum(axis=1) - (len(y) - 3) / 2
            log_variance += np.clip(excess / (3 * rests**2 * (1 - rests) + 1e-9).sum(axis=1), -1, 1)
        return np.where(np.abs(excess) < 1e-6, len(y) * log_variance, np.nan)

    return Case(
        lambda: 2 * len(y) * np.log(fp.rlm("y ~ x + z", data, method="MM").s), misfit, lambda: through_rows(rng, x, y)
    )


GLMS = "inverse_gaussian:log inverse_gaussian:identity Gamma:identity Gamma:sqrt Gamma:log gaussian:log"
MODELS = {
    **{name: partial(glm, *name.split(":")) for name in [*GLMS.split(), "poisson:inverse", "binomial:cauchit"]},
    "glm_nb": glm_nb,
    "hetlm:groups": partial(variances, "hetlm", "g"),
    "hetlm:covariate": partial(variances, "hetlm", "v"),
    "gls:groups": partial(variances, "gls", "g"),
    **{f"gls:{kind}": partial(correlated, kind, False) for kind in ("ar1", "car1", "comp_symm")},
    **{f"gls:{kind}+groups": partial(correlated, kind, True) for kind in ("ar1", "comp_symm")},
    "polr:cauchit": polr,
    "multinom": multinom,
    "intreg": intreg,
    "rlm:MM": rlm,
}


def least_misfit(case, restarts):
    def with_gradient(parameters):
        steps = 1e-6 * np.eye(len(parameters))
        try:
            values = case.misfit(np.vstack([parameters, parameters + steps, parameters - steps]))
        except np.linalg.LinAlgError:
            values = np.nan
        if not np.isfinite(values).all():
            return 1e10, np.zeros(len(parameters))
        return values[0], np.subtract(*np.split(values[1:], 2)) / 2e-6

    with np.errstate(all="ignore"):
        options = {"gtol": 1e-3, "maxiter": 100}
        ends = [optimize.minimize(with_gradient, case.start(), jac=True, options=options) for _ in range(restarts)]
    return min((end.fun for end in ends if not case.has_poles or np.abs(end.jac).max() < 0.01), default=np.inf)


def shortfall(name, seed, restarts):
    """How far formulapi's misfit lies above the restarts', NaN if it refuses; and its seconds of CPU."""
    case, began = MODELS[name](np.random.default_rng(seed)), time.process_time()
    with warnings.catch_warnings(action="ignore"):
        try:
            found = case.fitted()
        except fp.FormulapiError:
            found = np.nan
        seconds = time.process_time() - began
        return found - least_misfit(case, restarts), seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--restarts", type=int, default=20)
    options = parser.parse_args()
    print(f"{'model':28}{'missed':>8}{'refused':>8}{'median ms':>11}")
    for name in options.models:
        gaps, seconds = np.array([shortfall(name, seed, options.restarts) for seed in range(options.sets)]).T
        print(f"{name:28}{np.mean(gaps > TOLERANCE):8.1%}{np.isnan(gaps).mean():8.1%}{1e3 * np.median(seconds):11.1f}")
