"""Times glm_nb, polr, multinom and rlm beside R, from the data frame to the printed summary.

Usage: python benchmarks/regressions.py   (`Rscript` must be on the PATH, with MASS and nnet)

Times are the least processor time of three runs, so other work on the machine hardly moves them.
"""

import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import formulapi as fp

RUNS = 3
SHAPES = ((50_000, "x1 + x2 + x3 + g"), (100_000, " + ".join(f"x{number}" for number in range(1, 11))))
MODELS = {
    "glm_nb": ("count", "MASS::glm.nb({}, d)"),
    "polr": ("grade", "MASS::polr({}, d, Hess = TRUE)"),
    "multinom": ("grade", "nnet::multinom({}, d, trace = FALSE)"),
    "rlm": ("y", "MASS::rlm({}, d)"),
}


def make_data(rows):
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(rows, 10)), columns=range(1, 11)).add_prefix("x")
    codes = random.integers(6, size=rows)
    mean = data @ random.normal(0, 0.2, 10) + codes / 10
    return data.assign(
        g=pd.Categorical.from_codes(codes, list("abcdef")),
        y=mean + random.standard_t(3, rows),
        count=random.negative_binomial(2, 2 / (2 + np.exp(1 + mean))),
        grade=pd.Categorical.from_codes(np.digitize(random.logistic(mean), [-1, 0, 1]), list("pqrs")),
    )


def r_seconds(call, path):
    job = f"system.time(capture.output(summary({call})))"
    code = f"d <- read.csv('{path.as_posix()}', stringsAsFactors = TRUE); cat(min(replicate({RUNS}, sum({job}[1:2]))))"
    return float(subprocess.run(["Rscript", "-e", code], stdout=subprocess.PIPE, check=True).stdout)


def own_seconds(name, formula, data):
    with threadpool_limits(1):
        job = timeit.Timer(lambda: str(getattr(fp, name)(formula, data).summary()), timer=time.process_time)
        return min(job.repeat(RUNS, 1))


def main():
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for rows, terms in SHAPES:
            data, path = make_data(rows), Path(folder) / "data.csv"
            data.to_csv(path, index=False)
            for name, (response, call) in MODELS.items():
                formula = f"{response} ~ {terms}"
                own, peer = own_seconds(name, formula, data), r_seconds(call.format(formula), path)
                found.append([name, f"{rows:,}", 1000 * own, 1000 * peer, peer / own])
    print(
        tabulate(found, ["Model", "Rows", "formulapi (ms)", "R (ms)", "Ratio"], "pipe", ["", "", ",.0f", ",.0f", ".1f"])
    )


if __name__ == "__main__":
    main()
