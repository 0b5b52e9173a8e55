"""Times 500 fits of 100 rows beside R's lapply, in processor time, from the data to the coefficient tables.

Usage: OMP_NUM_THREADS=1 python benchmarks/many.py   (needs `Rscript` on the PATH)
"""

import subprocess
import tempfile
import time
import timeit

import numpy as np
import pandas as pd
from tabulate import tabulate

import formulapi as fp

GROUPS, ROWS = 500, 100
MODELS = [(f"y ~ {terms}", None) for terms in ("x + z", "x + f", "poly(x, 2)", "ns(x, 3)", "bs(x, 5)", "scale(x)")]
MODELS += [("event ~ x + z", "binomial")]


def make_data():
    random, count = np.random.default_rng(11), GROUPS * ROWS
    data = pd.DataFrame(random.normal(size=(count, 3)), columns=list("xyz"))
    groups, levels = random.permutation(count) % GROUPS, random.choice(list("abc"), count)
    return data.assign(g=groups, f=levels, event=(random.logistic(data.x) > 0).astype(int))


def jobs(data):
    """Each job's name, function and R code."""
    for formula, family in MODELS:
        function, options = (fp.glm, {"family": family}) if family else (fp.lm, {})
        call = f"glm({formula}, {family}, s)" if family else f"lm({formula}, s)"
        yield (
            f"{call} by group",
            lambda f=function, x=formula, o=options: f(x, data=data, by="g", **o).tidy(),
            f"lapply(split(d, d$g), function(s) coef(summary({call})))",
        )
        if "z" in formula:
            responses = (fit := function(formula, data=data[:ROWS], **options)).simulate(GROUPS, seed=1)
            response = formula.split()[0]
            yield (
                f"{call} refitted",
                lambda fit=fit, responses=responses: fit.refit(responses).tidy(),
                f"{{s <- d[1:{ROWS}, ]; lapply(simulate({call}, {GROUPS}), "
                f"function(new) {{s${response} <- new; coef(summary({call}))}})}}",
            )


if __name__ == "__main__":
    data = make_data()
    names, functions, codes = zip(*jobs(data), strict=True)
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        data.to_csv(file.name, index=False)
        timed = "".join(f'cat(sum(system.time({code})[1:2]), "\\n")\n' for code in codes)
        script = f'library(splines)\nd <- read.csv("{file.name}", stringsAsFactors = TRUE)\n{timed}'
        theirs = subprocess.run(["Rscript", "-"], input=script, text=True, capture_output=True, check=True).stdout
    ours = [np.median(timeit.repeat(each, timer=time.process_time, number=1, repeat=3)) for each in functions]
    rows = [
        (name, 1000 * a, 1000 * b, b / a) for name, a, b in zip(names, ours, map(float, theirs.split()), strict=True)
    ]
    print(tabulate(rows, ["Job", "formulapi (ms)", "R (ms)", "Ratio"], "pipe", floatfmt=".1f"))
