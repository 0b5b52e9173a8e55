"""Compares each fit's criterion with the least that SciPy's BFGS finds from many random starts.

Usage: python benchmarks/mixed/restarts.py [COUNT [FIRST_SEED [STARTS]]]   (the designs are those of optimum.py)
"""

import sys

import numpy as np
from optimum import SAME, design
from peer import ours
from scipy.optimize import minimize

import formulapi as fp
from formulapi.models.mixed.solver.accuracy import misjudged_factor


def shortfall(job, starts):
    model, random = ours(*job)._model, np.random.default_rng(0)
    problem, own, least = model.by_row, model.random.roots.count, model.optimum.value
    for _ in range(starts):
        start = model.optimum.parameters.copy()
        start[:own] = random.normal(size=own) * np.exp(random.normal(-0.5, 1.2, own))
        deviance = problem.deviance if model.has_residual_variance else problem.searched()
        with np.errstate(all="ignore"):
            found = minimize(deviance, start, jac=True, options={"gtol": 1e-2, "maxiter": 60})
        if found.fun < least and (model.has_residual_variance or misjudged_factor(problem, found.x) is None):
            least = found.fun
    return model.optimum.value - least


def main(count=400, first=0, starts=12):
    gaps = []
    for seed in range(int(first), int(first) + int(count)):
        formula, _, kind = job = design(seed)
        try:
            gaps.append(shortfall(job, int(starts)))
        except fp.FormulapiError as error:
            print(f"Seed {seed}, {kind}, {formula}: {error}", flush=True)
        else:
            if gaps[-1] > SAME:
                print(f"Seed {seed}, {kind}, {formula}: short by {gaps[-1]:.4f}", flush=True)
    print(f"{len(gaps)} designs fitted: a restart did better in {np.sum(np.array(gaps) > SAME)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
