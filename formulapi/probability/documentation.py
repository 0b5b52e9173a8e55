"""The documentation of the parameters that the density, probability and quantile functions share."""

import inspect
from collections.abc import Callable

from .._support.signatures import Function

_PARAMETERS = {
    "x": "The points. A Series keeps its index.",
    "q": "The points. A Series keeps its index.",
    "p": "The probabilities. A Series keeps its index.",
    "mean": "The mean.",
    "sd": "The standard deviation.",
    "df": "The degrees of freedom.",
    "df1": "The degrees of freedom of the numerator.",
    "df2": "The degrees of freedom of the denominator.",
    "ncp": "The non-centrality.",
    "n": "How many to draw; in the hypergeometric distribution, the number of black balls.",
    **dict.fromkeys(["min", "max"], "An end of the range."),
    **dict.fromkeys(["shape", "shape1", "shape2"], "The shape."),
    **{name: f"The {name}." for name in ("location", "scale", "rate")},
    **dict.fromkeys(["mu", "lambda_"], "The mean."),
    "meanlog": "The mean of the logarithm.",
    "sdlog": "The standard deviation of the logarithm.",
    "size": "The number of trials; in the negative binomial distribution, of successes.",
    "prob": "The chance of success.",
    "m": "The number of white balls.",
    "k": "The number of balls drawn.",
    "nmeans": "The number of normal values.",
    "nranges": "The number of such ranges of which the largest counts.",
    "log": "Whether to give the logarithm.",
    "lower_tail": "Whether the probability is that of the lower tail.",
    "log_p": "Whether the probability is a logarithm.",
}


def documented(call: str, result: float) -> Callable[[Function], Function]:
    """Complete a one-line docstring with the function's parameters, and with `call` as its example."""

    def decorate(function: Function) -> Function:
        lines = [str(function.__doc__), "", "Parameters", "----------"]
        for name, each in inspect.signature(function).parameters.items():
            lines.append(f"{name} : {'bool' if each.annotation is bool else 'float or array_like'}")
            lines.append(f"    {_PARAMETERS[name]}")
        function.__doc__ = "\n".join([*lines, "", "Examples", "--------", f">>> round({call}, 6)", str(result)])
        return function

    return decorate
