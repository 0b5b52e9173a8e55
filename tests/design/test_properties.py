"""What must not change a result: row order, block size, route, dtype, table library and pickling."""

import pickle
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings, strategies as st

import formulapi as fp
from formulapi.design.blocks import model_matrix
from formulapi.frame import assemble
from formulapi.numerics.linear import blocks, cells
from tests.strategies import formulas

FEW = settings(max_examples=30)
WEIGHTS = st.sampled_from([None, "w", "w * (x > 2)"])


def make_data(rows):
    random = np.random.default_rng(rows)
    data = pd.DataFrame(
        {"x": random.uniform(1, 9, rows), "z": random.normal(size=rows), "k": random.integers(3, size=rows)}
    )
    data["g"] = random.choice(["a", "B", "c"], rows)
    data["o"] = pd.Categorical.from_codes(random.integers(3, size=rows), ["low", "mid", "high"], ordered=True)
    data["t"], data["w"] = random.random(rows) < 0.5, random.uniform(1, 2, rows)
    data["stamp"] = 1.7e9 + random.integers(1000, size=rows)
    data["y"] = data["x"] + random.normal(size=rows)
    data.loc[3, "x"], data.loc[8, "g"] = np.nan, None
    return data


DATA, LARGER = make_data(300), make_data(1500)


def assert_same_fit(first, second):
    assert first.coef.index.tolist() == second.coef.index.tolist()
    np.testing.assert_allclose(first.coef, second.coef, rtol=1e-7, atol=1e-9)
    np.testing.assert_allclose(first.vcov(), second.vcov(), rtol=1e-6, atol=1e-9)


@FEW
@given(formulas, WEIGHTS, st.integers(0, 100))
def test_row_order(formula, weights, seed):
    fit, shuffled = (
        fp.lm(formula, DATA, weights=weights),
        fp.lm(formula, DATA.sample(frac=1, random_state=seed), weights=weights),
    )
    assert_same_fit(fit, shuffled)
    pd.testing.assert_series_equal(shuffled.residuals.sort_index(), fit.residuals, atol=1e-8)


@FEW
@given(formulas, WEIGHTS, st.integers(7, 200))
def test_block_size_and_evaluating_in_batches(formula, weights, size):
    expected = fp.lm(formula, LARGER, weights=weights)
    with (
        mock.patch.object(blocks, "BLOCK_ROWS", size * 3),
        mock.patch.object(assemble, "_BATCH", size),
        mock.patch.multiple(assemble, _KEPT_NUMBERS=0, _KEPT_COLUMNS=0),
    ):
        assert_same_fit(fp.lm(formula, LARGER, weights=weights), expected)


@settings(max_examples=60)
@given(formulas, WEIGHTS, st.booleans())
def test_the_route_by_cells_equals_the_plain_route(formula, weights, in_small_batches):
    fit = fp.lm(formula, LARGER, weights=weights)
    design, frame, root = fit._model.predictor.design, fit._model.frame, fit._model.predictor.factorization.root
    sizes = (
        {"BLOCK_ROWS": 100, "_SORTED_NUMBERS": 2000, "_TABLE_NUMBERS": 300}
        if in_small_batches
        else {"BLOCK_ROWS": 4096}
    )
    with mock.patch.multiple(cells, **sizes):
        quick, plain = (model_matrix(design, frame, by_cells=route) for route in (True, False))
        triangles = [matrix.triangle(frame.numeric_response(), frame.weights) for matrix in (quick, plain)]
        sizes = np.linalg.norm(triangles[1], axis=0) + 1e-300
        np.testing.assert_allclose(*((each / sizes).T @ (each / sizes) for each in triangles), atol=1e-12)
        np.testing.assert_allclose(
            quick.times(fit._model.predictor.working), plain.times(fit._model.predictor.working), atol=1e-8
        )
        np.testing.assert_allclose(quick.squared_norms(root), plain.squared_norms(root), rtol=1e-8, atol=1e-12)


def test_the_route_by_cells_is_chosen_for_many_rows_of_few_cells():
    fits = [fp.lm("y ~ g * o + x", make_data(rows)) for rows in (100, 20_000)]
    assert [
        isinstance(model_matrix(fit._model.predictor.design, fit._model.frame), cells.CellMatrix) for fit in fits
    ] == [
        False,
        True,
    ]


@FEW
@given(formulas, WEIGHTS)
def test_predicting_the_training_rows_gives_the_fitted_values_also_after_pickling(formula, weights):
    fit = fp.lm(formula, DATA, weights=weights)
    used = fit.fitted.index[(fit.weights if weights else fit.fitted * 0 + 1) > 0]
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        np.testing.assert_allclose(each.predict(DATA.loc[used]), fit.fitted[used], atol=1e-8)
        np.testing.assert_allclose(each.predict(DATA.loc[used[:1]]), fit.fitted[used[:1]], atol=1e-8)


CONVERSIONS = {
    "nullable": lambda data: data.convert_dtypes(),
    "arrow dtypes": lambda data: pa.Table.from_pandas(data).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda data: data.astype(dict.fromkeys(data.columns.drop("o"), object)),
    "small integers": lambda data: data.astype({"k": "uint8", "stamp": "int32"}),
    "arrow": lambda data: pa.concat_tables([pa.Table.from_pandas(part) for part in (data[:100], data[100:])]),
    "polars": lambda data: pl.from_pandas(data).with_columns(
        pl.col("o").cast(str).cast(pl.Enum(["low", "mid", "high"]))
    ),
    "lists": lambda data: {**data.to_dict("list"), "o": data["o"].array},
}


@pytest.mark.parametrize("name", CONVERSIONS)
@settings(max_examples=12)
@given(formula=formulas)
def test_dtype_and_table_library(name, formula):
    contrasts = {"o": "contr.poly"} if "o" in formula.replace("(", " ").replace(")", " ").split() else None
    converted, expected = CONVERSIONS[name](DATA), fp.lm(formula, DATA)
    fit = fp.lm(formula, converted, contrasts=contrasts)  # a Polars Enum is not ordered
    assert_same_fit(fit, expected)
    np.testing.assert_allclose(expected.predict(converted), fit.predict(DATA), atol=1e-8)
