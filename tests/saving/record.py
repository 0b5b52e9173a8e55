"""Saves a fit of each kind that has no file yet in the present format, with its answers.

Run `python -m tests.saving.record`. A file that is committed is never written again: later releases must open it.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import formulapi as fp
from formulapi import r
from formulapi.saving.archive import VERSION
from tests.models.contract import example_data

HERE = Path(__file__).parent
NEW = pd.DataFrame({"x": [1.5, 3, 4.5], "z": [0, 1, -1], "w": 1, "g": list("abc"), "id": ["s0", "s3", "s7"], "t": 2})
ENV = {"f": np.cbrt}


def fits():
    random = np.random.default_rng(2)
    data = example_data(96).assign(z=random.normal(size=96), id=[f"s{i // 8}" for i in range(96)], t=[*range(8)] * 12)
    data["y"] += random.normal(size=12).repeat(8)
    data["spread"] = random.negative_binomial(3, 3 / (3 + data.y))
    data["event"], data.loc["r9", "z"] = random.random(96) < 0.7, np.nan
    months = pd.Series(data.y.to_numpy(), pd.date_range("2015-01-31", periods=96, freq="ME"))
    idioms = "cut(x, c(0, 2, 9)) + I(g %in% 'a' & !is.na(z)) + np.hypot(x, z) + pmin(-z, 1) + f(x) + ave(x, g)"
    return {
        "lm": fp.lm("log(y) ~ poly(x, 2) + ns(z, 2) + g * scale(x)", data, weights="w", subset="x > 1.2"),
        "lm_idioms": fp.lm(f"y ~ {idioms} + interaction(g, z > 0) + cbind(x, z)[, 2] + I(x + 1e9)", data, env=ENV),
        "lm_responses": fp.lm("cbind(y, count) ~ x + g", data),
        "manova": fp.manova("cbind(y, count) ~ x + g", data),
        "many": fp.lm("y ~ x", data, by="g"),
        "lm_list": r.lmList("y ~ x | g", data),
        "aov": fp.aov("y ~ C(g, sum) + x", data),
        "aov_strata": fp.aov("y ~ factor(t) + Error(id)", data),
        "glm": fp.glm("cbind(count, 40 - count) ~ x + g", "binomial", data),
        "glm_nb": fp.glm_nb("spread ~ x + offset(log(w))", data),
        "gls": fp.gls("y ~ x + z", data, fp.cor_ar1(form="~ 1 | id"), fp.var_power(form="~ x"), method="ML"),
        "hetlm": fp.hetlm("y ~ x + g", data, "~ x"),
        "lmer": fp.lmer("y ~ x + (x | id) + (1 | g)", data),
        "glmer": fp.glmer("spread ~ x + (1 | id)", data, "poisson"),
        "glmer_nb": fp.glmer_nb("spread ~ x + (1 | id)", data),
        "lme": fp.lme("y ~ x", data, "~ 1 | id", weights=fp.var_ident(form="~ 1 | g")),
        "nls": fp.nls("y ~ a[g] * x^b", data, {"a": [5, 5, 5], "b": 0.5}),
        "nls_self_starting": fp.nls("y ~ SSmicmen(x, top, half)", data),
        "nls_partly_linear": fp.nls("y ~ cbind(1, x^b)", data, {"b": 1}, algorithm="plinear"),
        "lm_narrow": fp.lm("y ~ bs(z, 4) + I(x > 2.1) + factor(t > 1)", data.astype({"x": "float32"})),
        "rlm": fp.rlm("y ~ x + g", data),
        "rq": fp.rq("y ~ x + z", 0.4, data),
        "rq_quantiles": fp.rq("y ~ x + z", [0.3, 0.6], data),
        "polr": fp.polr("cut(y, 3) ~ z + g", data),
        "multinom": fp.multinom("g ~ x + z", data),
        "zeroinfl": fp.zeroinfl("I(count * event) ~ x | z", data),
        "hurdle": fp.hurdle("I(spread * event) ~ x | z", data, dist="negbin"),
        "lda": fp.lda("g ~ x + z", data),
        "qda": fp.qda("g ~ x + z", data),
        "pcr": fp.pcr("y ~ x + z + g", data, ncomp=2, validation="CV"),
        "plsr": fp.plsr("y ~ x + z + g", data, ncomp=2),
        "glmnet": fp.glmnet("event ~ x + z", data, lambda_=0.01, family="binomial"),
        "glmnet_path": fp.glmnet("y ~ x + z", data, nlambda=4),
        "cv_glmnet": fp.cv_glmnet("y ~ x + z", data, nlambda=4),
        "tree": fp.tree("y ~ x + g", data, seed=1),
        "loess": fp.loess("y ~ x", data),
        "gam": fp.gam("y ~ s(x, z, k = 6) + s(x, by = g, k = 4, bs = 'cr') + s(id, bs = 're')", data=data),
        "smooth_spline": fp.smooth_spline(data.x, data.y, df=4),
        "coxph": fp.coxph("Surv(y, event) ~ x + z + strata(g) + cluster(id)", data),
        "clogit": fp.clogit("event ~ x + z + strata(id)", data),
        "survreg": fp.survreg("Surv(y, event) ~ x + g", data),
        "tobit": fp.tobit("pmax(y, 8) ~ x", data, left=8),
        "intreg": fp.intreg("cbind(lo, hi) ~ x + g", data),
        "ivreg": fp.ivreg("y ~ x + z | count + z", data),
        "feols": fp.feols("y ~ x + i(z > 0) | id + g", data, "iid"),
        "fepois": fp.fepois("count ~ x | g", data, cluster="~ id"),
        "plm": fp.plm("y ~ x + z", data, index=["id", "t"], model="random"),
        "arima": fp.arima(months, (1, 0, 1)),
        "garch": fp.arima(months, (1, 0, 0), garch=(1, 1)),
        "naive": fp.naive(months, 12, drift=True),
        "gbm": fp.gbm(months),
    }


def answers(fit):
    """What a fit prints and predicts. Only intervals from the model's own theory are promised to stay."""
    new = 3 if isinstance(fit, fp.SeriesFit) else NEW.x if isinstance(fit, fp.SplineFit) else NEW
    calls = {"predict": lambda: fit.predict(new), "tidy": lambda: fit.tidy(), "vcov": lambda: fit.vcov()}
    calls |= {kind: lambda kind=kind: fit.predict(new, kind, method="theory") for kind in ("confidence", "prediction")}
    found = {}
    for name, call in calls.items():
        try:
            table = pd.DataFrame(call())
        except (fp.FormulapiError, AttributeError):
            continue
        numbers = table.select_dtypes("number")
        others = table.drop(columns=numbers.columns).to_numpy().ravel()
        found[name] = {
            "labels": [*map(str, table.index), *("nan" if pd.isna(x) else str(x) for x in others)],
            "numbers": [None if np.isnan(x) else x for x in numbers.to_numpy(float).ravel().tolist()],
        }
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", fp.FormulapiWarning)
    fp.set_seed(1)
    (folder := HERE / f"format_{VERSION}").mkdir(exist_ok=True)
    for name, fit in fits().items():
        if not (path := folder / f"{name}.fit").exists():
            fit.save(path, rows=True)
            printed = {"printed": str(fit), "summary": str(fit.summary()) if hasattr(fit, "summary") else None}
            path.with_suffix(".json").write_text(json.dumps(printed | {"answers": answers(fit)}) + "\n", "utf-8")
