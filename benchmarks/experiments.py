"""Times best subsets, error strata and the bootstrap beside R, on the same data. It needs R's leaps and boot.

Usage: OMP_NUM_THREADS=1 python benchmarks/experiments.py

Times are those of the processor.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

import formulapi as fp

R_TIMER = """
library(leaps); library(boot); d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
runs <- 0; start <- sum(proc.time()[1:2])
while ((spent <- sum(proc.time()[1:2]) - start) < 0.5) {{ capture.output(print({})); runs <- runs + 1 }}
cat(spent / runs)
"""


def predictors(count, correlation, active, rows=500):
    random = np.random.default_rng(0)
    lags = np.abs(np.subtract.outer(range(count), range(count)))
    x = random.multivariate_normal(np.zeros(count), correlation**lags, rows)
    slopes = random.permutation(np.arange(count) < active) * random.normal(0, 0.3, count)
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ slopes + random.normal(size=rows))


def subsets(count, correlation, active, most):
    return (
        predictors(count, correlation, active),
        lambda d: fp.regsubsets("y ~ .", d, nvmax=most).summary(),
        f"summary(regsubsets(y ~ ., d, nvmax = {most}, really.big = TRUE))",
    )


def strata(subjects):
    table = fp.expand_grid(time=list("abcdef"), id=[f"s{number}" for number in range(subjects)])
    table = table.assign(group=np.tile(np.repeat(["u", "v"], 6), subjects // 2))
    formula = "y ~ group * time + Error(id / time)"
    noise = np.random.default_rng(0).normal(size=len(table))
    return table.assign(y=noise), lambda d: fp.aov(formula, d).summary(), f"summary(aov({formula}, d))"


WORKLOADS = {
    "regsubsets, 19 columns": lambda: subsets(19, 0.5, 5, 19),
    "regsubsets, 36 correlated columns": lambda: subsets(36, 0.8, 36, 36),
    "regsubsets, 36 columns of noise": lambda: subsets(36, 0.0, 0, 36),
    "regsubsets, 8 of 50 columns of noise": lambda: subsets(50, 0.3, 0, 8),
    "aov, 12 subjects at 6 times": lambda: strata(12),
    "aov, 300 subjects at 6 times": lambda: strata(300),
    "boot and boot_ci of a mean, 200 rows, R = 9999": lambda: (
        predictors(1, 0.0, 0, 200),
        lambda d: fp.boot_ci(fp.boot(d.y.to_numpy(), lambda x, i: x[i - 1].mean(), 9999)),
        "boot.ci(boot(d$y, function(x, i) mean(x[i]), 9999))",
    ),
    "boot of lm, 50 rows, R = 500": lambda: (
        predictors(2, 0.0, 2, 50),
        lambda d: fp.boot(d, lambda d, i: fp.lm("y ~ x0 + x1", d.iloc[i - 1]).coef, 500),
        "boot(d, function(d, i) coef(lm(y ~ x0 + x1, d[i, ])), 500)",
    ),
}


def compare(table, job, r_code):
    str(job(table))  # the first run also imports
    runs, start = 0, time.process_time()
    while (spent := time.process_time() - start) < 0.5:
        str(job(table))
        runs += 1
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "table.csv", index=False)
        command = ["Rscript", "-e", R_TIMER.format(r_code), path]
        theirs = float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    return 1000 * spent / runs, 1000 * theirs, theirs * runs / spent


if __name__ == "__main__":
    rows = [[name, *compare(*workload())] for name, workload in WORKLOADS.items()]
    print(
        tabulate(rows, ["Workload", "formulapi (ms)", "R (ms)", "Ratio"], "pipe", floatfmt=["", ",.0f", ",.0f", ".1f"])
    )
