import formulapi as fp


def test_a_stationary_series_is_not_said_to_have_a_unit_root():
    assert "unit root" not in str(fp.arima(fp.data("LakeHuron"), (1, 0, 0)))
