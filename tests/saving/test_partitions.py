"""A loaded fit predicts the partitions of a Dask DataFrame."""

import itertools

import dask.dataframe as dd
import pandas as pd

import formulapi as fp


def test_prediction_does_not_need_the_model_s_class_to_pickle_alike_each_time(tmp_path, monkeypatch):
    counter = itertools.count()

    class Unsteady:
        def __reduce__(self):
            return Unsteady, (), {"count": next(counter)}

    cars = fp.data("cars")
    fp.lm("dist ~ speed", cars).save(tmp_path / "fit")
    loaded = fp.load_fit(tmp_path / "fit")
    monkeypatch.setattr(type(loaded._model), "unsteady", Unsteady(), raising=False)
    found = loaded.predict(dd.from_pandas(cars, npartitions=2)).compute(scheduler="synchronous")
    pd.testing.assert_series_equal(found, loaded.predict(cars))
