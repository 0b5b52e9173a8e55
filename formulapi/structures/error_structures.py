"""nlme's descriptions of the errors, and how a call's arguments are read as them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from .._support.errors import FormulapiError, listing
from ..design.prepare import Reading
from ..evaluate.binder import Binder
from ..formula.deparse import deparse
from ..formula.nodes import Argument, Call, Chain, Formula, Keyword, Name, Node, Number, Unary, join, names_in
from ..formula.parser import parse_expression, parse_formula
from ..formula.terms import terms_of
from ..frame.call import ModelCall
from ..frame.recipe import Recipe, make_recipe

_ONE = Number(1)
_FITTED = parse_expression("fitted(.)")


@dataclass(frozen=True, repr=False)
class ErrorStructure:
    """A correlation structure or variance function for `gls`, which prints as the R code that makes it."""

    _kind: str
    _form: Node = _ONE
    _value: float | None = None
    _is_fixed: bool = False
    _members: tuple["ErrorStructure", ...] = ()

    @property
    def r_code(self) -> str:
        """The R code that makes it."""
        if self._members:
            return f"varComb({', '.join(each.r_code for each in self._members)})"
        arguments = [f"form = ~{deparse(self._form)}"]
        if self._value is not None and self._kind.startswith("cor"):
            arguments = [repr(self._value), *arguments, *["fixed = TRUE"] * self._is_fixed]
        elif self._is_fixed:
            arguments.append(f"fixed = {self._value!r}")
        return f"{self._kind}({', '.join(arguments)})"

    def __repr__(self) -> str:
        return self.r_code

    def _within(self, groups: Node) -> "ErrorStructure":
        """The structure in these groups, unless it names its own."""
        has_groups = isinstance(self._form, Chain) and self._form.operators == ("|",)
        return self if has_groups else replace(self, _form=join("|", [self._form, groups]))


@dataclass(frozen=True)
class Structure:
    """An `ErrorStructure` with its formula read. `covariate` and `groups` are variables of the model frame."""

    kind: str
    formula: str
    covariate: Node | None
    groups: tuple[Node, ...]
    value: float | None
    is_fixed: bool

    @classmethod
    def of(cls, given: ErrorStructure) -> "Structure":
        form = given._form
        groups: tuple[Node, ...] = ()
        if isinstance(form, Chain) and form.operators == ("|",):
            form, by = form.operands
            groups = by.operands if isinstance(by, Chain) and set(by.operators) <= set("*/") else (by,)
            if any(isinstance(each, Chain) for each in groups):
                raise FormulapiError(
                    f"The groups `{deparse(by)}` could be combined or computed. For each combination write a / b; "
                    "for arithmetic, put it in I()."
                )
        covariate = None if form == _ONE else form if form == _FITTED else _variable(form)
        if covariate is None and given._kind in ("varPower", "varExp"):
            raise FormulapiError(f'{given._kind} needs a covariate, as in form="~ x" or form="~ x | group".')
        if covariate is not None and given._kind == "varIdent":
            raise FormulapiError(f'varIdent takes groups, not a covariate. Write form="~ 1 | {deparse(form)}".')
        text = f"~{deparse(given._form)}"
        return cls(given._kind, text, covariate, tuple(map(_variable, groups)), given._value, given._is_fixed)

    @property
    def follows_mean(self) -> bool:
        return self.covariate == _FITTED

    @property
    def variables(self) -> list[Node]:
        return [*([] if self.covariate is None or self.follows_mean else [self.covariate]), *self.groups]


def _variable(node: Node) -> Node:
    return node if isinstance(node, Name | Call) else Call("I", (Argument(node),))


def _structure(kind: str, form: Any, value: Any = None, is_fixed: bool = False) -> ErrorStructure:
    if not isinstance(form, str) or (formula := parse_formula(form)).response is not None:
        raise FormulapiError(f'The `form` of {kind} must be a one-sided formula in a string, such as "~ x | group".')
    if value is not None and not (isinstance(value, Real) and abs(float(value)) < float("inf")):
        raise FormulapiError(f'The parameter of {kind} must be one number, not {value!r}. Name a formula: form="~ x".')
    return ErrorStructure(kind, formula.predictors, None if value is None else float(value), is_fixed)


def cor_ar1(value: float | None = None, form: str = "~ 1", fixed: bool = False) -> ErrorStructure:
    """Errors whose correlation falls as a power of the whole number of steps between them: nlme's `corAR1`.

    Parameters
    ----------
    value : float, optional
        The correlation one step apart, at which the search starts.
    form : str
        `"~ time | group"`. Without a time, the rows are in order; different groups are independent.
    fixed : bool
        Hold the correlation at `value`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.gls("Employed ~ GNP", fp.data("longley"), fp.cor_ar1(form="~ Year")).correlation, 2)
    0.32
    """
    return _structure("corAR1", form, 0 if fixed and value is None else value, fixed)


def cor_car1(value: float | None = None, form: str = "~ 1", fixed: bool = False) -> ErrorStructure:
    """`cor_ar1` in continuous time, with a positive correlation: nlme's `corCAR1`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.cor_car1(form="~ Time | Subject")
    corCAR1(form = ~Time | Subject)
    """
    return _structure("corCAR1", form, 0.2 if fixed and value is None else value, fixed)


def cor_comp_symm(value: float | None = None, form: str = "~ 1", fixed: bool = False) -> ErrorStructure:
    """One correlation between any two errors of a group: nlme's `corCompSymm`. The arguments are those of `cor_ar1`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.gls("extra ~ group", fp.data("sleep"), fp.cor_comp_symm(form="~ 1 | ID")).correlation, 2)
    0.79
    """
    return _structure("corCompSymm", form, 0 if fixed and value is None else value, fixed)


def var_ident(value: None = None, form: str = "~ 1") -> ErrorStructure:
    """A standard deviation for each group of `form="~ 1 | group"`: nlme's `varIdent`. The search needs no `value`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.gls("extra ~ group", fp.data("sleep"), weights=fp.var_ident(form="~ 1 | group")).variance_coef.round(2)
    1    1.00
    2    1.12
    dtype: float64
    """
    return _structure("varIdent", value if isinstance(value, str) else form)


def var_power(value: float | None = None, form: str = "~ fitted(.)", fixed: float | None = None) -> ErrorStructure:
    """A standard deviation that is a power of a covariate's size: nlme's `varPower`.

    Parameters
    ----------
    value : float, optional
        R's start, which the search does not need.
    form : str
        `"~ x"`, or `"~ x | group"` for a power in each group. By default, the fitted mean.
    fixed : float, optional
        A known power.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.gls("dist ~ speed", fp.data("cars"), weights=fp.var_power(form="~ speed")).variance_coef.round(2).to_dict()
    {'power': 0.8}
    """
    return _structure("varPower", form, value if fixed is None else fixed, fixed is not None)


def var_exp(value: float | None = None, form: str = "~ fitted(.)", fixed: float | None = None) -> ErrorStructure:
    """A standard deviation that is exponential in a covariate: nlme's `varExp`. See `var_power` for the arguments.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.var_exp(form="~ speed")
    varExp(form = ~speed)
    """
    return _structure("varExp", form, value if fixed is None else fixed, fixed is not None)


def var_fixed(value: str) -> ErrorStructure:
    """A variance that is proportional to a covariate: nlme's `varFixed`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.gls("dist ~ speed", fp.data("cars"), weights=fp.var_fixed("~ speed")).sigma, 3)
    3.813
    """
    return _structure("varFixed", value, 0.5, is_fixed=True)


def var_comb(*functions: ErrorStructure) -> ErrorStructure:
    """The product of variance functions: nlme's `varComb`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.var_comb(fp.var_exp(form="~ x"), fp.var_ident(form="~ 1 | g"))
    varComb(varExp(form = ~x), varIdent(form = ~1 | g))
    """
    if not functions or not all(isinstance(each, ErrorStructure) and each._kind[:3] == "var" for each in functions):
        raise FormulapiError('var_comb takes variance functions, such as var_power(form="~ x").')
    return ErrorStructure("varComb", _members=tuple(part for each in functions for part in each._members or [each]))


_MAKERS: dict[str, Callable[..., ErrorStructure]] = {
    "corAR1": cor_ar1,
    "corCAR1": cor_car1,
    "corCompSymm": cor_comp_symm,
    "varIdent": var_ident,
    "varPower": var_power,
    "varExp": var_exp,
    "varFixed": var_fixed,
    "varComb": var_comb,
}


def _evaluated(node: Node) -> Any:
    """The structure that R code makes, or one of its arguments."""
    match node:
        case Number(value):
            return value
        case Unary("-", Number(value)):
            return -value
        case Keyword("TRUE" | "FALSE" as text):
            return text == "TRUE"
        case Unary("~", _):
            return deparse(node)
        case Call(function, arguments) if function in _MAKERS:
            named = {each.name: _evaluated(each.value) for each in arguments if each.name}
            try:
                return _MAKERS[function](*(_evaluated(each.value) for each in arguments if not each.name), **named)
            except TypeError as error:
                raise FormulapiError(f"In {deparse(node)}: {error}.") from None
    raise FormulapiError(
        f"The model cannot read {deparse(node)}. It knows {listing(_MAKERS, 8)}, of numbers and formulas."
    )


def read_correlation(given: Any) -> ErrorStructure | None:
    found = _evaluated(parse_expression(given)) if isinstance(given, str) else given
    if found is None or (isinstance(found, ErrorStructure) and found._kind.startswith("cor")):
        return found
    raise FormulapiError('`correlation` must be a structure such as cor_ar1(form="~ time | group").')


def read_weights(given: Any) -> Any:
    """A variance function if it is one or spells one; otherwise weights as for `lm`."""
    if isinstance(given, str):
        match node := parse_expression(given):
            case Unary("~", _):
                return var_fixed(given)
            case Call(function, _) if function.startswith("var") and function[3:4].isupper():
                given = _evaluated(node)
    if isinstance(given, ErrorStructure) and not given._kind.startswith("var"):
        raise FormulapiError(f"{given._kind} is not a variance function. Pass it as correlation=.")
    return given


def structures_of(call: ModelCall) -> tuple[Structure | None, list[Structure]]:
    """The call's correlation structure and variance functions."""
    correlation, weights = call.arguments["correlation"], call.arguments["weights"]
    functions = weights._members or (weights,) if isinstance(weights, ErrorStructure) else ()
    variances = [each for each in map(Structure.of, functions) if each.kind != "varIdent" or each.groups]
    return correlation and Structure.of(correlation), variances


class GlsReading(Reading):
    """The structures' variables join the model frame, and get no design."""

    def recipe(self, call: ModelCall, binder: Binder) -> Recipe:
        correlation, variances = structures_of(call)
        nodes = [node for each in (correlation, *variances) if each for node in each.variables]
        response = set(names_in(call.formula.response)) - set(names_in(call.formula.predictors))
        if response and any(response <= set(names_in(node)) for each in variances for node in each.variables):
            raise FormulapiError('The variance cannot depend on the response. For its mean, write form="~ fitted(.)".')
        rows = {name: call.arguments[name] for name in ("subset", "weights", "offset", "na_action")}
        if isinstance(rows["weights"], ErrorStructure):
            rows["weights"] = None
        further = replace(terms_of(Formula(None, join("+", [_ONE, *nodes]))), offsets=())
        terms, parts = self.terms(call)
        return make_recipe(binder, terms, *parts.values(), *(each.groups for each in terms.specials), further, **rows)
