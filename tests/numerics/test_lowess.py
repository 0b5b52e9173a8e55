import numpy as np

from formulapi.numerics.lowess import lowess


def test_a_narrow_span_without_interpolation_gives_the_local_lines():
    x, y = np.random.default_rng(0).random((2, 3000))
    places, smooth = lowess(x, y, span=0.02, iterations=0, delta=0)
    for place, height in zip(places[::100], smooth[::100], strict=True):
        distances = np.abs(x - place)
        roots = np.maximum(1 - (distances / np.sort(distances)[59]) ** 3, 0) ** 1.5
        np.testing.assert_allclose(height, np.polyfit(x - place, y, 1, w=roots)[1], atol=1e-7)


def test_any_span_above_one_takes_every_point():
    x, y = np.random.default_rng(0).random((2, 30))
    np.testing.assert_array_equal(lowess(x, y, span=1e308), lowess(x, y, span=1))
