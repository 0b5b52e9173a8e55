"""Advice on a name that neither `formulapi` nor `formulapi.r` has."""

from collections.abc import Collection

from .._support.errors import mistyped

# Other packages' models, in lower case. Some are a slip of the keys from a different model of ours.
_MODELS = {
    "gamm gamm4 glmgam": 'An additive model is gam("y ~ s(x)", data=), with s(g, bs = "re") for a random effect.',
    "pls mvr": "Partial least squares is plsr(formula, data=).",
    "cph phreg": 'A Cox model is coxph("Surv(time, status) ~ x", data).',
    "coxme frailty": "There are no frailty models. For robust errors, give coxph a cluster().",
    "tsls iv2sls iv_robust": 'Two-stage least squares is ivreg("y ~ x + e | x + z", data).',
    "felm panelols reghdfe": 'Fixed effects are absorbed by feols("y ~ x | firm + year", data), or by plm.',
    "gee geeglm": "There are no generalised estimating equations.",
    "nlme nlmer gnls nlrq": "The one nonlinear model is nls, with no random effects, correlations or quantiles.",
    "lmm": 'A linear mixed model is lmer("y ~ x + (1 | g)", data).',
    "glmm glmmtmb glmmpql": 'A generalised mixed model is glmer("y ~ x + (1 | g)", data, family=).',
    "lrm clm orderedmodel": 'A logistic regression is glm(formula, "binomial", data), or for ordered classes polr.',
    "lasso ridge elasticnet": "Ridge, lasso and elastic net are glmnet(formula, data, alpha=).",
    "garch garchfit": "A GARCH model is arima(y, order, garch=(1, 1)).",
}


def advice_on(name: str, package: str, own: Collection[str]) -> str:
    for names, advice in _MODELS.items():
        if name.lower() in names.split():
            return advice
    close = mistyped(name, [each for each in own if each.islower()]) or mistyped(name, own)
    return f"Did you mean `{close}`?" if close else f"dir({package}) lists what it has."
