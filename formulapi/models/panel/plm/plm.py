"""Linear models of panels, as in R's plm package."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, get_args

from ...._support.arguments import choose
from ...._support.errors import FormulapiError
from ....design.variables import survey
from ....evaluate.source import MemorySource
from ....formula.deparse import deparse
from ....formula.nodes import Argument, Call, Name
from ....frame.assemble import training_frame
from ....frame.call import ModelCall, record
from ....frame.recipe import NaAction, make_recipe
from ..tables import without_intercept, without_shifts, without_weightless
from .components import Method
from .fit import PanelFit
from .index import PanelBinder, index_names
from .model import STEP, PanelModel, Setting

Effect = Literal["individual", "time", "twoways"]
Estimator = Literal["within", "random", "pooling", "between", "fd"]


def plm(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    effect: Effect | None = None,
    model: Estimator | None = None,
    random_method: Method | None = None,
    index: Any = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> PanelFit:
    """Fit a linear model to a panel, balanced or not, as R's `plm` does.

    Parameters
    ----------
    formula : str
        `lag(x, k)`, `lead(x, k)` and `diff(x, k)` follow the index, and are missing across a gap. A column of the index
        is a factor, as in R. Instruments follow a bar, as for `ivreg`, except with random effects.
    data, subset, weights, na_action, env
        As for `lm`. Weights are for "within" and "pooling".
    effect : {"individual", "time", "twoways"}, optional
    model : {"within", "random", "pooling", "between", "fd"}, optional
        Fixed effects, the default; random effects; none; the groups' means; or first differences.
    random_method : {"swar", "amemiya", "walhus", "nerlove"}, optional
        How the variances of random effects are estimated; by default as by Swamy and Arora.
    index : list of str, optional
        The columns of the individual and the period; by default the first two. No pair may occur twice.
    small_sample : bool
        Give t intervals, with Satterthwaite's df for random effects; take no first difference across a gap, and no
        lag across a month or category that all lack; and weight the means of a weighted within model.
        False gives plm's numbers.

    Returns
    -------
    PanelFit

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.plm("uptake ~ log(conc) + Type", fp.data("CO2"), index="Plant", model="random")
    >>> fit.components.round(2).to_dict()
    {'idiosyncratic': 20.25, 'individual': 18.49}
    """
    call = record(plm, locals(), PanelModel.reading.grammar)
    choices = _choices(call)
    call, reading = replace(call, arguments={**call.arguments, "model": choices[0]}), PanelModel.reading
    names = index_names(index, call.table)
    binder = PanelBinder(MemorySource(call.table), call.workspace, names, sees_gaps=bool(small_sample))
    terms, parts = reading.terms(call)
    labels = [deparse(Name(name)) for name in names]
    as_factors = {label: Call("factor", (Argument(Name(name)),)) for label, name in zip(labels, names, strict=True)}
    every = [
        replace(each, variables={label: as_factors.get(label, node) for label, node in each.variables.items()})
        for each in (terms, *parts.values())
    ]
    recipe = make_recipe(binder, *every, subset=subset, weights=weights, na_action=na_action)
    pair = labels[0], labels[1] if len(labels) > 1 else "(time)"
    added = dict(zip(pair, (binder.individual, binder.time), strict=True))
    if choices[0] == "fd" and small_sample:
        added[STEP] = binder.column(STEP, binder.steps())
    variables = recipe.variables
    removed = {label: bound for label, bound in recipe.removed.items() if label not in added}
    recipe = replace(recipe, variables={**added, **variables}, removed=removed)
    frame = without_weightless(training_frame(recipe, binder.source.reader, binder.index))
    found = survey(replace(frame, stores={label: frame.stores[label] for label in variables}))
    design = without_shifts(reading.design(call, recipe, found))
    setting = Setting(*choices, pair, binder.shifts)
    fitted = PanelModel.estimate(call, frame, without_intercept(design) if choices[0] == "within" else design, setting)
    if not fitted.rank:
        raise FormulapiError(
            "No regressor is left to estimate: the model removes all there is of them. Add one that varies, "
            "or use another `model`."
        )
    fitted.warn_of_dropped()
    return PanelFit(fitted)


def _choices(call: ModelCall) -> tuple[str, str, str]:
    given = call.arguments
    model = choose("model", "within" if given["model"] is None else given["model"], get_args(Estimator))
    effect = choose("effect", "individual" if given["effect"] is None else given["effect"], get_args(Effect))
    method = choose(
        "random_method", "swar" if given["random_method"] is None else given["random_method"], get_args(Method)
    )
    if (model, effect) in (("fd", "time"), ("fd", "twoways"), ("between", "twoways")):
        raise FormulapiError(
            f'model="{model}" takes no effect="{effect}". Put the period among the regressors, or use "within".'
        )
    if given["weights"] is not None and model not in ("within", "pooling"):
        raise FormulapiError(
            f'model="{model}" takes no weights. Use "within" or "pooling", or lmer for random effects.'
        )
    if call.formula.parts and model == "random":
        raise FormulapiError('Random effects take no instruments here. Use model="within" or "pooling".')
    return model, effect, method
