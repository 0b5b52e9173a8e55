import gc
import os

import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from matplotlib import pyplot

matplotlib.use("Agg")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # for scikit-learn, and for the BLAS of each worker, which inherits it
os.environ["FORMULAPI_CRAN"] = "file:///no-mirror"  # so that no test can reach CRAN
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def pytest_collection_finish():
    """Modules and test cases live to the end, so the garbage collector need not go through them again."""
    gc.freeze()
    gc.set_threshold(20_000)
