import formulapi as fp
from tests.models.contract import ModelContract


class TestPoissonContract(ModelContract):
    def fit(self, data, **options):
        return fp.glm("count ~ x + g", "poisson", data, **options)


class TestGammaContract(ModelContract):
    def fit(self, data, **options):
        return fp.glm("y ~ x + g", fp.Gamma, data, **options)
