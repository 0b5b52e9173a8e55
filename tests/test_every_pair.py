"""Every public function, on every kind of fit, gives a result or a FormulapiError.

The pairs that must give a result are in `every_pair.json`. After adding a function or a fit, record them again with
`python -m tests.test_every_pair`, and check that the difference is what you meant.
"""

import inspect
import json
import pickle
import warnings
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import formulapi as fp
from formulapi import r
from tests.models.contract import example_data

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

RECORD = Path(__file__).with_name("every_pair.json")
DATA = example_data(60).assign(z=np.sin(np.arange(60)), twin=lambda d: 2 * d.x, high=lambda d: d.x > 3)
SMALL = {"n_boot": 45, "seed": 1}
FITS = {
    "lm": lambda: fp.lm("y ~ x + g", DATA),
    "aliased and weighted": lambda: fp.lm("y ~ x + twin + g", DATA, weights="w * (x > 1.2)"),
    "empty": lambda: fp.lm("y ~ 0", DATA),
    "saturated": lambda: fp.lm("y ~ x + z", DATA[:3]),
    "pickled": lambda: pickle.loads(pickle.dumps(fp.lm("y ~ x + g", DATA, subset="x > 2"))),
    "dask": lambda: fp.lm("y ~ x + g", dd.from_pandas(DATA, npartitions=1)),
    "pickled dask": lambda: pickle.loads(pickle.dumps(FITS["dask"]())),
    "by group": lambda: fp.lm("y ~ x", DATA, by="g"),
    "aov": lambda: fp.aov("y ~ g + x", DATA),
    "strata": lambda: fp.aov("y ~ x + Error(g)", DATA),
    "stepped": lambda: fp.step(FITS["lm"](), trace=0),
    "boot": lambda: fp.boot(DATA.y.to_numpy(), lambda y, i: y[i - 1].mean(), 99),
    "subsets": lambda: fp.regsubsets("y ~ x + g", DATA),
    "glm": lambda: fp.glm("count ~ x + g", "poisson", DATA),
    "quasi": lambda: fp.glm("count ~ x + g", "quasipoisson", DATA),
    "separated": lambda: fp.glm("high ~ x + g", "binomial", DATA),
    "glm_nb": lambda: fp.glm_nb("I(count * (1 + 2 * (z > 0))) ~ x + twin + g", DATA),
    "known theta": lambda: fp.glm("count ~ x + g", fp.negative_binomial(3), DATA),
    "quasi with zeros": lambda: fp.glm("I(count * (z > 0)) ~ x + g", fp.quasi("log", "mu^2"), DATA),
    "nls": lambda: fp.nls("y ~ a + b * x", DATA, {"a": 1, "b": 1}),
    "one-sided nls": lambda: fp.nls("~ y - a - b * x", DATA, {"a": 1, "b": 1}),
    "rq": lambda: fp.rq("y ~ x + g", 0.47, DATA),
    "aliased rq": lambda: fp.rq("y ~ x + twin", 0.47, DATA, weights="w * (x > 1.2)"),
    "empty rq": lambda: fp.rq("y ~ 0", 0.47, DATA),
    "several rq": lambda: fp.rq("y ~ x + g", [0.3, 0.6], DATA),
    "intreg": lambda: fp.intreg("cbind(lo, hi) ~ x + g", DATA),
    "aliased intreg": lambda: fp.intreg("cbind(lo, hi) ~ x + twin", DATA, weights="x > 1.2"),
    "coxph": lambda: fp.coxph("Surv(lo, z < 0.6) ~ x + g", DATA),
    "aliased coxph": lambda: fp.coxph("Surv(x, y, z < 0.6) ~ x + twin + strata(g)", DATA, weights="w * (x > 1.2)"),
    "infinite coxph": lambda: fp.coxph("Surv(y, g != 'c') ~ x + g", DATA),
    "empty coxph": lambda: fp.coxph("Surv(y) ~ 1", DATA),
    "clogit": lambda: fp.clogit("z > 0 ~ x + strata(g)", DATA),
    "survreg": lambda: fp.survreg("Surv(y, z < 0.6) ~ x + g", DATA),
    "aliased survreg": lambda: fp.survreg("Surv(y) ~ x + twin + strata(g) + cluster(lo)", DATA, weights="x > 1.2"),
    "tobit": lambda: fp.tobit("z ~ x + g", DATA),
    "survfit": lambda: fp.survfit("Surv(y, z < 0.6) ~ g", DATA),
    "hetlm": lambda: fp.hetlm("y ~ x + g", DATA),
    "aliased hetlm": lambda: fp.hetlm("y ~ x + twin", DATA, "~ z", weights="w * (x > 1.2)", method="ML"),
    "rlm": lambda: fp.rlm("y ~ x + g", DATA),
    "aliased rlm": lambda: fp.rlm("y ~ x + twin", DATA, weights="w * (x > 1.2)", psi="bisquare"),
    "empty rlm": lambda: fp.rlm("y ~ 0", DATA),
    "saturated rlm": lambda: fp.rlm("y ~ x + z", DATA[:3]),
    "polr": lambda: fp.polr("floor(y / 3) ~ x + g", DATA),
    "aliased polr": lambda: fp.polr("factor(g) ~ x + twin", DATA, weights="w * (x > 1.2)"),
    "separated polr": lambda: fp.polr("floor(x) ~ x + g", DATA),
    "empty polr": lambda: fp.polr("factor(g) ~ 1", DATA),
    "multinom": lambda: fp.multinom("g ~ x + y", DATA),
    "binary multinom": lambda: fp.multinom("high ~ x + g", DATA),
    "multinom of counts": lambda: fp.multinom("cbind(count, lo, hi) ~ x + twin", DATA),
    "empty multinom": lambda: fp.multinom("g ~ 0", DATA),
    "several lm": lambda: fp.lm("cbind(y, log(w)) ~ x + g", DATA),
    "aliased manova": lambda: fp.manova("cbind(y, z) ~ x + twin", DATA, weights="w * (x > 1.2)"),
    "empty manova": lambda: fp.manova("cbind(y, z) ~ 0", DATA),
    "saturated manova": lambda: fp.manova("cbind(y, z) ~ x", DATA[:2]),
    "loess": lambda: fp.loess("y ~ x + z", DATA, weights="w"),
    "gam": lambda: fp.gam('y ~ x + s(x, k = 5) + s(g, bs = "re")', data=DATA, weights="w * (x > 1.2)"),
    "gam of counts": lambda: fp.gam("count ~ g + s(x, 3)", "poisson", DATA),
    "lasso": lambda: fp.glmnet("y ~ x + twin + g", DATA, lambda_=0.1),
    "path": lambda: fp.glmnet("y ~ x + g", DATA, 0.5, nlambda=5),
    "logistic lasso": lambda: fp.glmnet("high ~ z + g", DATA, lambda_=0.02, family="binomial"),
    "lda": lambda: fp.lda("g ~ x + y", DATA),
    "qda": lambda: fp.qda("high ~ x + y", DATA, weights="w"),
    "plsr": lambda: fp.plsr("y ~ x + twin + g", DATA, validation="CV"),
    "classifier": lambda: fp.learner(GaussianNB(), "g ~ x + y", DATA),
    "cv_glmnet": lambda: fp.cv_glmnet("y ~ x + g", DATA, 0, nlambda=5, nfolds=3),
    "gls": lambda: fp.gls("y ~ x + g", DATA, fp.cor_ar1(form="~ 1 | g"), fp.var_power()),
    "aliased gls": lambda: fp.gls("y ~ x + twin", DATA, fp.cor_comp_symm(form="~ 1 | g"), "w * (x > 1.2)"),
    "empty gls": lambda: fp.gls("z ~ 0", DATA, fp.cor_ar1(), method="ML"),
    "lmer": lambda: fp.lmer("y ~ x + (z | g)", DATA),
    "aliased lmer": lambda: fp.lmer("y ~ x + twin + (1 | g) + (1 | lo)", DATA, False, weights="w * (x > 1.2)"),
    "empty lmer": lambda: fp.lmer("y ~ 0 + (1 | g)", DATA),
    "glmer": lambda: fp.glmer("count ~ x + (1 | g)", DATA, "poisson"),
    "ivreg": lambda: fp.ivreg("y ~ x + twin + g | g + lo + z", DATA, weights="w * (x > 1.2)"),
    "feols": lambda: fp.feols("y ~ x + twin + i(high) | g + lo", DATA, cluster="~ g"),
    "empty feols": lambda: fp.feols("y ~ 1 | g", DATA),
    "fepois": lambda: fp.fepois("count ~ x | g", DATA),
    "plm": lambda: fp.plm("y ~ x + lag(z)", DATA, index="lo", model="random"),
    "differences": lambda: fp.plm("y ~ x", DATA, index="g", model="fd"),
    "lme": lambda: fp.lme("y ~ x + twin", DATA, "~ 1 | g", weights="~ w", small_sample=False),
    "zeroinfl": lambda: fp.zeroinfl("I(count * (z > 0)) ~ x + twin + g | x", DATA, weights="w * (x > 1.2)"),
    "repeated": lambda: fp.aov("y ~ k + Error(id / k)", DATA.assign(id=fp.gl(20, 3), k=fp.gl(3, 1, 60))),
    "learner": lambda: fp.learner(Ridge(), "y ~ x + g", DATA),
    "tree": lambda: fp.tree("y ~ x + g", DATA, seed=1),
    "forest": lambda: fp.quantile_forest("y ~ x", DATA, seed=1, params={"n_estimators": 2}),
    "boost": lambda: fp.quantile_boost("y ~ x", DATA, seed=1, params={"max_iter": 2}),
    "naive": lambda: fp.naive(DATA.y.to_numpy()),
    "gbm": lambda: fp.gbm(DATA.y.to_numpy()),
    "arima": lambda: fp.arima(DATA.y.to_numpy(), (1, 0, 0)),
    "summary": lambda: FITS["lm"]().summary(),
    "table": lambda: DATA,
}
OTHER = fp.lm("y ~ x", DATA)
CALLS = [
    lambda fit: fp.add1(fit, "~ . + z", test="Chisq"),
    lambda fit: fp.drop1(fit, test="F"),
    lambda fit: fp.step(fit, "~ . + z", trace=0),
    lambda fit: fp.partial_anova(fit, 3),
    lambda fit: fp.emmeans(fit, "pairwise ~ g", type="response", weights="cells", vcov=fp.sandwich),
    lambda fit: fp.emmeans(fit, "g").cld(),
    lambda fit: fp.emtrends(fit, "~ 1", "x"),
    lambda fit: r.glht(fit, r.mcp(g="Dunnett")).confint(),
    lambda fit: r.ggpredict(fit, "x"),
    lambda fit: fp.linear_hypothesis(fit, "x = 1"),
    lambda fit: fp.coef_test(fit, fp.vcov_hc),
    lambda fit: fp.vcov_cl(fit, "~ g"),
    lambda fit: fp.compare_models(fit, OTHER, vcov=fp.sandwich),
    lambda fit: fp.compare_models(fit, conf_int=True, exponentiate=True).to_latex(),
    lambda fit: fp.linear_hypothesis(fit, "x = 1", singular_ok=True).confint(),
    lambda fit: fp.delta_method(fit, "exp(x)"),
    lambda fit: fp.inverse_predict(fit, 4, at={"g": "a"}),
    lambda fit: fp.inverse_predict(fit, 4, "confidence"),
    lambda fit: r.confint(fit, simultaneous="mvt"),
    lambda fit: r.predict(fit, DATA[:3], interval="confidence", simultaneous="mvt"),
    lambda fit: r.predict(fit, DATA[:3], interval="prediction", simultaneous="scheffe", type="original"),
    lambda fit: r.predict(fit, DATA[:3], type="mean"),
    lambda fit: fp.wald_test(OTHER, fit),
    lambda fit: fp.lr_test(OTHER, fit),
    lambda fit: r.AIC(OTHER, fit),
    lambda fit: r.anova(fit, fit),
    lambda fit: r.anova(fit, OTHER),
    lambda fit: r.anova(OTHER, fit),
    lambda fit: r.augment(fit, DATA, interval="prediction"),
    lambda fit: r.confint(fit, method="bootstrap", **SMALL),
    lambda fit: r.confint(fit, vcov=fp.sandwich),
    lambda fit: r.cv_glm(DATA, fit, K=3),
    lambda fit: r.predict(fit, DATA, se_fit=True),
    lambda fit: r.predict(fit, type="terms"),
    lambda fit: r.predict(fit, DATA[:2], interval="tolerance", **SMALL),
    lambda fit: r.residuals(fit, "partial"),
    lambda fit: r.tidy(fit, conf_int=True),
    lambda fit: r.update(fit, ". ~ . + z"),
    lambda fit: r.summary(fit, vcov=fp.sandwich),
]


def takes_one_argument(function):
    parameters = inspect.signature(function).parameters.values()
    takes_none = all(p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) for p in parameters)
    return not takes_none and sum(p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters) <= 1


PUBLIC = {f"{prefix}.{name}": getattr(each, name) for prefix, each in (("fp", fp), ("r", r)) for name in each.__all__}
FUNCTIONS = {name: each for name, each in PUBLIC.items() if inspect.isfunction(each) and takes_one_argument(each)}
FUNCTIONS |= {inspect.getsource(call).strip().removeprefix("lambda fit: ").rstrip(","): call for call in CALLS}


def own_calls(fit):
    for name in dir(type(fit)) if isinstance(fit, fp.Fit | fp.SeriesFit) else []:
        member = getattr(type(fit), name)
        if name == "coverage":
            yield "fit.coverage", lambda fit: fit.coverage(DATA)
        elif isinstance(member, property):
            yield f"fit.{name}", member.fget
        elif not name.startswith("_") and inspect.isfunction(member) and takes_one_argument(member):
            yield f"fit.{name}", member


def outcomes(kind):
    """For each call by name, None if it gave a result, and otherwise what it raised."""
    fp.set_seed(1)  # cv_glm and cv_glmnet draw their folds from the stream
    fit, found = FITS[kind](), {}
    for name, call in [*FUNCTIONS.items(), *own_calls(fit)]:
        try:
            str(call(fit))
            found[name] = None
        except Exception as error:
            found[name] = error
        pyplot.close("all")
    return found


@pytest.mark.parametrize("kind", FITS)
def test_a_result_or_our_error(kind):
    found = outcomes(kind)
    assert {name: error for name, error in found.items() if not isinstance(error, fp.FormulapiError | None)} == {}
    must_succeed = [name for name, kinds in json.loads(RECORD.read_text("utf-8")).items() if kind in kinds.split(", ")]
    assert {name: found.get(name, "absent") for name in must_succeed} == dict.fromkeys(must_succeed)


if __name__ == "__main__":
    warnings.simplefilter("ignore", fp.FormulapiWarning)
    results = {kind: sorted(name for name, error in outcomes(kind).items() if error is None) for kind in FITS}
    names = sorted({name for found in results.values() for name in found})
    by_call = {name: ", ".join(kind for kind in FITS if name in results[kind]) for name in names}
    RECORD.write_text(json.dumps(by_call, indent=0) + "\n", encoding="utf-8")
