"""Profile limits of criteria whose crossings are known."""

import math

import numpy as np
import pytest

from formulapi.numerics.profile import profile_limit


def lower_limit(rise, estimate, margin):
    """For one parameter; the limit is where `rise` reaches 1."""
    return profile_limit(
        lambda starts: (starts[0], rise(starts[0][0])), np.array([estimate]), 0, np.array([-margin]), "a"
    )


def test_a_narrow_ridge_at_zero_ends_the_interval():
    def rise(a):
        return ((a - 1) / 3) ** 2 + (0.01 * (a - 1) / a) ** 2

    found = lower_limit(rise, 1.0, 3)
    assert 0 < found < 0.02
    assert rise(found) == pytest.approx(1)


def test_the_edge_of_the_domain_ends_the_interval():
    assert lower_limit(lambda a: (a - 10) ** 2 / 4 if a > 8.7 else math.inf, 10.0, 2) == pytest.approx(8.7)


@pytest.mark.parametrize(("ceiling", "expected"), [(0.9, -math.inf), (1.01, -1 - math.atanh(1.01**-0.5))])
def test_a_criterion_that_levels_off_has_a_limit_only_if_it_rises_far_enough(ceiling, expected):
    assert lower_limit(lambda a: ceiling * math.tanh(a + 1) ** 2, -1.0, 1) == pytest.approx(expected)


def test_a_jump_that_came_from_a_distant_start_is_not_a_limit():
    def held_minimum(starts):
        """The other parameter belongs at the first's fourth power, and is lost from a start too far from that."""
        a, b = starts[0]
        return (np.array([a, a**4]), a**2 / 4) if abs(b - a**4) < 0.5 else (starts[0], 50.0)

    assert profile_limit(held_minimum, np.zeros(2), 0, np.array([2.0, 0]), "a") == pytest.approx(2)
