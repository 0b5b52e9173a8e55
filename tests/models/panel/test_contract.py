import numpy as np

import formulapi as fp
from tests.models.contract import ModelContract, example_data


def panel_data(rows=120, seed=1):
    data, random = example_data(rows, seed), np.random.default_rng(seed + 100)
    (z, shock), (year, firm) = random.normal(size=(2, rows)), np.divmod(np.arange(rows), 4)
    labels = {"firm": [f"f{each}" for each in firm], "year": year, "site": [f"s{each % 3}" for each in year]}
    return data.assign(**labels, z=z, e=2 * z + shock, y=data.y + 2 * z + 1.3 * shock + firm % 3)


class TestIvreg(ModelContract):
    example = staticmethod(panel_data)

    def fit(self, data, **options):
        return fp.ivreg("y ~ x + g + e | x + g + z", data, **options)


class TestFeols(ModelContract):
    example = staticmethod(panel_data)

    def fit(self, data, **options):
        return fp.feols("y ~ x + g | firm + site | e ~ z", data, **options)


class TestFepois(ModelContract):
    example = staticmethod(panel_data)

    def fit(self, data, **options):
        return fp.fepois("count ~ x | firm + site", data, **options)


class TestPlm(ModelContract):
    example = staticmethod(panel_data)

    def fit(self, data, **options):
        return fp.plm("y ~ x + g + e", data, index=["firm", "year"], **options)
