import formulapi as fp
from tests.models.contract import ModelContract


class TestContract(ModelContract):
    def fit(self, data, **options):
        return fp.lm("y ~ x + g", data, **options)


class TestAovContract(ModelContract):
    has_coefficients = False  # its tidy() and summary() are by term

    def fit(self, data, **options):
        return fp.aov("y ~ x + g", data, **options)
