"""Mixed models in a file."""

from ...frame.frame import LEFT_OUT
from ...saving import (
    Attributes,
    Context,
    Entry,
    Form,
    Restored,
    array,
    attempted,
    optional,
    read_basis,
    read_design,
    read_factorization,
    read_family,
    read_grouping,
    read_structure,
    read_variance_function,
    refusal_or,
    texts,
    write_basis,
    write_design,
    write_factorization,
    write_family,
    write_grouping,
    write_structure,
    write_variance_function,
)
from ...structures.error_estimates import ErrorEstimates
from .cross_products import read_cross_products, write_cross_products
from .fit import MixedFit
from .generalised import GeneralisedMixedModel, Setting
from .linear import LinearMixedModel
from .lme.fit import LmeFit
from .lme.lme import lme
from .lme.model import LmeModel
from .lmer import glmer, lmer
from .model import MixedModel, Scaling
from .negative_binomial import NegativeBinomialMixedFit, NegativeBinomialMixedModel, glmer_nb
from .solver.effects import Roots
from .solver.linear import LinearProblem
from .solver.search import Minimum
from .terms import RandomPart, RandomTerm


def _write_reml(model: MixedModel) -> Entry:
    problem, parameters, sigma = model.restricted_solution
    own = None if problem.products is model.linear.products else write_cross_products(problem)
    return {"parameters": parameters, "sigma": sigma, "cross_products": own}


def _write(model: MixedModel) -> Entry:
    random, scaling = model.random, model.scaling
    factors = [
        {
            "groups": write_grouping(grouping),
            "terms": [
                {"design": write_design(x.design), "whitener": x.whitener}
                for x in random.terms
                if x.grouping is grouping
            ],
            "modes": modes,
        }
        for grouping, modes in zip(random.groupings, model.effects, strict=True)
    ]
    return write_basis(model) | {
        "factors": factors,
        "printed_order": random.shown,
        "parameters": model.optimum.parameters,
        "units": {
            "fixed": write_factorization(scaling.basis),
            "size": scaling.size,
            "origin": scaling.origin,
            "response": scaling.unit,
        },
        "cross_products": write_cross_products(model.linear),
        "by_reml": attempted(lambda: _write_reml(model)),
        "few_groups": model.few_groups,
    }


def _read(entry: Entry, is_restricted: bool) -> Attributes:
    basis, units, terms, modes = read_basis(entry), entry["units"], [], []
    for factor in entry["factors"]:
        grouping = read_grouping(factor["groups"])
        designs = [(read_design(term["design"]), term["whitener"]) for term in factor["terms"]]
        terms.append([RandomTerm(grouping, x, array(whitener, len(x.column_names), None)) for x, whitener in designs])
        modes.append(array(factor["modes"], sum(term.width for term in terms[-1]), grouping.count))
    design, roots = basis["predictor"].design, Roots([[term.width for term in own] for own in terms])
    fixed = read_factorization(units["fixed"], design.shifts, width := len(design.column_names))

    def problem(products: Entry | None, is_restricted: bool) -> LinearProblem:
        return LEFT_OUT if products is None else read_cross_products(products, roots, fixed.rank, is_restricted)

    def by_reml(part: Entry) -> object:
        found = problem(part["cross_products"] or entry["cross_products"], True)
        return found, array(part["parameters"], roots.count), float(part["sigma"])

    return basis | {
        "random": RandomPart(tuple(term for own in terms for term in own), tuple(entry["printed_order"]), roots),
        "effects": modes,
        "optimum": Minimum(array(entry["parameters"], None), LEFT_OUT, LEFT_OUT),
        "scaling": Scaling(
            design, fixed, float(units["size"]), array(units["origin"], width), float(units["response"])
        ),
        "linear": problem(entry["cross_products"], is_restricted),
        "restricted_solution": refusal_or(entry["by_reml"], by_reml),
        "few_groups": str(entry["few_groups"]),
    }


def _write_mixed(model: MixedModel) -> Entry:
    if isinstance(model, GeneralisedMixedModel):
        return _write(model) | {"family": write_family(model.family), "classes": model.setting.levels}
    assert isinstance(model, LinearMixedModel)
    return _write(model) | {"is_reml": model.is_restricted}


def _read_mixed(entry: Entry, context: Context) -> Restored:
    if "family" in entry:
        setting = Setting(read_family(entry["family"]), optional(texts, entry["classes"]), LEFT_OUT)
        return GeneralisedMixedModel, _read(entry, True) | {"setting": setting}
    is_restricted = bool(entry["is_reml"])
    other = "unrestricted" if is_restricted else "restricted"
    return LinearMixedModel, _read(entry, is_restricted) | {"is_restricted": is_restricted, other: LEFT_OUT}


def _write_lme(model: LmeModel) -> Entry:
    errors = model.errors
    return _write_mixed(model) | {
        "correlation": {
            "structure": optional(write_structure, errors.structure),
            "value": errors.value,
            "time_unit": errors.unit,
        },
        "variance": {
            "functions": list(map(write_variance_function, errors.functions)),
            "coefficients": errors.coefficients,
            "from_parameters": model.to_variance,
            "origin": model.variance_origin,
        },
    }


def _read_lme(entry: Entry, context: Context) -> Restored:
    correlation, variance = entry["correlation"], entry["variance"]
    errors = ErrorEstimates(
        optional(read_structure, correlation["structure"]),
        list(map(read_variance_function, variance["functions"])),
        array(variance["coefficients"], None),
        float(correlation["value"]),
        float(correlation["time_unit"]),
    )
    own = {"to_variance": array(variance["from_parameters"], None, None), "variance_origin": float(variance["origin"])}
    return LmeModel, _read_mixed(entry, context)[1] | own | {"errors": errors}


def _variables(model: MixedModel) -> list[str]:
    return list(model.recipe_with(model.every_term, model.every_term).variables)


_GRAMMAR = LinearMixedModel.reading.grammar
Form("mixed", MixedFit, (lmer, glmer), _write_mixed, _read_mixed, _GRAMMAR, ("r_squared",), _variables)
Form("lme", LmeFit, (lme,), _write_lme, _read_lme, reported=("r_squared",), variables=_variables)
Form(
    "glmer_nb",
    NegativeBinomialMixedFit,
    (glmer_nb,),
    _write_mixed,
    lambda entry, context: (NegativeBinomialMixedModel, _read_mixed(entry, context)[1]),
    _GRAMMAR,
    ("r_squared",),
    _variables,
)
