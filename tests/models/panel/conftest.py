import pytest

from formulapi.models.panel.solver import absorber, systems


@pytest.fixture(params=["dense", "gradients", "formed", "factored"])
def route(request, monkeypatch):
    if request.param != "dense":
        monkeypatch.setattr(absorber, "_FEW_LEVELS", 0)
        monkeypatch.setattr(systems, "_QUICK_STEPS", 200 if request.param == "gradients" else 1)
    if request.param == "formed":
        monkeypatch.setattr(systems, "_MOST_ENVELOPE", 0)
