"""The files that earlier releases wrote open whole. A change that fails here needs a migration, not new files."""

import json
import math
import struct
import warnings
import zipfile

import numpy as np
import pytest
from scipy import stats

import formulapi as fp
from formulapi.evaluate.expression import TRANSFORMS
from formulapi.saving.archive import packed, read_file
from formulapi.saving.forms import _KINDS_IN, form_named
from tests.models.contract import example_data
from tests.saving.record import ENV, HERE, answers

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

FILES = sorted(HERE.glob("format_*/*.fit"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")


def assert_gives(fit, expected, rtol):
    found = answers(fit)
    for name, table in expected.items():
        assert found[name]["labels"] == table["labels"]
        np.testing.assert_allclose(
            *(np.array(x["numbers"], float) for x in (found[name], table)), rtol, 1e-10, err_msg=name
        )


def test_every_kind_has_a_file():
    assert {read_file(path)["kind"] for path in FILES} == {
        kind for kinds in _KINDS_IN.values() for kind in kinds.split()
    }


def test_every_transform_is_in_a_file():
    documents = b"".join(path.read_bytes() for path in FILES)
    for path in FILES:
        form_named(read_file(path)["kind"])  # which registers its family's
    never_stored = {"distance", "within", "spline_by_group", "foreign"}  # three serve in learning; one is the user's
    assert {name for name in TRANSFORMS if f'"transform":"{name}"'.encode() not in documents} == never_stored


@each_file
def test_the_stored_model_gives_what_it_gave(path, tmp_path):
    """The same document without its rows is what `rows=False` wrote."""
    document, expected = read_file(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    if "model" in document:
        del document["rows"]
    (tmp_path / "fit").write_bytes(packed(document))
    fit = fp.load_fit(tmp_path / "fit", env=ENV)
    assert str(fit) == expected["printed"]
    assert expected["summary"] is None or str(fit.summary()) == expected["summary"]
    if path.stem in ("coxph", "clogit"):
        expected["answers"].pop("prediction", None)  # a new time rests on the baseline hazard, and so on the rows
    assert_gives(fit, expected["answers"], 1e-7)


@each_file
def test_the_stored_rows_give_the_whole_fit(path):
    with warnings.catch_warnings(action="error", category=fp.FormulapiWarning):
        fit = fp.load_fit(path, env=ENV)
    assert len(fit.predict() if isinstance(fit, fp.PenaltyPath) else fit.residuals)
    assert_gives(fit, json.loads(path.with_suffix(".json").read_text("utf-8"))["answers"], 1e-3)


def test_the_manuals_recipe_predicts_from_an_lm(tmp_path):
    """With nothing of formulapi, as a program in another language would."""
    data = example_data().assign(x=lambda table: table.x + 1e6)
    fit, row = fp.lm("y ~ x * g + log(w)", data), {"x": 1e6 + 2, "g": "b", "w": 1.5}
    fit.save(tmp_path / "fit")
    with zipfile.ZipFile(tmp_path / "fit") as archive:
        document, arrays = json.loads(archive.read("fit.json")), archive.read("arrays.bin")

    def numbers(entry):
        values = struct.unpack_from(f"<{math.prod(entry['shape'])}d", arrays, entry["offset"])
        return np.reshape(values, entry["shape"])

    def value(expression):
        if "column" in expression:
            return row[expression["column"]]
        assert (expression["transform"], expression["state"][0]) == ("rowwise", "log")
        return math.log(value(expression["arguments"][0]))

    values = {each["label"]: value(each["expression"]) for each in document["variables"]["predictors"]}
    predictor, estimates, columns = document["model"]["predictor"], document["estimates"], []
    levels = {each["variable"]: each["levels"] for each in predictor["design"]["factors"]}
    for term in predictor["design"]["terms"]:
        products = [1]
        for piece in term["pieces"]:
            own = values[piece["variable"]]
            if piece["contrast"] is None:
                factors = [own - piece["shift"]]
            else:
                factors = numbers(piece["contrast"])[levels[piece["variable"]].index(own)]
            products = [earlier * factor for factor in factors for earlier in products]
        columns += products
    mean, error = (
        columns @ numbers(predictor["coefficients"]),
        np.linalg.norm(columns @ numbers(estimates["uncertainty"]["root"])),
    )
    margin = stats.t.ppf(0.975, estimates["uncertainty"]["df"]["value"]) * math.hypot(error, estimates["sigma"])
    np.testing.assert_allclose(fit.predict(row, "prediction").iloc[0], [mean, mean - margin, mean + margin], 1e-10)
