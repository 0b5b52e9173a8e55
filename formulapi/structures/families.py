"""The families of glm: a response distribution with a link."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from .._support.argument_names import check_methods
from .._support.arguments import choose
from .._support.arrays import Floats
from .._support.errors import FormulapiError, listing
from ..formula.deparse import deparse
from ..formula.nodes import Argument, Call, Name, Node, Number, String
from ..formula.parser import parse_expression
from ..numerics.irls import distributions
from ..numerics.irls.distributions import Distribution
from ..numerics.irls.links import LINKS, Link
from ..report.numbers import as_character, format_number

_PROBABILITY_LINKS = ("logit", "probit", "cloglog", "cauchit", "log", "identity")
_COUNT_LINKS = ("log", "identity", "sqrt", "inverse")


@dataclass(frozen=True, repr=False)
class Family:
    """A family of glm. Call it to choose another link, as in `binomial(link="probit")`.

    The families are `gaussian`, `binomial`, `poisson`, `Gamma`, `inverse_gaussian`, `quasibinomial`
    and `quasipoisson`, and those that `quasi` and `negative_binomial` make.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.binomial(link="probit").link
    'probit'
    """

    family: str
    link: str
    r_code: str
    distribution: Distribution = field(compare=False)
    links: tuple[str, ...]  # the first is the default
    has_fixed_dispersion: bool = False
    has_likelihood: bool = True

    def __call__(self, link: str | None = None) -> "Family":
        if link is not None and (not isinstance(link, str) or link not in self.links):
            raise FormulapiError(f"The {self.family} family takes the links {listing(self.links)}, not {link!r}.")
        call = parse_expression(self.r_code)
        others = [each for each in call.arguments if each.name != "link"] if isinstance(call, Call) else []
        arguments = (*others, *[Argument(String(link or ""), "link")] * bool(link))
        return replace(self, link=link or self.links[0], r_code=deparse(Call(self.r_code.split("(")[0], arguments)))

    def __repr__(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"

    @property
    def link_functions(self) -> Link:
        return LINKS[self.link]

    @property
    def mean_name(self) -> str:
        """The header of the mean in a table of marginal means."""
        return {"binomial": "prob", "poisson": "rate"}.get(self.family.removeprefix("quasi"), "response")

    def linkinv(self, eta: Any) -> Any:
        """The mean that belongs to a linear predictor."""
        with np.errstate(all="ignore"):
            return self.link_functions.inverse(eta)

    def mean_in_range(self, eta: Floats) -> Floats:
        """`linkinv`, continued monotonically where the predictor leaves the link's domain."""
        if self.link_functions.needs_positive or (self.link == "inverse" and self.distribution.lowest == 0):
            eta = np.maximum(eta, 0.0)
        return np.clip(self.linkinv(eta), self.distribution.lowest, self.distribution.highest)

    def mean_bounds(self, eta: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """The lower and upper means where the linear predictor is `margin` away."""
        margin = -margin if (self.link_functions.power or 0) < 0 else margin
        return self.mean_in_range(eta - margin), self.mean_in_range(eta + margin)


check_methods(Family)


def _family(name: str, distribution: Distribution, links: tuple[str, ...], **traits: bool) -> Family:
    return Family(name, links[0], name, distribution, links, **traits)


gaussian = _family("gaussian", distributions.Gaussian(), ("identity", "log", "inverse", "sqrt"))
binomial = _family("binomial", distributions.Binomial(), _PROBABILITY_LINKS, has_fixed_dispersion=True)
poisson = _family("poisson", distributions.Poisson(), _COUNT_LINKS, has_fixed_dispersion=True)
Gamma = _family("Gamma", distributions.Gamma(), ("inverse", "identity", "log", "sqrt"))
inverse_gaussian = _family(
    "inverse.gaussian", distributions.InverseGaussian(), ("1/mu^2", "inverse", "identity", "log", "sqrt")
)
quasibinomial = _family("quasibinomial", distributions.Binomial(), _PROBABILITY_LINKS, has_likelihood=False)
quasipoisson = _family("quasipoisson", distributions.Poisson(), _COUNT_LINKS, has_likelihood=False)
_FAMILIES = {
    each.family: each for each in (gaussian, binomial, poisson, Gamma, inverse_gaussian, quasibinomial, quasipoisson)
}


_VARIANCES: dict[str, Distribution] = {
    "constant": distributions.Gaussian(),
    "mu(1-mu)": distributions.QuasiBinomial(),
    "mu": distributions.QuasiPoisson(),
    "mu^2": distributions.QuasiGamma(),
    "mu^3": distributions.InverseGaussian(),
}


def quasi(link: str = "identity", variance: str = "constant") -> Family:
    """A family of glm that states only how the variance follows the mean. It has no likelihood.

    Parameters
    ----------
    link : {"identity", "log", "sqrt", "inverse", "1/mu^2", "logit", "probit", "cloglog", "cauchit"}
    variance : {"constant", "mu(1-mu)", "mu", "mu^2", "mu^3"}

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.glm("breaks ~ wool", fp.quasi("log", "mu^2"), fp.data("warpbreaks")).dispersion, 3)
    0.198
    """
    variance = choose("variance", variance.replace(" ", "") if isinstance(variance, str) else variance, _VARIANCES)
    code, links = f'quasi(variance = "{variance}")', tuple(dict.fromkeys(["identity", *LINKS]))
    return Family("quasi", "identity", code, _VARIANCES[variance], links, has_likelihood=False)(link)


def negative_binomial(theta: float, link: str = "log") -> Family:
    """The family of glm for counts whose variance is mean + mean² / theta, at a known theta. `glm_nb` estimates it.

    Parameters
    ----------
    theta : float
    link : {"log", "sqrt", "identity"}

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.negative_binomial(2).family
    'Negative Binomial(2)'
    """
    if not (isinstance(theta, Real) and 0 < float(theta) < np.inf):
        raise FormulapiError(f"`theta` must be a positive number, not {theta!r:.60}. To estimate it, use glm_nb.")
    name, links = f"Negative Binomial({format_number(round(float(theta), 4))})", ("log", "sqrt", "identity")
    family = Family(
        name, "log", f"negative.binomial({as_character(theta)})", distributions.NegativeBinomial(theta), links
    )
    return family if link == "log" else family(link)


_MAKERS: dict[str, Callable[..., Family]] = {**_FAMILIES, "quasi": quasi, "negative.binomial": negative_binomial}


def family_of(given: Any) -> Family:
    """A family, its name, or R's code for it such as `binomial(link = probit)`."""
    if isinstance(given, Family):
        return given
    name: str | None = None
    arguments = []
    match parse_expression(given) if isinstance(given, str) else None:
        case Name(name):
            pass
        case Call(name, written):
            arguments = [(each.name, _constant(each.value)) for each in written]
    for known, make in _MAKERS.items():
        if (inspect.isfunction(given) and inspect.unwrap(given) is make) or known.lower() == str(name).lower().replace(
            "_", "."
        ):
            values, named = [value for key, value in arguments if not key], {k: value for k, value in arguments if k}
            try:
                inspect.signature(make).bind(*values, **named)
            except TypeError as error:
                raise FormulapiError(f"The {known} family: {error}. See its help for what it takes.") from None
            return make(*values, **named)
    is_table = hasattr(given, "columns") or isinstance(given, dict)
    raise FormulapiError(
        f"`family` must be one of {listing(_MAKERS, 9)}"
        + (
            ". As in R it is glm's second argument and glmer's third: pass the table as data=."
            if is_table
            else f", not {given!r}."
        )
    )


def _constant(node: Node | None) -> str | float | None:
    if isinstance(node, Number):
        return node.value
    return node.text if isinstance(node, Name | String) else None if node is None else deparse(node).replace(" ", "")
