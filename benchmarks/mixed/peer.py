"""Runs the same jobs here and in lme4. A job is a formula, a table, and "REML", "ML" or a family."""

import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import formulapi as fp


def ours(formula, data, kind):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fp.FormulapiWarning)
        return fp.lmer(formula, data, kind == "REML") if kind in ("REML", "ML") else fp.glmer(formula, data, kind, 1)


def lme4(jobs, seconds=0):
    """For each job, minus twice the log-likelihood and the least CPU time. `Rscript` must be on the path."""
    with tempfile.TemporaryDirectory() as folder:
        for number, (_, data, _) in enumerate(jobs):
            data.to_csv(f"{folder}/{number}.csv", index=False)
        pd.DataFrame([(formula, kind) for formula, _, kind in jobs], columns=["formula", "kind"]).to_csv(
            f"{folder}/jobs.csv"
        )
        command = ["Rscript", Path(__file__).with_suffix(".R"), folder, str(seconds)]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return np.loadtxt(printed.splitlines(), ndmin=2)
