"""The kinds of saved fit. Each family of models says, in its `saving` module, how its own are written and read."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from .._support.errors import FormulapiError
from ..formula.nodes import PLAIN, Grammar
from ..report.printout import Printout
from .archive import Entry
from .restored import Attributes
from .rows import repeated, write_rows


class Context(NamedTuple):
    """What is read before the model's own entry."""

    call: Any  # None for a series
    frame: Any
    env: Any


Restored = tuple[type, Attributes]  # a model's class, and what it has beside its call, variables and estimates

# By name, since the families stand above this package, and a process should import only those that it opens.
_KINDS_IN = {
    "fits.many": "many",
    "models.categorical": "multinom polr",
    "models.components": "components",
    "models.discriminant": "lda qda",
    "models.forecast": "arima garch gbm naive",
    "models.glm": "glm glm_nb",
    "models.glmnet": "cv_glmnet glmnet glmnet_path",
    "models.gls": "gls hetlm",
    "models.learners": "tree",
    "models.linear": "aov aov_strata lm lm_responses manova",
    "models.loess": "loess",
    "models.mixed": "glmer_nb lme mixed",
    "models.nls": "nls",
    "models.panel": "fixest ivreg plm",
    "models.rlm": "rlm",
    "models.rq": "rq rq_quantiles",
    "models.smooth": "gam",
    "models.smooth.smoothing_spline": "smooth_spline",
    "models.survival": "coxph intreg survreg tobit",
    "models.zeros": "two_part",
    "r": "lm_list",
}


@dataclass(frozen=True, eq=False)
class Form:
    """How the fits of one class are saved. Making one registers it."""

    kind: str  # the name in files, which never changes
    fit: Any  # the class
    functions: tuple[Callable[..., Any], ...]  # that make such fits
    write: Callable[[Any], Entry] | None = None  # what the model needs to predict; None if that is its rows
    read: Callable[[Entry, Context], Restored] | None = None
    grammar: Grammar = PLAIN
    reported: tuple[str, ...] = ()  # further properties and methods whose results are kept, since they take rows
    variables: Callable[[Any], Collection[str]] = lambda model: model.recipe_for("prediction").variables
    write_rows: Callable[[Any], Entry] = write_rows
    with_rows: Callable[[Entry, Context], Printout] = lambda document, context: repeated(context.call)
    settings: Mapping[str, str] = field(default_factory=dict)  # the fit's fields beside its model, by name in files

    def __post_init__(self) -> None:
        _FORMS[self.kind] = _FORMS[self.fit] = self

    def fit_of(self, model: Any, document: Entry) -> Any:
        return self.fit(model, **{own: document["settings"][name] for name, own in self.settings.items()})


_FORMS: dict[object, Form] = {}


def form_of(fit: Printout) -> Form:
    for kind in type(fit).__mro__:
        for package in _KINDS_IN:
            if kind.__module__.startswith(f"formulapi.{package}."):
                import_module(f"formulapi.{package}.saving")
        if kind in _FORMS:
            return _FORMS[kind]
    raise FormulapiError(
        f"A {type(fit).__name__} has no form in a file. If it is a part of another fit, save that one whole."
    )


def form_named(kind: str) -> Form:
    if kind not in _FORMS:
        packages = [package for package, kinds in _KINDS_IN.items() if kind in kinds.split()]
        if not packages:
            raise FormulapiError(f"The file holds a {kind!r:.40} fit, which this release lacks. Upgrade formulapi.")
        import_module(f"formulapi.{packages[0]}.saving")
    return _FORMS[kind]
