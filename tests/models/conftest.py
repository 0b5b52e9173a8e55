"""Deselects the contract's tests of what a model does not declare."""

import functools
import warnings

import pytest


@functools.cache
def example_fit(contract):
    with warnings.catch_warnings(action="ignore"):
        return contract().fit(contract.example())


def applies(item):
    conditions = [each for mark in item.iter_markers("only_if") for each in mark.kwargs["conditions"]]
    try:
        return all(condition(example_fit(item.cls)) for condition in conditions)
    except Exception:  # the test then runs, and reports why the model cannot be fitted
        return True


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)
