import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, on a machine without R."""
    for variable in ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE", "PATH"):
        monkeypatch.setenv(variable, "")
    monkeypatch.setenv("FORMULAPI_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "r-package-data"
