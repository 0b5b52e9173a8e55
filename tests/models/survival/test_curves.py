import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import formulapi as fp
from formulapi import r
from tests.models.survival.examples import survival_data

DATA = survival_data()
CURVES = fp.survfit("Surv(y, dead) ~ site", DATA)


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_the_default_limits_are_scipy_s_log_log_ones_and_say_so():
    found = fp.survfit("Surv(y, dead) ~ 1", DATA)
    estimate = stats.ecdf(stats.CensoredData.right_censored(DATA.y.round(1), ~DATA.dead)).sf
    limits = estimate.confidence_interval(method="log-log")
    assert_allclose([found.surv, found.lower], [estimate.probabilities, limits.low.probabilities])
    assert "log-log" in str(found)
    assert "log-log" in str(found.summary())


def test_whole_weights_repeat_rows_and_zeros_drop_them():
    data = DATA.assign(k=np.arange(120) % 3)
    repeated = fp.survfit("Surv(y, dead) ~ site", data.loc[data.index.repeat(data.k)])
    assert_allclose(
        fp.survfit("Surv(y, dead) ~ site", data, weights="k").tidy().iloc[:, :-1], repeated.tidy().iloc[:, :-1]
    )


def test_the_restricted_mean_of_uncensored_times_is_their_mean():
    table = fp.survfit("Surv(y) ~ 1", DATA).restricted_mean(30).table
    assert_allclose(
        table[["rmean", "se(rmean)"]], [DATA.y.clip(upper=30).mean(), DATA.y.clip(upper=30).std(ddof=0) / 120**0.5]
    )


def test_the_size_of_sampling_weights_does_not_change_the_restricted_mean():
    first, second = (fp.survfit("Surv(y, dead) ~ 1", DATA, weights=w).summary().table for w in ("w", "1000 * w"))
    assert_allclose(first[["rmean", "se(rmean)"]], second[["rmean", "se(rmean)"]])


def test_the_log_rank_test_of_late_entries_is_the_score_test_of_exact_ties():
    formula = "Surv(entry, y, dead) ~ g + strata(site)"
    assert_allclose(fp.survdiff(formula, DATA).chisq, fp.coxph(formula, DATA, ties="exact").summary().sctest["test"])


def test_turnbull_s_curve_of_one_inspection_each_is_the_isotonic_regression():
    seen = np.random.default_rng(1).uniform(1, 40, 120)
    data = DATA.assign(lo=np.where(DATA.event > seen, seen, np.nan), hi=np.where(DATA.event > seen, np.nan, seen))
    found = fp.survfit("Surv(lo, hi, type = 'interval2') ~ 1", data)
    expected = optimize.isotonic_regression((DATA.event <= seen).to_numpy(float)[np.argsort(seen)]).x
    assert_allclose(found.summary(np.sort(seen), extend=True).surv, 1 - expected, atol=1e-5)
    assert "no valid standard errors" in str(found)
    assert np.isnan(found.summary().table["se(rmean)"])


def test_turnbull_s_curve_of_left_censored_times_mirrors_kaplan_and_meier_s():
    left = fp.survfit("Surv(500 - event, dead, type = 'left') ~ site", DATA, weights="count")
    times, right = np.array([5.05, 15.05, 30.05]), fp.survfit("Surv(event, dead) ~ site", DATA, weights="count")
    assert_allclose(left.summary(500 - times).surv, 1 - right.summary(times).surv, atol=1e-6)


def test_ends_that_differ_by_rounding_are_one():
    touching = {"lo": [0.1, 0.3], "hi": [0.1 + 0.2, 0.5]}
    assert_allclose(fp.survfit("Surv(lo, hi, type = 'interval2') ~ 1", touching).surv, [0.5, 0])
    assert fp.survfit("Surv(y, dead) ~ 1", {"y": [0.3, 0.1 + 0.2], "dead": [0, 1]}).surv.tolist() == [0.5]


def test_the_number_at_risk_counts_only_those_who_have_entered():
    data, times = DATA.assign(entry=DATA.entry.round()), np.array([0.5, 1, 2.25, 7.77, 20])
    data = data[data.entry < data.y]
    expected = [(data.entry == 0).sum(), *(((data.entry < time) & (time <= data.y)).sum() for time in times)]
    for curves in (
        fp.survfit("Surv(entry, y, dead) ~ 1", data),
        fp.survfit(fp.coxph("Surv(entry, y, dead) ~ x", data)),
    ):
        assert curves.summary([0, *times]).n_risk.tolist() == expected
    ax = fp.survfit("Surv(entry + 50, y + 50, dead) ~ 1", data).plot(times=[50, *(times + 50)]).axes[0]
    assert [int(text.get_text()) for text in ax.texts if text.get_gid() == "at risk"] == expected
    assert ax.get_xlim()[0] > 45


@pytest.mark.parametrize("ctype", [1, 2])
def test_the_robust_error_of_the_hazard_is_the_jackknife_s(ctype):
    def curve(weights):
        return fp.survfit("Surv(ceiling(y / 10), dead) ~ 1", DATA, weights=weights, cluster="family", ctype=ctype)

    moved = [curve(DATA.w * (1 + 1e-6 * (DATA.family == family))).cumhaz for family in range(30)]
    expected = np.linalg.norm(moved - curve(DATA.w).cumhaz, axis=0) / 1e-6
    assert_allclose(curve(DATA.w).std_chaz, expected, rtol=1e-4)


def test_the_figure_has_bands_marks_and_the_numbers_at_risk():
    ax = CURVES.plot(times=[0, 10, 30]).axes[0]
    drawn, marks = ([line for line in ax.lines if line.get_gid() == gid] for gid in ("fit", "censored"))
    own = DATA[DATA.site == "q"]
    assert_allclose(drawn[1].get_ydata()[1:], CURVES.curves("site=q").surv)
    assert_allclose(marks[1].get_xdata(), np.unique(own.y[~own.dead]))
    counts = [int(text.get_text()) for text in ax.texts if text.get_gid() == "at risk"]
    assert counts[3:] == [(own.y > time - 1e-9).sum() for time in (0, 10, 30)]
    assert len(ax.collections) == 2


def test_r_s_plot_takes_r_s_colours_and_draws_only_the_curves():
    ax = r.plot(CURVES, col=[1, 2], lty=[1, 2], xlab="Days", fun="event").axes[0]
    assert [line.get_color()[:7].upper() for line in ax.lines] == ["#000000", "#DF536B"]
    assert (ax.get_xlabel(), len(ax.texts), len(ax.collections)) == ("Days", 0, 0)


def test_r_s_lines_adds_curves_in_the_plot_s_unit_and_leaves_its_axes():
    ax = r.plot(CURVES, xscale=7, xlab="Weeks", xlim=[0, 5]).axes[0]
    limits, pooled = ax.get_xlim(), fp.survfit("Surv(y, dead) ~ 1", DATA)
    assert r.lines(pooled, col="red", conf_int=False) is ax.figure
    assert_allclose(ax.lines[2].get_xydata()[1:], np.column_stack([pooled.time / 7, pooled.surv]))
    assert (ax.get_xlabel(), ax.get_xlim(), ax.lines[2].get_color()[:7].upper()) == ("Weeks", limits, "#FF0000")


def test_a_pickle_prints_the_same_and_holds_no_other_column():
    stored = pickle.dumps(fp.survfit("Surv(y, dead) ~ site", DATA.assign(name="SECRET")))
    assert str(pickle.loads(stored).summary()).partition("\n\n")[2] == str(CURVES.summary()).partition("\n\n")[2]
    assert b"SECRET" not in stored


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fp.survfit("Surv(y, dead) ~ g * site", DATA), "without interactions"),
        (lambda: fp.survfit("Surv(y, factor(g)) ~ 1", DATA), "multi-state"),
        (lambda: fp.survfit("Surv(y, dead) ~ 1", DATA, start_time=1000), "past the end"),
        (lambda: fp.survfit(fp.coxph("Surv(y, dead) ~ x", DATA), weights="w"), "leave out 'weights'"),
        (lambda: CURVES.summary(1000), "extend"),
        (lambda: CURVES.summary(np.timedelta64(20, "D")), "for durations is days"),
        (lambda: fp.survfit("Surv(y, dead) ~ 1", DATA, weights="w", conf_lower="peto"), "no sampling weights"),
        (lambda: CURVES.plot(col="ink"), "matplotlib's values"),
        (lambda: CURVES.plot(xscale=0), "positive"),
        (lambda: CURVES.plot(labels=["one"]), "each of the 2"),
        (lambda: fp.survdiff("Surv(y, dead) ~ 1", DATA), "a few groups"),
        (lambda: fp.survdiff("Surv(y, dead) ~ g + strata(g)", DATA), "nothing to test"),
    ],
)
def test_what_makes_no_sense_is_refused(call, message):
    with pytest.raises(fp.FormulapiError, match=message):
        call()
