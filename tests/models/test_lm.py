import formulapi as fp
from tests.models.contract import ModelContract


class TestContract(ModelContract):
    def fit(self, data, **options):
        return fp.lm("y ~ x + g", data, **options)
