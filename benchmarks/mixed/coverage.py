"""Measures the coverage of mixed models' 95% intervals by seeded simulation, and prints a Markdown table.

Usage: python benchmarks/mixed/coverage.py [WORDS [TRIALS]]   (only the rows whose name holds the words)
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import special, stats
from tabulate import tabulate

import formulapi as fp

NEW_GROUPS = 40
# Groups, rows in each, and the standard deviations of the intercepts, the slopes and a crossed factor's intercepts.
DESIGNS = {
    "intercepts, sd 0.33": ("normal", 12, 6, 0.33, 0, 0),
    "intercepts, sd 0.6": ("normal", 12, 6, 0.6, 0, 0),
    "intercepts, sd 2": ("normal", 12, 6, 2, 0, 0),
    "slopes, sd 1 and 0.5": ("normal", 12, 6, 1, 0.5, 0),
    "crossed with 6, sd 1 and 0.7": ("normal", 12, 6, 1, 0, 0.7),
    "slopes, 40 groups of 10": ("normal", 40, 10, 1, 0.5, 0),
    "Poisson, sd 0.5": ("poisson", 12, 6, 0.5, 0, 0),
    "binomial of 5, sd 1": ("binomial", 12, 6, 1, 0, 0),
}
TRIES = 5  # of a binomial row


def trial(family, groups, size, intercept, slope, crossed, random):
    """The coverage of the slope, then of the means and of new observations in fitted groups and new ones."""
    effects, others = random.normal(size=(groups + NEW_GROUPS, 2)) * [intercept, slope], random.normal(0, crossed, size)

    def rows(g, h):
        x, z = random.normal(size=(2, len(g)))
        population = 0.5 + 0.5 * x - 0.3 * z
        eta = population + effects[g, 0] + effects[g, 1] * x + others[h]
        laws = {"normal": (stats.norm, eta), "poisson": (stats.poisson, np.exp(eta))}
        law, *shapes = laws.get(family, (stats.binom, TRIES, special.expit(eta)))
        table = pd.DataFrame({"g": g, "h": h, "x": x, "z": z, "n": TRIES, "y": law.rvs(*shapes, random_state=random)})
        return table, population, eta, lambda values: law.cdf(values, *shapes)

    data = rows(*np.divmod(np.arange(groups * size), size))[0]
    right = f"x + z + ({'x' if slope else 1} | g)" + " + (1 | h)" * bool(crossed)
    response, unit = ("cbind(y, n - y)", TRIES) if family == "binomial" else ("y", 1)
    fit = fp.lmer(f"y ~ {right}", data) if family == "normal" else fp.glmer(f"{response} ~ {right}", data, family)
    new, population, eta, cdf = rows(np.arange(len(effects)), random.integers(size, size=len(effects)))
    _, low, high = fit.predict(new, "confidence", allow_new_levels=True).to_numpy().T
    means = (low <= eta) & (eta <= high)
    _, low, high = fit.predict(new, "prediction", allow_new_levels=True).to_numpy().T * unit
    observations = cdf(high + 1e-9) - cdf(low - 1e-9)
    _, low, high = fit.predict(new, "confidence", re_form="~0").to_numpy().T
    slope_low, slope_high = fit.confint("x", method="wald").iloc[0]
    parts = means[:groups], means[groups:], observations[:groups], observations[groups:]
    return slope_low <= 0.5 <= slope_high, np.mean((low <= population) & (population <= high)), *map(np.mean, parts)


def main(words="", trials=400):
    warnings.simplefilter("ignore", fp.FormulapiWarning)
    table = []
    for name in (name for name in DESIGNS if words in name):
        found = [trial(*DESIGNS[name], np.random.default_rng(seed)) for seed in range(int(trials))]
        table.append([name, trials, *(f"{100 * share:.1f}" for share in np.mean(found, axis=0))])
    headers = [
        "Design",
        "Trials",
        "Slope",
        "Population",
        "Fitted group",
        "New group",
        "Row, fitted group",
        "Row, new group",
    ]
    print(tabulate(table, headers, "pipe", disable_numparse=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
