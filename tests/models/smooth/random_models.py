"""Seeded random additive models, and the recording of mgcv's answers to them.

`python tests/models/smooth/random_models.py 0 100 > tests/models/smooth/random_models.json` needs Rscript and mgcv.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

FAMILIES = ["gaussian"] * 6 + [
    *("poisson", "poisson", "binomial", "binomial", 'binomial(link = "probit")', 'binomial(link = "cloglog")'),
    *('Gamma(link = "log")', "Gamma", "quasipoisson", "nb", 'gaussian(link = "log")', 'poisson(link = "sqrt")'),
    'inverse.gaussian(link = "log")',
]
CURVES = ["s({})", "s({})", "s({}, k = 6)", 's({}, bs = "cr")', 's({}, bs = "cc", k = 8)', 's({}, bs = "ps", k = 9)']
CURVES += ['s({}, bs = "ts")', "s({}, k = 4, fx = TRUE)", "s({}, m = 3, k = 8)", "s({}, by = w, k = 6)", "{}"]
PAIRS = ["s(u, v, k = 15)", "te(u, v, k = 4)", 'te(u, v, bs = c("ps", "tp"), k = 5)', "g + s(u, by = g, k = 6)", "g"]
PAIRS += ["s(u, k = 6) + s(v, k = 6) + ti(u, v, k = 4)", 's(id, bs = "re")', 's(id, bs = "re") + s(id, u, bs = "re")']
R_CODE = """
suppressMessages(library(mgcv))
tight <- gam.control(epsilon = 1e-12, mgcv.tol = 1e-13, newton = list(conv.tol = 1e-10))
answer <- function(model) tryCatch(suppressWarnings({
  d <- as.data.frame(lapply(model$data, unlist), stringsAsFactors = TRUE)
  m <- gam(as.formula(model$formula), eval(str2lang(model$family)), d, weights = if (model$weighted) w,
           method = model$method, select = model$select, control = tight)
  s <- summary(m)
  list(score = m$gcv.ubre[[1]], deviance = deviance(m), scale = m$sig2, aic = AIC(m), r_sq = s$r.sq,
       s_table = s$s.table, se = I(as.vector(predict(m, d[1:3, ], se.fit = TRUE)$se.fit)))
}), error = function(e) NA)
models <- jsonlite::read_json(commandArgs(TRUE))
cat(jsonlite::toJSON(lapply(models, answer), auto_unbox = TRUE, digits = I(9), na = "null"))
"""


def random_model(seed):
    """The formula, the data and the arguments."""
    random = np.random.RandomState(seed)  # whose stream never changes

    def pick(choices):
        return choices[random.randint(len(choices))]

    family, rows = pick(FAMILIES), pick([80, 150, 300])
    rows *= 1 + family.startswith("binomial")
    a, b, u, v = random.rand(4, rows)
    g, member = random.randint(3, size=rows), random.randint(12, size=rows)
    a = pick([a, a**3, np.round(a * 30) / 30])
    shapes = [np.sin(pick([2, 5, 12]) * a), np.abs(b - 0.4) * 2, u * v * 2, g / 2, random.normal(0, 0.6, 12)[member]]
    eta = sum(pick([0, 0.3, 1]) * (shape - shape.mean()) for shape in shapes)
    mean = np.exp(1.5 + eta / 2)
    draws = {
        "gaussian": lambda: mean + random.normal(0, pick([0.2, 0.6]), rows),
        "poisson": lambda: random.poisson(mean),
        "binomial": lambda: (random.rand(rows) < 1 / (1 + np.exp(-eta))) * 1,
        "Gamma": lambda: random.gamma(8, mean / 8),
        "inverse.gaussian": lambda: random.wald(mean, 40),
    }
    y = draws.get(family.split("(")[0], lambda: random.negative_binomial(3, 3 / (3 + mean)))()
    columns = {"y": y, "a": a * pick([1, 1000]), "b": b, "u": u, "v": v, "w": random.randint(1, 4, rows)}
    data = pd.DataFrame(columns | {"g": [f"g{each}" for each in g], "id": [f"i{each}" for each in member]}).round(8)
    terms = [
        pick(CURVES[:-1]).format("a"),
        *[pick(CURVES).format("b")] * pick([0, 1, 1]),
        *[pick(PAIRS)] * pick([0, 1]),
    ]
    if terms[1:] and "by = w" in terms[0]:
        terms[1] = terms[1].replace(", by = w", "")
    options = {"family": family, "method": pick(["GCV.Cp", "REML", "REML", "ML"]), "select": bool(random.rand() < 0.15)}
    return {"formula": "y ~ " + " + ".join(terms), "data": data, "weighted": bool(random.rand() < 0.2), **options}


def mgcv_answers(seeds):
    models = [model | {"data": model["data"].to_dict("list")} for model in map(random_model, seeds)]
    with tempfile.TemporaryDirectory() as folder:
        (code := Path(folder, "fit.R")).write_text(R_CODE)
        (given := Path(folder, "models.json")).write_text(json.dumps(models))
        printed = subprocess.run(["Rscript", code, given], capture_output=True, text=True, check=True).stdout
    return dict(zip(seeds, json.loads(printed), strict=True))


if __name__ == "__main__":
    answers = mgcv_answers(range(int(sys.argv[1]), int(sys.argv[2])))
    print("{\n" + ",\n".join(f'"{seed}": {json.dumps(answer)}' for seed, answer in answers.items()) + "\n}")
