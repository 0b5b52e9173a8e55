"""Times the survival models beside R, from the table to the printed result, in processor time.

Usage: OMP_NUM_THREADS=1 python benchmarks/survival/speed.py [--rows N ...] [--rust PYTHON] [PATTERN]

It needs `Rscript` on the PATH. `--rust` names a Python that has the Rust package `survival`, to time its coxph too.
"""

import argparse
import re
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

PREDICTORS = " + ".join(f"x{number}" for number in range(1, 13))
CASES = {
    "coxph": ("coxph", f"Surv(time, status) ~ {PREDICTORS}"),
    "coxph, heavy ties": ("coxph", f"Surv(month, status) ~ {PREDICTORS}"),
    "coxph, (start, stop]": ("coxph", f"Surv(entry, time, status) ~ {PREDICTORS}"),
    "coxph, strata and clusters": ("coxph", f"Surv(time, status) ~ {PREDICTORS} + strata(arm) + cluster(family)"),
    "clogit": ("clogit", f"status ~ {PREDICTORS} + strata(family)"),
    "survfit": ("survfit", "Surv(time, status) ~ arm"),
    "survfit, heavy ties": ("survfit", "Surv(month, status) ~ arm"),
    "survdiff": ("survdiff", "Surv(time, status) ~ arm"),
    "survreg": ("survreg", f"Surv(time, status) ~ {PREDICTORS}"),
}
IN_R = """library(survival); d <- read.csv("{path}")
run <- function() {{ sink(nullfile()); fit <- {function}({formula}, d); print({shown}); sink() }}
times <- c()
while (sum(times) < 1) times <- c(times, sum(system.time(for (i in 1:{repeats}) run())[1:2]))
cat(min(times) / {repeats})"""
IN_RUST = """import pandas, survival, time
d, times = pandas.read_csv("{path}"), []
for _ in range(2):
    start = time.process_time()
    for _ in range({repeats}): survival.coxph("{formula}", d)
    times.append(time.process_time() - start)
print(min(times) / {repeats})"""


def make_data(rows):
    random = np.random.default_rng(rows)
    x = np.hstack([random.normal(size=(rows, 8)), random.integers(0, 2, (rows, 4))])
    data = pd.DataFrame(x, columns=PREDICTORS.split(" + "))
    event, end = 30 * random.weibull(1.3, rows) * np.exp(-x @ np.linspace(-0.3, 0.3, 12)), random.uniform(1, 90, rows)
    data["time"], data["status"] = np.minimum(event, end) + 0.01, (event < end).astype(int)
    data["month"], data["entry"] = np.ceil(data["time"]), data["time"] * random.uniform(0, 0.8, rows)
    return data.assign(arm=random.integers(0, 3, rows), family=np.arange(rows) // 5)


def ours(namespace, function, formula, data, repeats):
    times = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.process_time()
        for _ in range(repeats):
            fit = getattr(namespace, function)(formula, data)
            str(fit if function == "survdiff" else fit.summary())
        times.append(time.process_time() - start)
    return min(times) / repeats


def seconds(*command):
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


if __name__ == "__main__":
    import formulapi
    import formulapi.r

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 300_000])
    parser.add_argument("--rust")
    options = parser.parse_args()
    warnings.simplefilter("ignore", formulapi.FormulapiWarning)
    print(
        "| Call | Rows | R, ms | R over `formulapi.r` | R over `formulapi` | Rust over `formulapi.r` |\n"
        + "|---" * 6
        + "|"
    )
    for rows in options.rows:
        data, repeats = make_data(rows), max(1, 3000 // rows)
        with tempfile.TemporaryDirectory() as folder:
            data.to_csv(path := Path(folder) / "data.csv", index=False)
            for name, (function, formula) in (case for case in CASES.items() if re.search(options.pattern, case[0])):
                shown = "fit" if function == "survdiff" else "summary(fit)"
                given = {"path": path.as_posix(), "function": function, "formula": formula, "repeats": repeats}
                in_r = seconds("Rscript", "-e", IN_R.format(**given, shown=shown))
                plain, default = (ours(each, function, formula, data, repeats) for each in (formulapi.r, formulapi))
                has_rust = options.rust and function == "coxph"
                rust = f"{seconds(options.rust, '-c', IN_RUST.format(**given)) / plain:.1f}" if has_rust else ""
                print(
                    f"| {name} | {rows:,} | {1000 * in_r:,.1f} | {in_r / plain:.1f} | {in_r / default:.1f} | {rust} |",
                    flush=True,
                )
