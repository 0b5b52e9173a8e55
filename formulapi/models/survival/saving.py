"""Regressions of survival times and brackets in a file. A baseline hazard has a step for each event, so needs rows."""

import functools

from ..._support.arguments import choose
from ...saving import (
    Attributes,
    Computed,
    Context,
    Entry,
    Form,
    Restored,
    array,
    attempted,
    optional,
    partly,
    read_basis,
    read_grouping,
    read_predictor,
    read_separation,
    refusal_or,
    write_basis,
    write_grouping,
    write_predictor,
    write_separation,
)
from .cox.coxph import clogit, coxph
from .cox.fit import CoxFit
from .cox.model import Centres, ClusteredCoxModel, CoxModel
from .cox.solver import Solution
from .model import SurvivalModel, WithClusters
from .parametric.brackets import transform_of_ends
from .parametric.errors import DISTRIBUTIONS
from .parametric.intreg import IntervalFit, intreg
from .parametric.lifetimes import ClusteredLifetimeModel, LifetimeModel
from .parametric.likelihood import Maximum
from .parametric.model import CensoredModel, IntervalModel
from .parametric.survreg import SurvregFit, survreg
from .parametric.tobit import ClusteredTobitModel, TobitFit, TobitModel, tobit
from .reading import Strata


def _write_groups(model: SurvivalModel) -> Entry:
    return {
        "strata": optional(write_grouping, model.strata.grouping),
        "strata_are_named": model.strata.are_named,
        "is_robust": model.is_robust,
        "is_clustered": isinstance(model, WithClusters),
    }


def _read_groups(entry: Entry) -> Attributes:
    strata = Strata(optional(read_grouping, entry["strata"]), bool(entry["strata_are_named"]))
    return {"strata": strata, "is_robust": bool(entry["is_robust"])}


def _variables(model: SurvivalModel) -> set[str]:
    return {*model.design.variables, *model.strata.variables}


def _write_cox(model: CoxModel) -> Entry:
    centres = model.centres
    return _write_groups(model) | {
        "predictor": write_predictor(model.predictor),
        "means": {"by_stratum": centres.strata, "overall": centres.sample, "offset": centres.offset},
        "estimability": model.solution.unseen,
        "divergence": optional(write_separation, model.divergence),
        "ties": model.ties,
        "events": model.event_count,
    }


def _read_cox(entry: Entry, context: Context) -> Restored:
    groups, predictor, means = _read_groups(entry), read_predictor(entry["predictor"]), entry["means"]
    width, divergence = len(predictor.working), optional(read_separation, entry["divergence"])
    by_stratum = array(means["by_stratum"], groups["strata"].count, width)
    return ClusteredCoxModel if entry["is_clustered"] else CoxModel, groups | {
        "predictor": predictor,
        "centres": Centres(by_stratum, array(means["overall"], width), float(means["offset"])),
        "solution": partly(Solution, unseen=array(entry["estimability"], width, None), divergence=divergence),
        "ties": str(entry["ties"]),
        "event_count": int(entry["events"]),
    }


def _write_censored(model: CensoredModel) -> Entry:
    roots = {"root": model.maximum.root, "root_in_use": attempted(lambda: model.full_root)}
    return write_basis(model) | roots | {"scales": model.maximum.sigmas, "df_of_scale": model.corrected_df}


def _read_censored(entry: Entry) -> Attributes:
    root = array(entry["root"], None, None)
    return read_basis(entry) | {
        "maximum": partly(Maximum, sigmas=array(entry["scales"], None), root=root),
        "full_root": refusal_or(entry["root_in_use"], lambda used: array(used, len(root), None)),
        "corrected_df": entry["df_of_scale"] + 0,
    }


def _write_brackets(model: IntervalModel) -> Entry:
    return _write_censored(model) | {"ends_share_transform": model.response_transform is not None}


def _read_brackets(entry: Entry, context: Context) -> Restored:
    transform = functools.partial(transform_of_ends, context.frame, bool(entry["ends_share_transform"]))
    return IntervalModel, _read_censored(entry) | {"response_transform": Computed(transform)}


def _write_lifetime(model: LifetimeModel) -> Entry:
    return _write_censored(model) | _write_groups(model) | {"distribution": model.dist}


def _read_lifetime(entry: Entry, plain: type, clustered: type) -> Restored:
    dist = choose("distribution", entry["distribution"], DISTRIBUTIONS)
    return clustered if entry["is_clustered"] else plain, _read_censored(entry) | _read_groups(entry) | {"dist": dist}


_GRAMMAR = CoxModel.reading.grammar
Form("coxph", CoxFit, (coxph, clogit), _write_cox, _read_cox, _GRAMMAR, variables=_variables)
Form("intreg", IntervalFit, (intreg,), _write_brackets, _read_brackets)
Form(
    "survreg",
    SurvregFit,
    (survreg,),
    _write_lifetime,
    lambda entry, _: _read_lifetime(entry, LifetimeModel, ClusteredLifetimeModel),
    _GRAMMAR,
    variables=_variables,
)
Form(
    "tobit",
    TobitFit,
    (tobit,),
    _write_lifetime,
    lambda entry, _: _read_lifetime(entry, TobitModel, ClusteredTobitModel),
    _GRAMMAR,
    variables=_variables,
)
