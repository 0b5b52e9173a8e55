import numpy as np
from scipy import special

import formulapi as fp
from tests.models.contract import ModelContract, example_data


def counts_with_zeros(rows=120, seed=1):
    data, random = example_data(rows, seed), np.random.default_rng(seed + 100)
    counts = random.negative_binomial(12, 12 / (12 + data.y * data.x / 2))
    return data.assign(count=counts * (random.random(rows) < special.expit(data.x / 2)))


class TwoPartContract(ModelContract):
    example = staticmethod(counts_with_zeros)

    def test_tables_are_plain_data(self, data):
        """As in R, the summary names each coefficient without its part."""
        fit = self.fit(data)
        table, summary = fit.tidy(conf_int=True).set_index("term"), fit.summary()
        self.assert_same(fit.augment()["fitted"], fit.fitted)
        self.assert_same(table[["estimate", "std_error"]].T, [fit.coef, np.sqrt(np.diag(fit.vcov()))])
        self.assert_same(summary.coefficients.zero["Estimate"], fit.coef.filter(like="zero_"))
        assert all(name.partition("_")[2] in str(summary) for name in fit.coef.index)
        assert "<table" in summary._repr_html_()


class TestInflated(TwoPartContract):
    def fit(self, data, **options):
        return fp.zeroinfl("count ~ x + g | x", data, dist="negbin", **options)


class TestHurdle(TwoPartContract):
    def fit(self, data, **options):
        return fp.hurdle("count ~ x + g | x", data, dist="negbin", link="probit", **options)
