"""The results of `emmeans` and `emtrends`."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, proportion, random_generator
from ..._support.errors import FormulapiError, escaped, listing
from ..._support.signatures import spelled_out
from ...report.layout import Grid
from ...report.printout import NamedTables, Part, TablePrintout
from ...report.tables import StatisticsTable
from ...vectors.inputs import as_number
from ..classical.adjustments import PAdjustment
from .contrasts import Choices
from .estimates import Estimates, side_named
from .grid.reference import predictor_named
from .grid.specs import names_of
from .joint import joint_test_of
from .letters import SYMBOLS, letter_table
from .multiplicity import method_named
from .table import MeansTable

ShownScale = Literal["link", "lp", "linear", "response"]
_TYPES = get_args(ShownScale)


def with_options(
    estimates: Estimates,
    *,
    infer: Any = None,
    level: float | None = None,
    adjust: Literal["tukey", "scheffe", "sidak", "dunnettx", "mvt"] | PAdjustment | None = None,
    by: Any = ...,
    type: ShownScale | None = None,
    null: Any = None,
    side: Any = None,
    delta: float | None = None,
    seed: Any = None,
) -> Estimates:
    """The estimates, to be shown as the user asks."""
    changes: dict[str, Any] = {}
    if infer is not None:
        if np.shape(infer) not in ((), (1,), (2,)) or np.asarray(infer).dtype != bool:
            raise FormulapiError("`infer` must be True, False, or a pair of them for intervals and for tests.")
        changes["has_intervals"], changes["has_tests"] = np.resize(infer, 2).tolist()
    if level is not None:
        changes["level"] = proportion("level", level)
    if adjust is not None:
        changes["adjust"] = method_named(adjust)
    if by is not ...:
        changes["by"] = names_of(by, estimates.axes, "by")
    if type is not None:
        changes["is_mapped_back"] = choose("type", type, _TYPES) == "response"
        if changes["is_mapped_back"] and estimates.why_not_undone:
            raise FormulapiError(estimates.why_not_undone)
    if seed is not None:
        changes["seed"] = int(random_generator(seed).integers(2**62))
    old = estimates.hypothesis
    new = old._replace(
        null=old.null if null is None else null,
        side=old.side if side is None else side_named(side),
        delta=old.delta if delta is None else abs(as_number("delta", delta)),
    )
    return replace(estimates, hypothesis=new, **changes)


def _methods_by_factor(chosen: Any, names: list[str]) -> dict[str, Any]:
    """A list is recycled. A dict that names the factors gives their methods; any other holds weights."""
    if isinstance(chosen, Mapping | pd.Series) and any(
        isinstance(each, str) or key in names for key, each in chosen.items()
    ):
        methods = {predictor_named(name, names, "interaction"): each for name, each in chosen.items()}
        if len(methods) < len(names):
            raise FormulapiError(f"`interaction` needs a method for each of {listing(names)}. Or put some in `by`.")
        return methods
    listed = list(chosen) if isinstance(chosen, list | tuple) and chosen else [chosen]
    if len(listed) > len(names) > 0:
        raise FormulapiError(f"`interaction` has {len(listed)} methods for {listing(names)}. Give one for each.")
    return dict(zip(names, itertools.cycle(listed)))


@dataclass(frozen=True, eq=False, repr=False)
class MarginalMeans(StatisticsTable):
    """Marginal means, trends or contrasts of them. It prints as its `summary()`, and is indexed as that is."""

    _estimates: Estimates

    def __len__(self) -> int:
        return len(self._estimates)

    def __iter__(self) -> Iterator[str]:
        return iter(self.to_frame())

    @spelled_out(with_options)
    def summary(self, infer: Any = None, **options: Any) -> MeansTable:
        """The table of estimates. Options that are left out stay as they were set.

        Parameters
        ----------
        infer : bool or pair of bool
            Whether to show intervals, and tests.
        level : float
            The confidence level.
        adjust : str
            "tukey", "scheffe", "sidak", "dunnettx", "mvt", or a method of `p_adjust`, whose intervals are
            Bonferroni's. It applies within each `by` group. Sidak's stands in for one that does not apply.
        by : str, list of str or None
            The predictors whose levels split the table into families.
        type : {"link", "response"}
            "response" maps the estimates and intervals back through the link and any transform of the response.
        null : float, list or dict
            The value that is tested, on the scale of the linear predictor. A dict or Series goes by its labels.
        side : {"=", "<", ">"}
            The alternative, for tests and intervals.
        delta : float
            The threshold of a test of equivalence; with `side`, of noninferiority or nonsuperiority.
        seed : int
            Of the "mvt" adjustment, which by default gives the same numbers every time.

        Examples
        --------
        >>> import formulapi as fp
        >>> means = fp.emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "group")
        >>> list(means.summary(infer=True).to_frame())
        ['group', 'emmean', 'SE', 'df', 'lower.CL', 'upper.CL', 't.ratio', 'p.value']
        """
        return with_options(self._estimates, infer=infer, **options).table()

    @spelled_out(with_options, but=["infer"])
    def confint(self, level: float | None = None, **options: Any) -> MeansTable:
        """The `summary` with intervals alone."""
        return self.summary([True, False], level=level, **options)

    @spelled_out(with_options, but=["infer"])
    def test(self, null: Any = None, *, joint: bool = False, **options: Any) -> MeansTable:
        """The `summary` with tests alone; or with `joint`, one F test for each group."""
        if not joint:
            return self.summary([False, True], null=null, **options)
        estimates = with_options(self._estimates, null=null, **options)
        neutral = {"adjust": "none", "side": side_named("="), "delta": 0}
        asked = {"adjust": estimates.adjust, **estimates.hypothesis._asdict()}
        if idle := [name for name in neutral if options.get(name) is not None and asked[name] != neutral[name]]:
            raise FormulapiError(f"`{idle[0]}` has no effect on a joint test. Leave it out, or leave out `joint`.")
        return joint_test_of(estimates)

    @spelled_out(with_options)
    def update(self, **options: Any) -> "MarginalMeans":
        """A copy with other defaults for the options of `summary`."""
        return MarginalMeans(with_options(self._estimates, **options))

    @spelled_out(with_options)
    def contrast(
        self,
        method: Any = "eff",
        *,
        interaction: Any = False,
        by: Any = ...,
        simple: Any = None,
        ref: Any = None,
        reverse: bool = False,
        include: Any = None,
        exclude: Any = None,
        **options: Any,
    ) -> Any:
        """Contrasts of the estimates within each `by` group. On a log or logit scale they map back to ratios.

        Parameters
        ----------
        method : str or dict
            "pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "consec", "mean_chg", "eff", "del.eff", "poly",
            "helmert" or "identity". A dict gives each contrast a list of weights, or a dict of them by label.
        interaction : bool, str, list or dict
            Take the products of each factor's contrasts: by `method`, by this one, or by one for each factor, in
            order or by name.
        by, simple : str or list of str, optional
            The predictors that make the groups; or those that are compared, with all others in `by`.
            `simple="each"` compares each predictor in turn, and the result is indexed by their names.
        ref : level or list of levels, optional
            The control of "trt.vs.ctrl". A level is a label, or a position from 1.
        reverse : bool
            Turn the differences round.
        include, exclude : list of levels, optional
            Compare only some.
        **options
            Those of `summary`, such as `adjust`.

        Examples
        --------
        >>> import formulapi as fp
        >>> means = fp.emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "group")
        >>> means.contrast({"treated": [-1, 0.5, 0.5]})
         contrast estimate    SE df t.ratio p.value
         treated    0.0615 0.241 27   0.255  0.8009
        """
        axes = self._estimates.axes
        if simple is not None and by is not ...:
            raise FormulapiError("`simple` puts all other predictors in `by`. Give only one of the two.")
        if isinstance(simple, str) and simple == "each" and simple not in axes:
            options.update(interaction=interaction, ref=ref, reverse=reverse, include=include, exclude=exclude)
            names = [name for name in axes if len(axes[name]) > 1] or list(axes)
            return SimpleContrasts({name: self.contrast(method, simple=[name], **options) for name in names})
        if simple is not None:
            compared = names_of(simple, axes, "simple")
            by = [name for name in axes if name not in compared]
        estimates, choices = with_options(self._estimates, by=by), Choices(ref, bool(reverse), include, exclude)
        if interaction is False or interaction is None:
            return MarginalMeans(estimates.contrasts(method, choices)).update(**options)
        methods = _methods_by_factor(method if interaction is True else interaction, estimates.primary)
        return MarginalMeans(estimates.interaction_contrasts(methods, choices)).update(**options)

    @spelled_out(contrast, but=["method"])
    def pairs(self, reverse: bool = False, **options: Any) -> Any:
        """All pairwise differences, with Tukey's adjustment. The options are those of `contrast`."""
        return self.contrast("pairwise", reverse=reverse, **options)

    def eff_size(self, sigma: float, edf: float, method: Any = "pairwise", **options: Any) -> "MarginalMeans":
        """Contrasts in units of `sigma`, an estimate with `edf` degrees of freedom: Cohen's d after any model.

        Use method="identity" for estimates that are contrasts already. The options are those of `contrast`.
        """
        if not (isinstance(edf, Real) and float(edf) > 0 and as_number("sigma", sigma) > 0):
            raise FormulapiError("`sigma` and `edf` must be positive numbers, such as fit.sigma and fit.df_residual.")
        found = self.contrast(method, **options)._estimates.standardised(float(sigma), float(edf))
        return MarginalMeans(with_options(found, adjust=options.get("adjust"), infer=options.get("infer")))

    def regrid(self) -> "MarginalMeans":
        """The estimates on the response's scale, so that their contrasts are differences and not ratios."""
        return MarginalMeans(self._estimates.regridded())

    @spelled_out(with_options)
    def cld(
        self, alpha: float = 0.05, *, letters: Any = SYMBOLS, sort: bool = True, reverse: bool = False, **options: Any
    ) -> MeansTable:
        """A compact letter display: two estimates share a symbol unless they differ at the level `alpha`.

        Parameters
        ----------
        alpha : float
        letters : str or list of str
            The symbols, in order.
        sort, reverse : bool
            Whether to sort the estimates, and whether to start from the largest.
        **options
            Those of `summary`. `adjust`, by default "tukey", is that of the comparisons.

        Examples
        --------
        >>> import formulapi as fp
        >>> means = fp.emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "group")
        >>> means.cld(letters="abc")[".group"].str.strip().tolist()
        ['a', 'ab', 'b']
        """
        estimates, adjust = with_options(self._estimates, **options), method_named(options.get("adjust") or "tukey")
        symbols = letters if isinstance(letters, str) else "".join(map(str, np.ravel(letters)))
        return letter_table(estimates, proportion("alpha", alpha), symbols, adjust, sort, reverse)

    @spelled_out(with_options)
    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the intervals, in a panel for each group, and return the figure. The options are those of `summary`."""
        return with_options(self._estimates, **options).intervals().plot(ax)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the estimates, on the scale of the linear predictor."""
        found = self._estimates.combinations
        is_known = np.isfinite(found.estimates)
        return pd.DataFrame(np.where(np.outer(is_known, is_known), found.covariance(), np.nan))

    def to_frame(self) -> pd.DataFrame:
        """The labels and the unrounded numbers, in emmeans's columns. What is not estimable is NaN."""
        return self._table.to_frame()

    def tidy(self, conf_int: bool | None = None, conf_level: float | None = None) -> pd.DataFrame:
        """The table with the snake_case names of R's broom, with tests and, if asked for or shown, intervals."""
        has_intervals = self._estimates.has_intervals if conf_int is None else bool(conf_int)
        return self.summary([has_intervals, True], level=conf_level).tidy()

    def _as_in_r(self, heading: str = "") -> "MarginalMeans":
        return MarginalMeans(replace(self._estimates, heading=heading or self._estimates.heading, follows_r=True))

    @cached_property
    def _table(self) -> MeansTable:
        return self._estimates.table()

    def _parts(self) -> list[Part]:
        return self._table._parts()

    def _grids(self) -> list[Grid]:
        return self._table._grids()


@dataclass(frozen=True, eq=False, repr=False)
class SimpleContrasts(NamedTables):
    """The result of `simple="each"`. Index it by a predictor's name for the contrasts of its levels."""

    _by_predictor: Mapping[str, MarginalMeans]

    def _members(self) -> Mapping[str, MarginalMeans]:
        return self._by_predictor

    def to_frame(self) -> pd.DataFrame:
        """All the contrasts, under an outer index of the predictors."""
        return pd.concat({name: self[name].to_frame() for name in self})

    @spelled_out(with_options, but=["by"])
    def summary(self, infer: Any = None, **options: Any) -> "SimpleContrasts":
        """All the contrasts, with these options of `MarginalMeans.summary`."""
        return SimpleContrasts({name: self[name].update(infer=infer, **options) for name in self})

    @spelled_out(with_options, but=["infer", "by"])
    def confint(self, level: float | None = None, **options: Any) -> "SimpleContrasts":
        """All the contrasts, with intervals."""
        return self.summary([True, False], level=level, **options)

    def _parts(self) -> list[Part]:
        tables = ([f"$`simple contrasts for {escaped(name)}`", *self[name]._parts(), ""] for name in self)
        return [part for table in tables for part in table][:-1]


@dataclass(frozen=True, eq=False, repr=False)
class MeansAndContrasts(TablePrintout):
    """The result of `emmeans` with a method on the left of the formula: `emmeans` and their `contrasts`."""

    emmeans: MarginalMeans
    contrasts: MarginalMeans
    _name: str = "emmeans"

    @property
    def emtrends(self) -> MarginalMeans:
        """R's name for `emmeans` if they are trends."""
        return self.emmeans

    def __iter__(self) -> Iterator[MarginalMeans]:
        return iter((self.emmeans, self.contrasts))

    def _members(self) -> Mapping[str, MarginalMeans]:
        return {self._name: self.emmeans, "contrasts": self.contrasts}

    def to_frame(self) -> pd.DataFrame:
        """The means above the contrasts, under an outer index that tells them apart."""
        return pd.concat({name: member.to_frame() for name, member in self._members().items()})

    @spelled_out(with_options)
    def summary(self, infer: Any = None, **options: Any) -> "MeansAndContrasts":
        """The means and the contrasts, with these options of `MarginalMeans.summary`."""
        means, contrasts = (each.update(infer=infer, **options) for each in self)
        return replace(self, emmeans=means, contrasts=contrasts)

    @spelled_out(with_options, but=["infer"])
    def confint(self, level: float | None = None, **options: Any) -> "MeansAndContrasts":
        """The means and the contrasts, with intervals."""
        return self.summary([True, False], level=level, **options)

    @spelled_out(with_options, but=["infer"])
    def test(self, null: Any = None, **options: Any) -> "MeansAndContrasts":
        """The means and the contrasts, with tests."""
        return self.summary([False, True], null=null, **options)

    @spelled_out(MarginalMeans.contrast)
    def contrast(self, method: Any = "eff", **options: Any) -> Any:
        """Other contrasts of the means."""
        return self.emmeans.contrast(method, **options)

    @spelled_out(MarginalMeans.pairs)
    def pairs(self, reverse: bool = False, **options: Any) -> Any:
        """The pairwise differences of the means."""
        return self.emmeans.pairs(reverse, **options)

    @spelled_out(MarginalMeans.cld)
    def cld(self, alpha: float = 0.05, **options: Any) -> MeansTable:
        """The compact letter display of the means."""
        return self.emmeans.cld(alpha, **options)

    @spelled_out(with_options)
    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the means, and return the figure."""
        return self.emmeans.plot(ax, **options)

    def _as_in_r(self, heading: str = "") -> "MeansAndContrasts":
        name = f"{heading}s" if heading else self._name
        return MeansAndContrasts(self.emmeans._as_in_r(heading), self.contrasts._as_in_r(), name)

    def _parts(self) -> list[Part]:
        return [f"${self._name}", *self.emmeans._parts(), "", "$contrasts", *self.contrasts._parts()]
