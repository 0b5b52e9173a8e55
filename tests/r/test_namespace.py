"""What `formulapi.r` takes from, and leaves in, the caller's code."""

import builtins
import runpy

import numpy as np
import pytest

import formulapi as fp
from formulapi import r

cars = fp.data("cars")


def test_the_star_import_leaves_builtins_df_and_dt_alone():
    scope = {}
    exec("from formulapi.r import *", scope)  # noqa: S102
    assert "lm" in scope
    assert not scope.keys() & {"df", "dt", *dir(builtins)}


def test_a_table_that_the_star_import_replaced_is_named_as_such():
    with pytest.raises(fp.FormulapiError, match="make your table again"):
        r.lm("dist ~ speed", r.c)


def test_data_line_shows_the_samples_as_typed():
    fit = r.lm("dist ~ speed", cars)
    _é, test = "é", r.shapiro_test(r.residuals(fit))
    assert test.data_name == "r.residuals(fit)"
    assert r.t_test(cars.speed, None, "less").data_name == "cars.speed"
    test = r.cor_test(
        y=np.log(cars["dist"]),
        x=cars.speed,
    )
    assert test.data_name == "cars.speed and np.log(cars['dist'])"


def test_data_line_of_a_formula_names_its_variables():
    assert r.t_test("extra ~ group", fp.data("sleep")).data_name == "extra by group"


def test_data_line_names_the_columns_when_the_call_does_not_show_them():
    columns = [cars.speed, cars.dist]
    assert next(map(r.shapiro_test, columns)).data_name == "speed"
    assert r.t_test(*columns).data_name == "speed and dist"
    assert eval("r.shapiro_test(cars.dist)").data_name == "dist"  # noqa: S307


def test_data_line_survives_an_edit_of_the_running_file(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("def run(): return r.shapiro_test(cars.dist)")
    run = runpy.run_path(str(script), {"r": r, "cars": cars})["run"]
    script.write_text("words = 'that are no longer that call")
    assert run().data_name == "dist"


@pytest.mark.parametrize("function", [r.lm_influence, r.outlierTest, r.weighted_residuals])
def test_a_column_in_place_of_an_option_is_refused(function):
    with pytest.raises(fp.FormulapiError, match=r"`(do_coef|cutoff|drop0)`"):
        function(r.lm("dist ~ speed", cars), cars.speed)
