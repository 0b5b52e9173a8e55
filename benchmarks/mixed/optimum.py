"""Compares the criterion with lme4's on random designs: small, unbalanced and nearly singular ones among them.

Usage: python benchmarks/mixed/optimum.py [COUNT [FIRST_SEED]]
"""

import sys

import numpy as np
import pandas as pd
from peer import lme4, ours
from scipy import special

import formulapi as fp

PARTS = (
    "(1 | g)",
    "(x | g)",
    "(x || g)",
    "(x + z | g)",
    "(0 + f | g)",
    "(1 | g / c)",
    "(1 | g) + (1 | h)",
    "(x | g) + (1 | h)",
    "(x | g) + (z | h)",
)
SAME = 1e-5  # a difference in the criterion that is no difference


def design(seed):
    random = np.random.default_rng(seed)
    groups, others = random.choice([3, 5, 8, 15, 40]), random.choice([3, 6, 12])
    rows = max(groups * random.choice([4, 6, 12]), 30)
    g = random.choice(groups, rows, p=random.dirichlet(np.full(groups, random.choice([0.7, 20]))))
    h, c, (x, z) = random.integers(others, size=rows), random.integers(2, size=rows), random.normal(size=(2, rows))
    sizes, shared = random.choice([0, 0.1, 0.5, 1, 4], 5), random.normal(size=groups)
    slopes = shared if random.random() < 0.3 else random.normal(size=groups)
    effects = [shared[g], slopes[g] * x, random.normal(size=others)[h], random.normal(size=others)[h] * z]
    eta = 0.5 * x + sizes @ np.array([*effects, random.normal(size=(groups, 2))[g, c]])
    kind = random.choice(["REML", "ML", "binomial", "poisson"], p=[0.45, 0.3, 0.125, 0.125])
    if kind in ("REML", "ML"):
        y = eta + random.normal(size=rows)
    else:
        y = random.binomial(1, special.expit(eta / 2)) if kind == "binomial" else random.poisson(np.exp(1 + eta / 5))
    x = (x + random.choice([0, 0, 5])) * random.choice([1, 1, 0.01, 100])
    data = pd.DataFrame({"y": y, "x": x, "z": z, "g": g, "h": h, "c": c, "f": random.choice(list("ab"), rows)})
    return f"y ~ x + f + {random.choice(PARTS)}", data, str(kind)


def criterion(job):
    try:
        return -2 * ours(*job).loglik
    except fp.FormulapiError:
        return np.nan


def main(count=400, first=0):
    seeds = np.arange(int(first), int(first) + int(count))
    jobs = list(map(design, seeds))
    own, theirs = np.array(list(map(criterion, jobs))), lme4(jobs)[:, 0]
    gain = theirs - own
    print(f"{np.isfinite(gain).sum()} designs fitted by both: the same in {(np.abs(gain) <= SAME).sum()},")
    print(f"better in {(gain > SAME).sum()} (by over 0.01 in {(gain > 0.01).sum()}), worse in {(gain < -SAME).sum()}.")
    print(f"Only lme4 failed on {(np.isnan(theirs) & ~np.isnan(own)).sum()}.")
    for place in np.flatnonzero((gain < -SAME) | (np.isnan(own) & ~np.isnan(theirs))):
        print(f"Seed {seeds[place]}, {jobs[place][2]}, {jobs[place][0]}: {own[place]:.6f} against {theirs[place]:.6f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
