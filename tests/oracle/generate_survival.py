"""Writes an R script of random survival data, with random curves, tests and models of it, for record.R.

Usage: python tests/oracle/generate_survival.py SEED COUNT > tests/oracle/scripts/NAME.R
A few cases of a long script will meet the differences from R that docs/from-r/differences.md lists.
"""

import json
import random
import sys

SET_UP = r"""library(survival)
python("body = lambda x: '\\n'.join(s for s in str(x).replace(str(x.call), '').splitlines() if not s.startswith(('Call', 'Number of Newton')) and s.strip())")
r_only(body <- function(x, ...) {
  x$call <- quote(f()); if (inherits(x, "clogit")) x$userCall <- quote(f())
  writeLines(grep("^(Call|f[(][)]|Number of Newton| *$)", capture.output(print(x, ...)), value = TRUE, invert = TRUE))
})
r_only(flat <- function(...) unlist(lapply(list(...), function(x) c(t(x))), use.names = FALSE))
python("flat = lambda *parts: np.concatenate([np.ravel(each) for each in parts])")
tolerance(2e-5)  # R stops its iterations at about that"""  # noqa: E501
DATA = """given({name}, local({{
  set.seed({seed}); n <- {rows}
  d <- data.frame(x = rnorm(n, 50, 8), z = rexp(n), b = rbinom(n, 1, 0.5), g = sample(c("ant", "Bee", "crow"), n, TRUE),
    s = sample(c(2, 10), n, TRUE), h = factor(sample(c("up", "down"), n, TRUE), c("up", "down")), w = runif(n, 0.4, 2),
    k = sample(c(1, 2, 3), n, TRUE), family = sample(n %/% 3, n, TRUE), o = runif(n), m = sample(2, n, TRUE))
  t <- rweibull(n, 1.3, 20 * exp((50 - d$x) / 25 - d$b / 3)); end <- runif(n, 5, {reach})
  d$time <- ceiling(pmin(t, end) / {grain}) * {grain}; d$dead <- as.integer(t < end); d$coded <- d$dead + 1
  d$entry <- ifelse(runif(n) < 0.5, 0, floor(runif(n) * d$time / {grain}) * {grain})
  d$lo <- ifelse(runif(n) < 0.1 & d$dead, NA, d$time); d$hi <- ifelse(d$dead, d$time * sample(c(1, 1.5), n, TRUE), NA)
  d$z[3] <- NA; d$time[5] <- NA; rownames(d) <- paste0("r", 1:n)
  d
}}))"""
RIGHT = ["Surv(time, dead)", "Surv(time, coded)", "Surv(time / 7, coded == 2)"]
COUNTING = "Surv(entry, time, dead)"
TERMS = ["x", "z", "b", "g", "log(x)", "poly(x, 2)", "b * z", "g * x", "factor(k)", "I(x > 50)"]


def call(function, formula, data, **options):
    """The call in R and in Python. An option that starts with ~ is code on the data."""
    given = {name: value for name, value in options.items() if value is not None}
    in_r = "".join(f", {name.replace('_', '.')} = {r_value(value)}" for name, value in given.items())
    in_python = "".join(
        f", {name}={value.strip('~') if isinstance(value, str) else value!r}" for name, value in given.items()
    )
    return [
        f"r_only(fit <- {function}({formula}, data = {data}{in_r}))",
        f"python({json.dumps(f'fit = {function}({formula!r}, data={data}{in_python})')})",
    ]


def r_value(value):
    return value[1:] if str(value).startswith("~") else str(value).upper() if value is True else json.dumps(value)


def same(python, r=None):
    r = r or python.replace("fit.", "fit$").replace("_", ".").replace("True", "TRUE").replace("False", "FALSE")
    return f"python({json.dumps(f'flat({python})')}, flat({r}))"


def prints(python, r=None):
    return f"printed({json.dumps(f'body({python})')}, body({r or python}))"


def sometimes(share, *choices):
    return random.choice(choices) if random.random() < share else None


def predictors():
    return " + ".join(random.choice([[a, b] for a in TERMS for b in TERMS if "x" not in a or "x" not in b]))


def curves(data):
    response = random.choice([*RIGHT, COUNTING])
    groups = random.choice(["1", "b", "g", "b + h", "strata(s)", "s + I(x > 50)", "strata(h) + b"])
    options = {
        "weights": sometimes(0.4, "~w", "~k"),
        "cluster": sometimes(0.2, "~family"),
        "conf_type": sometimes(0.6, "plain", "log-log", "logit", "arcsin"),
        "conf_int": sometimes(0.3, 0.9),
    }
    if not options["weights"] and not options["cluster"]:
        options |= {"conf_lower": sometimes(0.3, "peto", "modified"), "start_time": sometimes(0.2, 2)}
        options |= {"stype": sometimes(0.3, 2), "ctype": sometimes(0.3, 2)}
    return [
        *call("survfit", f"{response} ~ {groups}", data, **options),
        prints("fit"),
        prints("summary(fit, times=[2.5, 3, 12])", "summary(fit, times = c(2.5, 3, 12))"),
        same("fit.time, fit.n_risk, fit.n_event, fit.n_censor"),
        same("fit.surv, fit.cumhaz, fit.std_chaz"),
        same("fit.lower[fit.surv < 1], fit.upper[fit.surv < 1]"),
        same("summary(fit).table", "summary(fit)$table"),
        same("*quantile(fit)", "do.call(flat, quantile(fit))"),
    ]


def log_rank(data):
    groups = random.choice(["b", "g", "b + h"]) + (sometimes(0.5, " + strata(s)", " + strata(s, k)") or "")
    rho = sometimes(0.5, 1, 0.5)
    return [
        *call("survdiff", f"{random.choice(RIGHT)} ~ {groups}", data, rho=rho),
        prints("fit"),
        same("fit.chisq, fit.exp, fit.var"),
    ]


def cox(data):
    response, ties = random.choice([*RIGHT, COUNTING, COUNTING]), random.choice(["efron", "efron", "breslow", "exact"])
    strata, offset = sometimes(0.4, " + strata(s)", " + strata(h)", " + strata(h, m)"), sometimes(0.2, " + offset(o)")
    if ties == "exact":
        formula = f"{random.choice(RIGHT)} ~ {predictors()}{strata or ''}"
        return [
            *call("coxph", formula, f"{data}", ties=ties, subset="~!is.na(z)"),
            prints("summary(fit)"),
            same("coef(fit), vcov(fit)"),
        ]
    options = {"weights": sometimes(0.4, "~w", "~k"), "cluster": sometimes(0.25, "~family"), "subset": "~!is.na(z)"}
    offset = None if options["cluster"] or options["weights"] == "~w" else offset
    kinds = ["martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial"]
    transform, rows = random.choice(["km", "rank", "identity", "log"]), f"{data}.iloc[5:8]"
    lines = call("coxph", f"{response} ~ {predictors()}{strata or ''}{offset or ''}", data, ties=ties, **options)
    lines += [prints("fit"), prints("summary(fit)"), same("coef(fit), vcov(fit), BIC(fit), fit.means")]
    lines += [same(f"residuals(fit, '{kind}')") for kind in random.sample(kinds, 2)]
    lines += [
        f"printed(\"cox_zph(fit, '{transform}')\", print(cox.zph(fit, '{transform}')))",
        same(
            "np.sort(cox_zph(fit).y, 0)[:5], cox_zph(fit).var",
            "head(apply(cox.zph(fit)$y, 2, sort), 5), cox.zph(fit)$var",
        ),
        same("fit.linear_predictors[:5], predict(fit)[:5]", "fit$linear.predictors[1:5], predict(fit)[1:5]"),
        same("concordance(fit).count, concordance(fit).var", "concordance(fit)$count, concordance(fit)$var"),
        same("basehaz(fit, centered=False).hazard", "basehaz(fit, centered = FALSE)$hazard"),
        f"python('curve = survfit(fit, {rows})')",
        f"r_only(curve <- survfit(fit, {data}[6:8, ]))",
        prints("curve"),
        same("curve.surv[::5], curve.lower[::5]", "every(curve$surv), every(curve$lower)"),
    ]
    for kind in ("lp", "expected", "survival") * (not offset):
        in_r = f"do.call(cbind, predict(fit, {data}[6:8, ], '{kind}', se.fit = TRUE))"
        lines.append(same(f"predict(fit, {rows}, type='{kind}', se_fit=True)", in_r))
    if not (options["cluster"] or options["weights"] or strata or offset):
        lines.append("printed('anova(fit)', print(anova(fit)))")
    return lines


def parametric(data):
    response = random.choice([*RIGHT, 'Surv(lo, hi, type = "interval2")', 'Surv(time, dead, type = "left")'])
    dist = random.choice(["weibull", "weibull", "exponential", "lognormal", "loglogistic", "gaussian", "logistic"])
    strata, has_brackets = sometimes(0.25 * (dist != "exponential"), " + strata(s)", " + strata(h)"), "lo" in response
    options = {"weights": sometimes(0.3, "~k"), "cluster": sometimes(0.25 * (not has_brackets), "~family")}
    lines = call("survreg", f"{response} ~ {predictors()}{strata or ''}", data, dist=dist, **options)
    lines += [prints("fit"), prints("summary(fit)"), same("coef(fit), vcov(fit), AIC(fit)")]
    kinds = ["working", "response", "deviance", "dfbeta", "dfbetas", "ldcase", "ldresp", "ldshape", "matrix"]
    kinds = kinds if not has_brackets else ["working"] * 2 if dist in ("weibull", "exponential") else kinds[:3]
    lines += [same(f"residuals(fit, '{kind}')") for kind in random.sample(kinds, 2)]
    for kind, share in (("response", ""), ("lp", ""), ("quantile", ", p=0.3"), ("uquantile", ", p=0.8")):
        in_r = f"do.call(cbind, predict(fit, {data}[6:8, ], '{kind}', se.fit = TRUE{share}))"
        lines.append(same(f"predict(fit, {data}.iloc[5:8], type='{kind}', se_fit=True{share})", in_r))
    return lines


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:])
    random.seed(seed)
    print(f"# Written by generate_survival.py {seed} {count}\n{SET_UP}")
    print("r_only(every <- function(x) as.matrix(x)[seq(1, NROW(x), 5), ])")
    for number in range(count):
        name = f"survival_{seed}_{number // 4}"
        if not number % 4:
            shape = {
                "rows": random.choice([70, 110]),
                "reach": random.choice([25, 90]),
                "grain": random.choice([2**-10, 0.5, 4]),
            }
            print(DATA.format(name=name, seed=seed * 1000 + number, **shape))
        print("\n".join(line for case in (curves, log_rank, cox, parametric) for line in case(name)))
