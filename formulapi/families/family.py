"""The families of glm: a response distribution with a link."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import FormulapiError, listing
from ..formula.nodes import Call, Name, String
from ..formula.parser import parse_expression
from ..solve.glm import distributions
from ..solve.glm.distributions import Distribution
from ..solve.glm.links import LINKS, Link

_PROBABILITY_LINKS = ("logit", "probit", "cloglog", "cauchit", "log", "identity")
_COUNT_LINKS = ("log", "identity", "sqrt", "inverse")


@dataclass(frozen=True, repr=False)
class Family:
    """A family of glm. Call it to choose another link, as in `binomial(link="probit")`.

    The families are `gaussian`, `binomial`, `poisson`, `Gamma`, `inverse_gaussian`, `quasibinomial`
    and `quasipoisson`.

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
        if link is not None and link not in self.links:
            raise FormulapiError(f"The {self.family} family takes the links {listing(self.links)}, not {link!r}.")
        return replace(self, link=link or self.links[0], r_code=self.family + (f'(link = "{link}")' if link else "()"))

    def __repr__(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"

    @property
    def link_functions(self) -> Link:
        return LINKS[self.link]

    @property
    def mean_name(self) -> str:
        """What a table of means calls the mean."""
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


def family_of(given: Any) -> Family:
    """A family, its name, or R's code for it such as `binomial(link = probit)`."""
    if isinstance(given, Family):
        return given
    name: str | None = None
    link = None
    match parse_expression(given) if isinstance(given, str) else None:
        case Name(name) | Call(name, ()):
            pass
        case Call(name, (argument,)) if isinstance(argument.value, Name | String):
            link = argument.value.text
    for known, family in _FAMILIES.items():
        if known.lower() == str(name).lower().replace("_", "."):
            return family(link)
    is_table = hasattr(given, "columns") or isinstance(given, dict)
    raise FormulapiError(
        f"`family` must be one of {listing(_FAMILIES, 7)}"
        + (". As in R it is glm's second argument, so pass the table as data=." if is_table else f", not {given!r}.")
    )
