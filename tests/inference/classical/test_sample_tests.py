import pytest

import formulapi as fp


def test_series_with_one_index_are_paired():
    cars = fp.data("cars")
    assert fp.cor_test(cars.speed, cars.dist).estimate == fp.cor_test("~ speed + dist", cars).estimate


def test_series_of_different_rows_are_paired_by_position():
    sleep = fp.data("sleep")
    first, second = (sleep.extra[sleep.group == group] for group in "12")
    test = fp.t_test(first, second, paired=True)
    assert (test.data_name, round(test.statistic, 4)) == ("first and second", -4.0621)


def test_a_large_offset_costs_no_digits():
    x, y = fp.data("cars").T.to_numpy()
    assert fp.t_test(x + 1e10, y + 1e10).statistic == pytest.approx(fp.t_test(x, y).statistic, rel=1e-10)
    assert fp.cor_test(x + 1e14, y).estimate == pytest.approx(fp.cor_test(x, y).estimate, rel=1e-12)


def test_exports_hold_the_numbers_and_escape_the_names():
    test = fp.t_test("y ~ g", {"y": [1, 2, 4, 8], "g": ["<b>", "<b>", "a_b", "a_b"]})
    assert test.to_frame()["p-value"].item() == test.p_value
    assert "<b>" not in test.to_html() + test._repr_html_()
    assert r"a\_b" in test.to_latex()
