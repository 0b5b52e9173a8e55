"""What R's fitting functions find by themselves, and a port must pass: tables, local variables and contrasts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..formula import nodes
from ..formula.nodes import Name, Node
from . import known
from .code import Code, Unported, as_dict, quoted
from .context import Context
from .formulas import bind_attached, variables_read
from .kinds import UNKNOWN, Kind
from .scope import CONTRASTS
from .signatures import parameters

REFITTING = ("update", "step", "stepAIC", "add1", "drop1", "boxcox")


@dataclass(frozen=True)
class Origin:
    """How a fit was made. R reads its variables again when it refits, whereas ours are frozen."""

    data: str | None
    stamps: tuple[tuple[str, object], ...]  # of the variables that it read
    contrasts: object
    predictors: frozenset[str] | None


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
    if earlier:
        extra = _brought_up_to_date(context, name, earlier, codes, contrasts)
    formulas = [each.kind.value for each in codes.values() if each.kind.type == "formula"]
    if name in known.SYMBOLIC or not (formulas or quotes or name in known.MODELS or is_refit):
        return extra, None
    data = table_among(codes)
    if masks := [each for each in context.scope.enclosing if isinstance(each, Code)]:
        if data is not None or len(masks) > 1 or is_refit:
            raise Unported("a formula with data of its own is not ported inside with()")
        extra["data"], data = masks[0].text, masks[0]
    trees = [each for each in formulas if isinstance(each, Node)]
    is_static = len(trees) == len(formulas) and (bool(trees) or is_refit)
    if not is_static and data is None:
        bind_attached(context)
    has_fit = is_refit or first.type[:1].isupper() or first.type == "fit"
    read = variables_read(context, trees + quotes, data.kind if data else UNKNOWN if has_fit else None, name == "nls")
    extra |= _environment(context, name, read, is_static and not is_refit)
    source = given.get("data")
    table = source.text if isinstance(source, Name) else None
    if data is not None and table is not None:
        read[table] = data
    stamps = tuple((key, each.kind.stamp) for key, each in read.items())
    if earlier is None:
        sides = [nodes.names_in(nodes.children(each)[-1]) for each in trees]
        predictors = frozenset(sides[0]) if len(sides) == 1 and "." not in sides[0] and not is_refit else None
        return extra, Origin(table, stamps, contrasts, predictors)
    if "data" in extra:
        table, stamps = earlier.data, (*stamps, (str(earlier.data), context.scope.read(str(earlier.data)).kind.stamp))
    has_new_data = "data" in codes or "data" in extra
    kept = tuple(each for each in earlier.stamps if not has_new_data or each[0] != earlier.data)
    return extra, replace(earlier, data=table if has_new_data else earlier.data, stamps=kept + stamps, predictors=None)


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


def _environment(context: Context, name: str, read: Mapping[str, Code], is_complete: bool) -> dict[str, str]:
    """`env`, for a formula that calls the script's function or reads a function's variables."""
    has_function = any(each.kind.type == "function" for each in read.values())
    takes_env = name == "plot" or any(each.name == "env" for each in parameters(name))
    if has_function and not (takes_env and is_complete):
        raise Unported(f"this {name}() cannot be given the script's function in a formula")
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


def ignores_new_data(context: Context, fit: Kind, newdata: Kind) -> bool:
    """Whether `predict` finds none of the predictors in its new data, so that R takes those of the fit again."""
    origin = origin_of(fit)
    if not origin or not origin.predictors or newdata.columns is None or origin.predictors & set(newdata.columns):
        return False
    stamps = dict(origin.stamps)
    for name in origin.predictors:
        now = context.scope.find(name, is_needed=False)
        if now is None or name not in stamps or now.kind.stamp is not stamps[name]:
            raise Unported(f"the new data lack `{name}`, and R would look for it elsewhere")
    return True
