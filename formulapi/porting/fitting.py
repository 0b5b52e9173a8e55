"""What R's fitting functions find by themselves, and a port must pass: tables, local variables and contrasts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..formula import nodes
from ..formula.nodes import Name, Node
from . import known
from .code import Code, Unported, as_dict, quoted
from .context import Context
from .formulas import bind_attached, is_formula, variables_read
from .kinds import UNKNOWN, Kind, Numbered
from .scope import CONTRASTS, FITTED
from .signatures import parameters

REFITTING = ("update", "step", "stepAIC", "add1", "drop1", "boxcox")


@dataclass(frozen=True)
class Origin:
    """How a fit was made. R reads its variables again when it refits, whereas ours are frozen."""

    data: str | None
    stamps: tuple[tuple[str, object], ...]  # of the variables that it read
    contrasts: object
    predictors: frozenset[str] | None
    is_renumbered: bool


def origin_of(kind: Kind) -> Origin | None:
    return kind.value if isinstance(kind.value, Origin) else None


def table_among(codes: Mapping[str, Code]) -> Code | None:
    """The data of a call that has a formula, under whatever name its function takes them."""
    unnamed = (each for key, each in codes.items() if key in ("by", "0", "grouping") and not each.kind.type)
    return codes.get("data") or next(
        (each for each in codes.values() if each.kind.type == "frame"), next(unnamed, None)
    )


def implied_arguments(
    context: Context, name: str, given: Mapping[str, Node], codes: Mapping[str, Code], quotes: list[Node]
) -> tuple[dict[str, str], Origin | None]:
    """The further arguments of a call, and the origin of the fit that it gives."""
    first = next(iter(codes.values()), Code("")).kind
    is_refit = name in REFITTING and first.type != "formula"
    earlier = origin_of(first) if is_refit else None
    contrasts, extra = _contrasts(context, name, codes)
    if name == "cv.glm" and (tested := origin_of(codes.get("glmfit", Code("")).kind)):
        _brought_up_to_date(context, name, tested, {}, tested.contrasts)
    if earlier:
        extra = _brought_up_to_date(context, name, earlier, codes, contrasts)
    elif is_refit and name != "drop1" and "data" not in codes:
        context.scope.setting(FITTED)
    formulas = [each.kind.value for each in codes.values() if each.kind.type == "formula"]
    if name in known.SYMBOLIC or not (formulas or quotes or name in known.MODELS or is_refit):
        return extra, None
    data = table_among(codes)
    if masks := [each for each in context.scope.enclosing if isinstance(each, Code)]:
        if data is not None or len(masks) > 1 or is_refit:
            raise Unported("a formula with data of its own is not ported inside with()")
        data = masks[0]
        extra["data"] = _renumbered(context, data).text if name in known.MODELS else data.text
    trees = [each for each in formulas if isinstance(each, Node)]
    _check_written_here(context, given, codes)
    is_static = len(trees) == len(formulas) and (bool(trees) or is_refit)
    if not is_static and data is None:
        bind_attached(context)
    has_fit = is_refit or first.type[:1].isupper() or first.type == "fit"
    read = variables_read(context, trees + quotes, data.kind if data else UNKNOWN if has_fit else None, name == "nls")
    is_renumbered = name in known.MODELS and data is None and _needs_numbers(context, read)
    extra |= _environment(context, name, read, is_static and not is_refit, is_renumbered)
    source = given.get("data")
    table = source.text if isinstance(source, Name) else None
    read |= _read_by_call(context, given, data, is_refit)
    if data is not None and table is not None:
        read[table] = data
    stamps = tuple((key, each.kind.stamp) for key, each in read.items())
    if name in known.MODELS or is_refit:
        context.scope.fitted.update(read)
        context.scope.outdated.difference_update(read)
    if earlier is None:
        sides = [nodes.names_in(nodes.children(each)[-1]) for each in trees]
        predictors = frozenset(sides[0]) if len(sides) == 1 and "." not in sides[0] and not is_refit else None
        return extra, Origin(table, stamps, contrasts, predictors, is_renumbered and "env" in extra)
    if "data" in extra:
        table, stamps = earlier.data, (*stamps, (str(earlier.data), context.scope.read(str(earlier.data)).kind.stamp))
    has_new_data = "data" in codes or "data" in extra
    kept = tuple(each for each in earlier.stamps if not has_new_data or each[0] != earlier.data)
    return extra, replace(earlier, data=table if has_new_data else earlier.data, stamps=kept + stamps, predictors=None)


def _check_written_here(context: Context, given: Mapping[str, Node], codes: Mapping[str, Code]) -> None:
    """R looks for a formula's variables where it was written, and not in the function that fits it."""
    for key, code in codes.items():
        is_global = isinstance(source := given[key], Name) and not context.scope.is_local(source.text)
        if is_global and isinstance(tree := code.kind.value, Node):
            for name in filter(context.scope.is_local, nodes.names_in(tree)):
                if name not in ((table_among(codes) or Code("")).kind.columns or ()):
                    raise Unported(f"the formula reads `{name}`, and the function has its own variable of that name")


def _read_by_call(context: Context, given: Mapping[str, Node], data: Code | None, is_refit: bool) -> dict[str, Code]:
    """The variables in a call's other arguments, which a refit in R evaluates again."""
    arguments = [each for each in list(given.values())[2 * is_refit :] if not is_formula(each)]
    names = {name for each in arguments for name in nodes.names_in(each)} - set((data and data.kind.columns) or ())
    states = ((name, context.scope.variables.get(name)) for name in sorted(names))
    return {name: Code(name, kind) for name, kind in states if isinstance(kind, Kind)}


def _contrasts(context: Context, name: str, codes: Mapping[str, Code]) -> tuple[object, dict[str, str]]:
    """R's options(contrasts), which a port passes to each call."""
    if name not in known.MODELS and name not in (*REFITTING, *known.CODING, "model.matrix"):
        return None, {}
    names = context.scope.setting(CONTRASTS).value
    if names is None and context.scope.variables.get(CONTRASTS) and not context.scope.is_deferred:
        raise Unported("options(contrasts) was set in a branch")
    if not isinstance(names, tuple) or names == known.DEFAULT_CONTRASTS:
        return None, {}
    if name in REFITTING or (name == "model.matrix" and codes["object"].kind.type not in ("formula", "")):
        return names, {}
    if name in known.CODING or {"contrasts", "contrasts_arg"} & set(codes):
        raise Unported(f"this {name}() is not ported under options(contrasts)")
    return names, {"contrasts_arg" if name == "model.matrix" else "contrasts": f"({', '.join(map(quoted, names))})"}


def _needs_numbers(context: Context, read: Mapping[str, Code]) -> bool:
    """R's columns have no row names, so a fit to them alone numbers its rows from 1."""
    kinds = [each.kind for each in read.values()]
    are_nameless = all(each.has_row_names or isinstance(each.index, Numbered | None) for each in kinds)
    may_refit = any(each in context.scope.spelling.taken for each in ("update", "step", "stepAIC", "add1"))
    return are_nameless and any(each.has_row_names for each in kinds) and not may_refit  # a refit reads only `env`


def _renumbered(context: Context, code: Code) -> Code:
    return context.helper("by_position", code.text) if code.kind.has_row_names else code


def _environment(
    context: Context, name: str, read: Mapping[str, Code], is_complete: bool, is_renumbered: bool
) -> dict[str, str]:
    """`env`, for a formula that calls the script's function, or reads a function's variables or loose columns."""
    has_function = any(each.kind.type == "function" for each in read.values())
    takes_env = name == "plot" or any(each.name == "env" for each in parameters(name))
    if has_function and not (takes_env and is_complete):
        raise Unported(f"this {name}() cannot be given the script's function in a formula")
    if is_renumbered and takes_env and is_complete:
        return {"env": as_dict({key: _renumbered(context, each).text for key, each in read.items()})}
    if has_function or (takes_env and is_complete and any(map(context.scope.is_local, read))):
        return {"env": as_dict({key: each.text for key, each in read.items()})}
    return {}


def _brought_up_to_date(
    context: Context, name: str, origin: Origin, codes: Mapping[str, Code], contrasts: object
) -> dict[str, str]:
    if name == "drop1":  # it works from the fit's own model matrix
        return {}
    if contrasts != origin.contrasts:
        raise Unported("R would fit again under other options(contrasts)")
    extra = {}
    for variable, stamp in origin.stamps:
        now = context.scope.find(variable, is_needed=False)
        if now is None or now.kind.stamp is stamp or (variable == origin.data and "data" in codes):
            continue
        has_only_grown = isinstance(now.kind.value, tuple) and stamp in now.kind.value and "scope" not in codes
        if name == "update" and variable == origin.data:
            extra["data"] = now.text
        elif not has_only_grown:
            raise Unported(f"R would fit again with `{variable}`, which has changed since the fit")
    return extra


def predictors_outside(context: Context, fit: Kind, newdata: Kind) -> dict[str, Code]:
    """Where `predict` finds none of the predictors in its new data, the variables that R takes again, in full."""
    origin = origin_of(fit)
    if not origin or not origin.predictors or newdata.columns is None:
        return {}
    stamps, lacking, found = dict(origin.stamps), origin.predictors - set(newdata.columns), {}
    for name in sorted(lacking if lacking == origin.predictors else lacking & stamps.keys()):
        now = context.scope.find(name, is_needed=False)
        if now is None or name not in stamps or now.kind.stamp is not stamps[name]:
            raise Unported(f"the new data lack `{name}`, and R would look for it elsewhere")
        found[name] = now
    return found if lacking == origin.predictors else {}
