"""Measures the coverage of 95% limits with few groups: `confint`'s by default and by lme4's profile, and `emmeans`'s.

Usage: python benchmarks/mixed/few_groups.py [WORDS]   (only the rows whose name holds the words)
"""

import sys
import warnings

import numpy as np
import pandas as pd
from tabulate import tabulate

import formulapi as fp

SIZE, EFFECT, DEVIATION = 6, 0.3, 0.7
# Whether the response is a count, the groups, the predictors that vary between them, and the trials.
DESIGNS = {
    "6 groups, 1 predictor": (False, 6, 1, 300),
    "12 groups, 1 predictor": (False, 12, 1, 300),
    "12 groups, 3 predictors": (False, 12, 3, 300),
    "40 groups, 1 predictor": (False, 40, 1, 2000),
    "Poisson, 8 groups, 2 predictors": (True, 8, 2, 150),
}


def trial(is_count, groups, predictors, random):
    """Whether each method covers an effect between the groups, then their standard deviation, then a mean."""
    g = np.repeat(np.arange(groups), SIZE)
    between = {f"u{number}": random.normal(size=groups)[g] for number in range(predictors)}
    data = pd.DataFrame({"g": g, "x": random.normal(size=len(g)), **between})
    eta = 1 + EFFECT * (data.x + data.u0) + random.normal(0, DEVIATION, groups)[g]
    data["y"] = random.poisson(np.exp(eta)) if is_count else random.normal(eta)
    formula = f"y ~ x + {' + '.join(between)} + (1 | g)"
    fit = fp.glmer(formula, data, "poisson") if is_count else fp.lmer(formula, data)
    mean = fp.emmeans(fit, "x", at=dict.fromkeys(["x", *between], 0)).to_frame().iloc[0]
    covered = [
        low <= truth <= high
        for name, truth in (("u0", EFFECT), (".sig01", DEVIATION))
        for method in (None, "profile")
        for low, high in fit.confint(name, method=method).to_numpy()
    ]
    return [*covered, mean.iloc[-2] <= 1 <= mean.iloc[-1]]


def main(words=""):
    warnings.simplefilter("ignore", fp.FormulapiWarning)
    table = []
    for name in (name for name in DESIGNS if words in name):
        *design, trials = DESIGNS[name]
        found = [trial(*design, np.random.default_rng(seed)) for seed in range(trials)]
        table.append([name, trials, *(f"{100 * share:.1f}" for share in np.mean(found, axis=0))])
    headers = ["Design", "Trials", "Effect", "Effect, profile", "Deviation", "Deviation, profile", "Mean"]
    print(tabulate(table, headers, "pipe", disable_numparse=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
