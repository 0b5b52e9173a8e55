"""The model that docs/architecture.md builds is complete."""

import re
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
from scipy import optimize, stats

import formulapi as fp
from tests.models.contract import ModelContract, example_data

PAGE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
(CODE,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
MODULE = sys.modules["formulapi.models.student"] = ModuleType("formulapi.models.student")
exec(CODE, vars(MODULE))  # noqa: S102


class TestContract(ModelContract):
    def fit(self, data, **options):
        return MODULE.student("y ~ x + g", data, **options)


def test_it_is_short():
    assert len(CODE.splitlines()) < 60


def test_it_reaches_the_maximum_and_gets_the_rest_free():
    data = example_data().assign(noise=np.sin(np.arange(120)))
    fit = MODULE.student("y ~ x", data)
    best = optimize.minimize(lambda p: -stats.t.logpdf(data.y, 4, p[0] + p[1] * data.x, p[2]).sum(), [4, 2, 1])
    np.testing.assert_allclose([*fit.coef, fit.loglik], [*best.x[:2], -best.fun], rtol=1e-5)
    assert fp.step(fit.update(". ~ . + noise + g"), trace=0, k=8).formula == "y ~ x + g"
    assert len(fit.plot().axes) == 3
