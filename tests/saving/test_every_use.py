"""Every public function and method, on a fit that was saved without rows, gives what it gave or our error."""

import re

import pytest
from matplotlib import pyplot

import formulapi as fp
from tests.saving.checks import reopened
from tests.test_every_pair import FITS, FUNCTIONS, own_calls

pytestmark = [pytest.mark.exhaustive, pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")]

KINDS = [
    *["aliased and weighted", "by group", "strata", "separated", "glm_nb", "nls", "several rq", "intreg", "polr"],
    *["aliased coxph", "aliased survreg", "hetlm", "rlm", "multinom", "several lm", "gam", "cv_glmnet", "lda", "plsr"],
    *["gls", "lmer", "glmer", "lme", "ivreg", "feols", "plm", "zeroinfl", "tree", "arima"],
]


def printed(call, fit):
    fp.set_seed(1)
    try:
        return re.sub("0x[0-9a-f]+", "", str(call(fit)))
    finally:
        pyplot.close("all")


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_result_or_our_error(kind, tmp_path):
    fit = FITS[kind]()
    loaded, calls, given = reopened(fit, tmp_path), dict(FUNCTIONS), set()
    for name in (name.removeprefix("fit.") for name, _ in own_calls(fit) if name not in ("fit.save", "fit.coverage")):
        is_property = isinstance(getattr(type(fit), name), property)
        calls[name] = lambda x, name=name, is_property=is_property: (
            getattr(x, name) if is_property else getattr(x, name)()
        )
    for name, call in calls.items():
        try:
            found = printed(call, loaded)
        except fp.FormulapiError:
            continue
        given.add(name)
        assert found == printed(call, fit), name
    assert {"r.summary", "r.tidy", "r.glance"} <= given
