"""Makes R's `d`, `p`, `q` and `r` functions from the description of a family of distributions."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support.arrays import Floats
from ..vectors.inputs import as_switch, refuse_where
from .distributions import check_probabilities
from .documentation import documented
from .random import on_stream
from .recycling import elementwise

Function = Callable[..., Any]
_RULES: dict[str, Callable[[Floats], Any]] = {
    "finite": np.isfinite,
    "finite and positive": lambda x: (x > 0) & (x < np.inf),
    "finite and 0 or more": lambda x: (x >= 0) & (x < np.inf),
    "a whole number of 0 or more": lambda x: (x >= 0) & (np.abs(x - np.round(x)) < 1e-7),
    "from 0 to 1": lambda x: (x >= 0) & (x <= 1),
    "above 0 and at most 1": lambda x: (x > 0) & (x <= 1),
}
FINITE, POSITIVE, NOT_NEGATIVE, COUNT, CHANCE, POSITIVE_CHANCE = _RULES


@dataclass(frozen=True)
class Family:
    """`parameters` has R's arguments, and gives by name the value and the rule of each that the kernels take."""

    name: str
    title: str
    example: str  # of the parameters, as typed
    parameters: Callable[..., dict[str, tuple[Any, str]]]

    def functions(
        self, log_density: Function, tail: Function, quantile: Function, shown: tuple[float, float, float]
    ) -> tuple[Function, Function, Function]:
        """`tail` and `quantile` take the points, `lower`, `is_log` and the parameters. `shown` ends the examples."""

        def density(x: Floats, is_log: bool, *values: Floats) -> Floats:
            finite = np.isfinite(x)
            logs = np.where(finite, log_density(np.where(finite, x, 0), *values), -np.inf)
            return logs if is_log else np.exp(logs)

        def checked_quantile(p: Floats, lower: bool, is_log: bool, *values: Floats) -> Floats:
            check_probabilities(p, is_log)
            return quantile(p, lower, is_log, *values)

        tails = {"lower_tail": True, "log_p": False}
        return (
            self._public("d", "x", {"log": False}, density, "The density of", "1, {})", shown[0]),
            self._public("p", "q", tails, tail, "The cumulative probability of", "1, {})", shown[1]),
            self._public("q", "p", tails, checked_quantile, "The quantile of", "0.9, {})", shown[2]),
        )

    def generator(self, draw: Function) -> Function:
        """`draw` takes the stream and a vector of each parameter."""
        return self._public("r", "n", {}, draw, "Draw, on R's stream, from", "3, {}).size", 3)

    def _public(
        self, letter: str, first: str, switches: dict[str, bool], kernel: Function, job: str, call: str, shown: float
    ) -> Function:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        own = inspect.signature(self.parameters).parameters
        last = [inspect.Parameter(name, kind, default=value, annotation=bool) for name, value in switches.items()]
        signature = inspect.Signature([inspect.Parameter(first, kind), *own.values(), *last])

        def public(*arguments: Any, **options: Any) -> Any:
            given = signature.bind(*arguments, **options).arguments
            flags = [as_switch(name, given.pop(name, default)) for name, default in switches.items()]
            points = given.pop(first)
            parameters = self.parameters(**given)

            def checked(head: Any, *values: Floats) -> Floats:
                for (name, (_, rule)), each in zip(parameters.items(), values, strict=True):
                    refuse_where(~_RULES[rule](each), each, f"`{name}` must be {rule}")
                rules = (rule for _, rule in parameters.values())
                return kernel(
                    head, *flags, *(np.round(x) if rule == COUNT else x for x, rule in zip(values, rules, strict=True))
                )

            values = {name: value for name, (value, _) in parameters.items()}
            return (
                on_stream(checked, points, **values)
                if letter == "r"
                else elementwise(checked, **{first: points}, **values)
            )

        public.__name__ = public.__qualname__ = letter + self.name
        public.__module__, public.__doc__ = self.parameters.__module__, f"{job} the {self.title} distribution."
        vars(public)["__signature__"] = signature
        return documented(f"{public.__name__}({call.format(self.example)}", shown)(public)
