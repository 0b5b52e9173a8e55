import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import formulapi as fp
from tests.models.contract import ModelContract
from tests.models.discriminant.test_discriminant import IRIS, classes_data


class TestContract(ModelContract):
    has_coefficients = False
    example = staticmethod(classes_data)

    def fit(self, data, **options):
        return fp.learner(GaussianNB(var_smoothing=1e-12), "y ~ x + g", data, **options)


def test_columns_and_class_weights_go_by_the_names_of_the_classes():
    data = IRIS.assign(Species=IRIS.Species.cat.reorder_categories(["virginica", "setosa", "versicolor"]))
    estimator = LogisticRegression(class_weight={"setosa": 1, "versicolor": 5, "virginica": 1}, tol=1e-9)
    fit = fp.learner(estimator, "Species ~ Sepal.Width", data)
    expected = estimator.fit(columns := IRIS[["Sepal.Width"]], IRIS.Species.astype(str)).predict_proba(columns)
    np.testing.assert_allclose(fit.fitted[estimator.classes_], expected, atol=1e-5)


def test_a_classifier_without_probabilities_is_refused():
    with pytest.raises(fp.FormulapiError, match="CalibratedClassifierCV"):
        fp.learner(LinearSVC(), "Species ~ .", IRIS)
