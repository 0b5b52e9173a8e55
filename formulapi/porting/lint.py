"""The rules of ruff that a port breaks only by keeping the script's own names and shape."""

import ast
from collections import Counter
from collections.abc import Iterator


def exemptions(tree: ast.Module) -> list[str]:
    """The comment that names those rules, if there are any. RUF100 would object to one named without need."""
    rules = sorted({rule for node in ast.walk(tree) for rule in _broken_by(node)} | set(_of_module(tree)))
    return [f"# ruff: noqa: {', '.join(rules)}, RUF100"] * bool(rules)


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, use)}


def _of_module(tree: ast.Module) -> Iterator[str]:
    defined = Counter(each.name for each in ast.walk(tree) if isinstance(each, ast.FunctionDef))
    if max(defined.values(), default=0) > 1 or defined.keys() & _names(tree, ast.Store):
        yield "F811"  # a function is redefined


def _broken_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name("l" | "O" | "I", ast.Store()) | ast.arg("l" | "O" | "I"):
            yield "E741"
        case ast.FunctionDef(name, arguments):
            loops = {
                each.target.id
                for each in ast.walk(node)
                if isinstance(each, ast.For) and isinstance(each.target, ast.Name)
            }
            yield from ["E743"] * (name in ("l", "O", "I"))
            yield from ["F841"] * bool(_names(node, ast.Store) - _names(node, ast.Load) - loops)
            yield from ["PLR1704"] * bool(loops & {each.arg for each in arguments.args})
            yield from ["PLR1711", "RET501"] * any(
                isinstance(each, ast.Return) and not each.value for each in ast.walk(node)
            )
        case ast.For() | ast.While():
            closures = [each for each in ast.walk(node) if isinstance(each, ast.Lambda | ast.FunctionDef)]
            yield from ["B023"] * any(_names(each, ast.Load) & _names(node, ast.Store) for each in closures)
            yield from ["B020"] * (
                isinstance(node, ast.For) and bool(_names(node.target, ast.Store) & _names(node.iter, ast.Load))
            )
        case ast.If(test, body, orelse):
            yield from ["SIM102"] * (not orelse and isinstance(body[0], ast.If) and len(body) == 1)
            yield from ["SIM103"] * any(
                isinstance(getattr(each, "value", None), ast.Constant) for each in body if isinstance(each, ast.Return)
            )
            yield from ["SIM114"] * any(
                list(map(ast.dump, each.body)) == list(map(ast.dump, body))
                for each in orelse
                if isinstance(each, ast.If)
            )
            yield from ["PLR1730"] * (
                isinstance(test, ast.Compare)
                and not orelse
                and len(body) == 1
                and bool(_names(body[0], ast.Store) & _names(test, ast.Load))
            )
        case ast.IfExp(ast.Compare(), ast.Constant() | ast.Name()):
            yield from ("FURB136", "SIM210", "SIM211")
        case ast.UnaryOp(ast.Not(), ast.Compare() | ast.UnaryOp(ast.Not())):
            yield from ("E714", "SIM201", "SIM202", "SIM208")
        case ast.BoolOp(_, values):
            yield from ["PLR1716"] * (sum(isinstance(each, ast.Compare) for each in values) > 1)
            yield from ["SIM222", "SIM223"] * any(isinstance(each, ast.Constant) for each in values)
        case ast.Compare(left, _, [right]):
            sides = [each.value for each in (left, right) if isinstance(each, ast.Constant)]
            yield from ["E712"] * any(isinstance(each, bool) for each in sides)
            yield from ["PLR0133"] * (len(sides) == 2)
            yield from ["PLR0124"] * (isinstance(left, ast.Name) and left.id == getattr(right, "id", None))
            yield from ["PLW0177"] * any(getattr(each, "attr", "") == "nan" for each in (left, right))
        case ast.Call(ast.Lambda()):
            yield "PLC3002"
