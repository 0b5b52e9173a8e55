"""What the tests of saved fits share."""

import pandas as pd

import formulapi as fp


def reopened(fit, folder, rows=False, env=None):
    fit.save(folder / "fit", rows=rows)
    return fp.load_fit(folder / "fit", env=env)


def assert_same_table(found, expected, rtol=1e-9):
    assert type(found) is type(expected)
    check = pd.testing.assert_series_equal if isinstance(found, pd.Series) else pd.testing.assert_frame_equal
    check(found, expected, rtol=rtol, atol=1e-12)


def assert_same_reports(loaded, fit):
    assert str(loaded) == str(fit)
    assert_same_table(loaded.glance(), fit.glance())
    assert_same_table(loaded.tidy(), fit.tidy())
    if hasattr(fit, "summary"):
        summary, expected = loaded.summary(), fit.summary()
        assert str(summary) == str(expected)
        if hasattr(expected, "to_frame"):
            assert summary.to_latex() == expected.to_latex()
            assert_same_table(summary.to_frame(), expected.to_frame())
