"""A name in a formula means what Python's own scoping says. Each check compares with a plain use of the name."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest

import formulapi as fp

CARS, FORMULA = fp.data("cars"), "dist ~ poly(speed, degree)"
degree = target = 1


def test_enclosing_variables_hide_globals():
    degree = 3

    def nested():
        return (lambda: fp.lm(FORMULA, CARS).rank)()

    class Body:
        rank = fp.lm(FORMULA, CARS).rank

    ranks = [nested(), Body.rank, next(fp.lm(FORMULA, d).rank for d in [CARS])]
    ranks += [fp.lm(FORMULA, d).rank for d in [CARS]]
    ranks += CARS.groupby(CARS.index % 2).apply(lambda d: fp.lm(FORMULA, d).rank).tolist()
    assert set(ranks) == {degree + 1}


def test_loop_variables_of_comprehensions():
    assert [fp.lm(FORMULA, CARS).rank for degree in (2, 3)] == [3, 4]
    assert [[fp.lm(FORMULA, CARS).rank for _ in "a"] for degree in (2, 3)] == [[3], [4]]
    assert [CARS.pipe(lambda d: fp.lm(FORMULA, d).rank) for degree in (2, 3)] == [3, 4]
    assert fp.lm(FORMULA, CARS).rank == 2


def test_a_library_that_makes_the_call_lends_no_variables():
    target = 3  # also a variable inside pandas' pipe
    assert CARS.pipe((fp.lm, "data"), "dist ~ poly(speed, target)").rank == target + 1
    fits = CARS.groupby(CARS.index % 2).apply(functools.partial(fp.lm, "dist ~ poly(speed, target)"))
    assert [fit.rank for fit in fits] == [4, 4]


def test_a_global_is_found_from_a_function_that_has_returned_or_a_thread():
    assert later_with_global()().rank == 2
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: fp.lm(FORMULA, CARS)).result().rank == 2


def later_with_global():
    return lambda: fp.lm(FORMULA, CARS)


def later_with_local(degree, earlier=None):
    return earlier() if earlier else lambda: fp.lm(FORMULA, CARS)


def in_thread(degree):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: fp.lm(FORMULA, CARS)).result()


def assigned_too_late():
    fit, degree = fp.lm(FORMULA, CARS), 3
    return fit, degree


@pytest.mark.parametrize(
    "call", [later_with_local(3), lambda: later_with_local(4, later_with_local(3)), lambda: in_thread(3)]
)
def test_a_variable_out_of_reach_names_env(call):
    with pytest.raises(fp.FormulapiError, match="env="):
        call()


def test_a_local_without_a_value_is_not_the_global():
    with pytest.raises(fp.FormulapiError, match="degree"):
        assigned_too_late()


def test_a_global_declaration_skips_the_enclosing_function():
    degree = 3

    def declared():
        global degree
        return fp.lm(FORMULA, CARS).rank - degree

    assert (declared(), degree) == (1, 3)


def test_a_comprehension_at_the_top_of_a_script():
    scope = {"fp": fp, "CARS": CARS, "FORMULA": FORMULA, "degree": 1, "other": 2}
    code = "found = [(fp.lm(FORMULA, CARS).rank, fp.lm('dist ~ poly(speed, other)', CARS).rank) for degree in [3]]"
    exec(code, scope)  # noqa: S102
    assert scope["found"] == [(4, 3)]


def first_given(store, fit):
    return store.setdefault("fit", fit)


def stored_once(store, degree):
    return first_given(store, lambda: fp.lm(FORMULA, CARS).rank)()


def stored_and_named(store, degree):
    fit = first_given(store, lambda: fp.lm(FORMULA, CARS).rank)
    return fit()


def first_run_by_a_later_call(store, degree):
    if store:
        return store["fit"]()
    store["fit"] = lambda: fp.lm(FORMULA, CARS).rank
    return degree + 1


@pytest.mark.parametrize("run", [stored_once, stored_and_named, first_run_by_a_later_call])
def test_a_stored_closure_does_not_read_a_later_call(run):
    store = {}
    assert run(store, 2) == 3
    with pytest.raises(fp.FormulapiError, match="env="):
        run(store, 5)


def test_a_closure_follows_its_own_call():
    def fit():
        return fp.lm(FORMULA, CARS).rank

    for degree in (2, 3):
        assert fit() == degree + 1


def rank_of_stored(store, degree, run):
    if "fit" not in store:
        store["fit"] = lambda: fp.lm(FORMULA, CARS).rank
    return run and store["fit"]()


def rank_of_fetched(store, degree, run):
    try:
        fit = store["fit"]
    except KeyError:
        fit = store["fit"] = lambda: fp.lm(FORMULA, CARS).rank
    return run and fit()


def rank_of_generator(store, degree, run):
    store[degree] = (fp.lm(FORMULA, CARS).rank for _ in "ab")
    return run and next(store[2])


def rank_of_default(store, degree, run):
    fit = store.setdefault(
        "fit",
        lambda: fp.lm(FORMULA, CARS).rank,
    )
    return run and fit()


@pytest.mark.parametrize("call", [rank_of_stored, rank_of_fetched, rank_of_generator, rank_of_default])
def test_a_closure_that_first_runs_in_a_later_call_is_refused(call):
    call(store := {}, 2, False)
    with pytest.raises(fp.FormulapiError, match="env="):
        call(store, 5, True)


@pytest.mark.parametrize("degree", [2, 3])
def test_a_default_for_something_else_refuses_no_closure(degree):
    fits = {}
    fits.setdefault("cars", []).append(lambda: fp.lm(FORMULA, CARS).rank)
    assert fits["cars"][0]() == degree + 1


def test_calls_with_the_same_arguments_are_told_apart():
    store, degrees = {}, [5, 2]

    def run():
        degree = degrees.pop()
        fit = first_given(store, lambda: fp.lm(FORMULA, CARS).rank)
        return fit() - degree

    assert run() == 1
    with pytest.raises(fp.FormulapiError, match="env="):
        run()


@pytest.mark.parametrize("degree", [2, 3])
def test_closures_that_a_call_chooses_or_collects(degree):
    if degree == 2:  # noqa: SIM108
        chosen = lambda: fp.lm(FORMULA, CARS).rank  # noqa: E731
    else:
        chosen = lambda: fp.lm(FORMULA, CARS[1:]).rank  # noqa: E731
    collected = []
    for start in (0, 1):
        collected.append(lambda start=start: fp.lm(FORMULA, CARS[start:]).rank)
    listed = [lambda: fp.lm(FORMULA, CARS).rank for _ in "ab"]
    waiting = (fp.lm(FORMULA, CARS).rank for _ in "ab")
    ranks = [fit() for fit in (chosen, *collected, *listed)]
    assert {*ranks, *waiting, *map(lambda d: fp.lm(FORMULA, d).rank, [CARS])} == {degree + 1}  # noqa: C417


@pytest.mark.parametrize("degree", [2, 3])
def test_a_decorated_function_in_a_branch(degree):
    if degree:

        @functools.cache
        def fit():
            return fp.lm(FORMULA, CARS).rank

    assert fit() == degree + 1
