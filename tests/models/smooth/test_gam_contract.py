import formulapi as fp
from tests.models.contract import ModelContract


class GamContract(ModelContract):
    has_coefficients = False  # the summary lists no smooth's coefficients

    def test_a_term_s_interval_is_that_of_its_coefficient(self, data):
        """As in mgcv, a parametric term is not centred."""
        fit = self.fit(data)
        band = fit.predict(data.head(1).assign(x=1), "confidence", type="terms")
        self.assert_same([band["lwr", "x"].iloc[0], band["upr", "x"].iloc[0]], fit.confint("x").iloc[0])


class TestGaussian(GamContract):
    def fit(self, data, **options):
        return fp.gam("y ~ x + g + s(w, k = 5)", data=data, **options)

    def test_a_saved_fit_holds_no_rows(self, tmp_path):
        """A thin plate spline has a knot at each distinct value, up to 2,000 of them."""
        sizes = []
        for rows in (2500, 10_000):
            self.fit(self.example(rows).rename(index="SECRET{}".format)).save(path := tmp_path / "fit")
            assert b"SECRET" not in path.read_bytes()
            sizes.append(path.stat().st_size)
        assert sizes[1] < 1.01 * sizes[0]


class TestPoisson(GamContract):
    def fit(self, data, **options):
        return fp.gam('count ~ x + s(w, bs = "cr", k = 4)', "poisson", data, method="REML", **options)
