"""R's spellings from emmeans and multcomp."""

from typing import Any

from ..inference.means import emmeans as means
from .extractors import called

_RENAMED = {"vcov_": "vcov", "Letters": "letters", "reversed": "reverse", "decreasing": "reverse"}


def _renamed(options: dict[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in options.items()}


def emmeans(object: Any, specs: Any, by: Any = None, **options: Any) -> Any:
    """`formulapi.emmeans`, with R's `vcov_`. `lsmeans` is the same, but heads the estimates `lsmean`.

    Examples
    --------
    >>> import formulapi as fp
    >>> lsmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group")["lsmean"].round(2).tolist()
    [5.03, 4.66, 5.53]
    """
    return means.emmeans(object, specs, by=by, **_renamed(options))


def lsmeans(object: Any, specs: Any, by: Any = None, **options: Any) -> Any:
    return emmeans(object, specs, by, **options)._headed("lsmean")


lsmeans.__doc__ = emmeans.__doc__


def emtrends(object: Any, specs: Any, var: str, **options: Any) -> Any:
    """`formulapi.emtrends`, with R's `vcov_`.

    Examples
    --------
    >>> import formulapi as fp
    >>> emtrends(fp.lm("mpg ~ wt * am", fp.data("mtcars")), "~ am", "wt")["wt.trend"].round(2).tolist()
    [-3.79, -9.08]
    """
    return means.emtrends(object, specs, var, **_renamed(options))


def contrast(object: Any, method: Any = "eff", **options: Any) -> Any:
    """The `contrast()` of marginal means.

    Examples
    --------
    >>> import formulapi as fp
    >>> groups = emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group")
    >>> contrast(groups, "consec")["estimate"].round(3).tolist()
    [-0.371, 0.865]
    """
    return called(object, "contrast", method, **options)


def pairs(x: Any, reverse: bool = False, **options: Any) -> Any:
    """The `pairs()` of marginal means. For R's matrix of scatterplots, use pandas' `scatter_matrix`.

    Examples
    --------
    >>> import formulapi as fp
    >>> pairs(emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group"))["contrast"].tolist()
    ['ctrl - trt1', 'ctrl - trt2', 'trt1 - trt2']
    """
    return called(x, "pairs", reverse, **options)


def test(object: Any, null: Any = None, **options: Any) -> Any:
    """The `test()` of marginal means.

    Examples
    --------
    >>> import formulapi as fp
    >>> test(emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group"), 5)["p.value"].round(3).tolist()
    [0.872, 0.097, 0.013]
    """
    return called(object, "test", null, **options)


vars(test)["__test__"] = False  # or pytest would run it in every module that has the star import


def regrid(object: Any) -> Any:
    """The `regrid()` of marginal means.

    Examples
    --------
    >>> import formulapi as fp
    >>> wools = emmeans(fp.lm("log(breaks) ~ wool", fp.data("warpbreaks")), "~ wool")
    >>> pairs(regrid(wools))["estimate"].round(2).tolist()
    [3.89]
    """
    return called(object, "regrid")


def cld(object: Any, **options: Any) -> Any:
    """The compact letter display of marginal means, or of `glht`'s pairwise comparisons.

    Examples
    --------
    >>> import formulapi as fp
    >>> groups = emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group")
    >>> cld(groups, Letters="ABC")[".group"].str.strip().tolist()
    ['A', 'AB', 'B']
    """
    return called(object, "cld", **_renamed(options))
