"""R's operators: Python's own where the operands' kinds prove them the same, and otherwise through `vec`."""

import math
from contextlib import nullcontext
from dataclasses import replace
from typing import Literal

from ..formula.nodes import Chain, Node, Unary
from ..report.numbers import as_character
from . import code as py
from .code import Code, Unported, called, unlabelled
from .context import Context
from .kinds import ANY, COUNT, FLAG, Kind, array, pair_up
from .known import REASONS
from .syntax import bare

# What a missing logical means to the caller. R's `if` stops at one, so there any answer will do.
Missing = Literal["kept", "false", "impossible"]

_CARRY = 1 / 31  # a sum of integers may be one bit longer
_MOST_FACTORS = 63 / 31  # NumPy's integers have 63 bits, and R's 31
_ARITHMETIC = {
    "+": py.SUM,
    "-": py.SUM,
    "*": py.PRODUCT,
    "/": py.PRODUCT,
    "%%": py.PRODUCT,
    "%/%": py.PRODUCT,
    "^": py.POWER,
}
_IN_PYTHON = {"%%": "%", "%/%": "//", "^": "**", "%*%": "@", "&&": "&", "||": "|"}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_CONNECTIVES = ("&", "|", "&&", "||")
_MOST_OPERATORS = 200  # in a row; Python's compiler recurses through them


def number(value: float, is_integer: bool = False) -> Code:
    """A whole number is Python's integer, unless R would write it with an exponent."""
    if not is_integer and value.is_integer() and "e" in (text := as_character(value)) and float(text) == value:
        return Code(text.replace("+0", "").replace("+", ""), replace(COUNT, value=value, is_positive=True))
    constant = int(value) if value.is_integer() and value < 2**31 else value
    return Code(repr(constant), replace(COUNT, value=constant, is_positive=value >= 1))


def operation(context: Context, node: Node, missing: Missing = "kept") -> Code:
    node = bare(node)
    context.require_builtin(*getattr(node, "operators", ()), getattr(node, "operator", ""))
    if isinstance(node, Unary) and node.operator == "!":
        return _negation(context, operation(context, node.operand, "kept" if missing == "false" else missing), missing)
    if isinstance(node, Unary) and node.operator != "~":
        return _signed(context, node.operator, context.labelled(node.operand))
    if not isinstance(node, Chain) or node.operators[0] == "~":
        return context.labelled(node)
    if len(node.operators) > _MOST_OPERATORS:
        raise Unported(f"it has more than {_MOST_OPERATORS} operators in a row")
    inner: Missing = missing if node.operators[0] in _CONNECTIVES else "kept"
    left = operation(context, node.operands[0], inner)
    for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
        draws = context.scope.draws
        with context.conditionally() if symbol in ("&&", "||") else nullcontext():
            right = operation(context, operand, inner)
        if symbol in _CONNECTIVES:
            left = _connected(context, symbol, left, right, missing, draws != context.scope.draws)
        elif symbol in _COMPARISONS:
            left = _compared(context, symbol, left, right, missing)
        elif symbol in _ARITHMETIC:
            left = _calculated(context, symbol, left, right)
        else:
            left = _special(context, symbol, left, right)
    return left


def _infix(left: Code, symbol: str, right: Code, binding: int, kind: Kind) -> Code:
    sides = (binding + (binding in (py.POWER, py.COMPARISON)), py.SIGN if binding == py.POWER else binding + 1)
    return Code(f"{left.within(sides[0])} {_IN_PYTHON.get(symbol, symbol)} {right.within(sides[1])}", kind, binding)


def _paired(element: Kind, left: Kind, right: Kind) -> Kind:
    """The shape of an elementwise result."""
    if not pair_up(left, right):
        return replace(element, index=None if left.index is None and right.index is None else ANY)
    shaped = max(left, right, key=lambda kind: (not kind.is_scalar, kind.index is not None))
    # pandas keeps a Series' name, by which it is known for a column, unless it meets another's.
    series = [kind for kind in (left, right) if kind.index is not None]
    is_column = len(series) == 1 and series[0].is_column
    is_stray = bool(series) and not is_column and all(kind.is_column or kind.stray_labels for kind in series)
    if "frame" in (left.type, right.type):
        return Kind()
    return replace(element, size=shaped.size, index=shaped.index, stray_labels=is_stray, is_column=is_column)


def _by_vec(context: Context, left: Code, symbol: str, right: Code, binding: int, element: Kind) -> Code:
    left, right = (unlabelled(side) if side.kind.stray_labels else side for side in (left, right))
    sides = [
        replace(side.kind, index=None, is_column=False) if side.kind.is_column else side.kind for side in (left, right)
    ]
    return _infix(context.helper("vec", left.text), symbol, right, binding, _paired(element, *sides))


def _calculated(context: Context, symbol: str, left: Code, right: Code) -> Code:
    first, second = left.kind, right.kind
    is_complete = (
        first.is_complete
        and second.is_complete
        and (symbol in "+-*" or (isinstance(second.value, int) and second.value > 0))
    )
    element = Kind("number" if first.type or second.type else "", is_complete=is_complete, integer_factors=0)
    are_numbers = "number" in (first.type, second.type) and {first.type, second.type} <= {"", "number", "logical"}
    sizes = _integer_size(first), _integer_size(second)
    factors = sum(sizes) if symbol == "*" else max(first.integer_factors, second.integer_factors)
    factors += _CARRY * (symbol in "+-" and bool(first.integer_factors and second.integer_factors))
    may_fail = second.value == 0 if symbol == "/" else symbol in ("%%", "%/%") and not second.value
    # Python's own numbers have complex roots, and no negative powers of zero.
    is_natural = isinstance(second.value, int) and second.value >= 0
    is_above_zero = first.is_positive or (isinstance(first.value, int | float) and first.value > 0)
    may_fail |= symbol == "^" and not (first.is_array or is_natural or is_above_zero)
    if symbol == "^" and (factors or all(sizes)) and are_numbers:
        right = _as_float(right)
        left = left if _is_float_literal(right) else _as_float(left)
        factors = 0 if _is_float_literal(left) or _is_float_literal(right) else 3
    if not are_numbers or not pair_up(first, second) or factors > _MOST_FACTORS or may_fail:
        return _by_vec(context, left, symbol, right, _ARITHMETIC[symbol], element)
    is_float = symbol == "/" or any(map(_is_float_literal, (left, right)))
    is_positive = symbol in "+*" and first.is_positive and second.is_positive
    element = replace(element, integer_factors=0 if is_float else factors, is_positive=is_positive)
    return _infix(left, symbol, right, _ARITHMETIC[symbol], _paired(element, first, second))


def _integer_size(kind: Kind) -> float:
    """`integer_factors`, counting also what may be Python's own integer."""
    if isinstance(kind.value, int):
        return math.log(abs(kind.value) or 1, 2**31)
    return kind.integer_factors or (kind.is_scalar and kind.is_complete and not isinstance(kind.value, float))


def _is_float_literal(code: Code) -> bool:
    return isinstance(code.kind.value, float)


def _as_float(code: Code) -> Code:
    """A literal as a float, since NumPy's powers of integers overflow in silence."""
    if not code.text.lstrip("-").isdigit():
        return code
    return replace(code, text=f"{code.text}.0", kind=replace(code.kind, value=float(code.text)))


def _compared(context: Context, symbol: str, left: Code, right: Code, missing: Missing) -> Code:
    first, second = left.kind, right.kind
    types, is_equality = {first.type, second.type}, symbol in ("==", "!=")
    # Python's < refuses text, but its == would call "1" and 1 different.
    are_numbers = types <= {"number", "logical"} or (types == {"", "number"} and not is_equality)
    is_word = (
        isinstance(second.value, str) and second.value.isalpha() and second.value not in ("TRUE", "FALSE", "NA", "Inf")
    )
    are_labels = (
        is_equality and second.is_scalar and (is_word or (second.type == "text" and first.type in ("text", "factor")))
    )
    is_complete = first.is_complete and second.is_complete
    is_settled = is_complete or missing == "impossible" or (missing == "false" and symbol != "!=")
    is_flat = missing != "impossible" or all(kind.is_scalar or not kind.type for kind in (first, second))
    if (are_numbers or are_labels) and pair_up(first, second) and is_settled and is_flat:
        return _infix(left, symbol, right, py.COMPARISON, _paired(Kind("logical", is_complete=True), first, second))
    return _by_vec(context, left, symbol, right, py.COMPARISON, Kind("logical", is_complete=is_complete))


def _connected(context: Context, symbol: str, left: Code, right: Code, missing: Missing, draws: bool) -> Code:
    is_or = symbol[0] == "|"
    are_settled = all(side.kind.type == "logical" and side.kind.is_complete for side in (left, right))
    is_lazy = len(symbol) == 2 or (
        not draws and (missing == "impossible" or (left.kind.is_scalar and right.kind.is_scalar))
    )
    if is_lazy and (are_settled or missing == "impossible"):
        return _infix(left, "or" if is_or else "and", right, py.OR if is_or else py.AND, FLAG)
    if draws and len(symbol) == 2:
        raise Unported(f"`{symbol}` draws random numbers on one side only")
    binding, element = py.BIT_OR if is_or else py.BIT_AND, Kind("logical", is_complete=are_settled)
    if are_settled and pair_up(left.kind, right.kind):
        return _infix(left, symbol, right, binding, _paired(element, left.kind, right.kind))
    return _by_vec(context, left, symbol, right, binding, element)


def _negation(context: Context, operand: Code, missing: Missing) -> Code:
    kind = operand.kind
    is_settled = kind.type == "logical" and kind.is_complete
    if missing == "impossible" or (is_settled and kind.is_scalar):
        return Code(f"not {operand.within(py.NOT)}", FLAG, py.NOT)
    if is_settled and kind.is_array:
        return Code(f"~{operand.within(py.SIGN)}", replace(kind, value=None), py.SIGN)
    operand = unlabelled(operand) if kind.stray_labels else operand
    return Code(f"~{context.helper('vec', operand.text).text}", Kind("logical", is_complete=is_settled), py.SIGN)


def _signed(context: Context, sign: str, operand: Code) -> Code:
    if sign == "+":
        return operand if operand.kind.type == "number" else _calculated(context, "+", operand, number(0.0))
    if operand.kind.type != "number":
        return Code(f"-{context.helper('vec', operand.text).text}", Kind("number", integer_factors=0), py.SIGN)
    value = -operand.kind.value if isinstance(operand.kind.value, int | float) else None
    return Code(f"-{operand.within(py.POWER)}", replace(operand.kind, value=value, is_positive=False), py.SIGN)


def _special(context: Context, symbol: str, left: Code, right: Code) -> Code:
    if symbol == "%*%":
        return _infix(context.helper("vec", left.text), symbol, right, py.PRODUCT, Kind("number", integer_factors=0))
    if symbol == "%in%":
        kind = replace(FLAG, size=left.kind.size if left.kind.is_array or left.kind.is_scalar else None)
        return context.helper("is_in", left.text, right.text, kind=kind)
    if symbol == "%o%":
        return context.helper("outer", left.text, right.text, kind=Kind("number", integer_factors=0))
    if symbol != ":":
        raise Unported(REASONS.get(symbol, f"the operator {symbol} is not ported"))
    if "factor" in (left.kind.type, right.kind.type):
        raise Unported("`:` of factors is not ported outside a formula")
    start, stop = left.kind.value, right.kind.value
    size = abs(stop - start) + 1 if isinstance(start, int) and isinstance(stop, int) else None
    kind = replace(
        array(Kind("number", is_complete=True), size), is_positive=left.kind.is_positive and right.kind.is_positive
    )
    if size and left.text.isdigit() and right.text.isdigit() and int(left.text) <= int(right.text):
        return Code(called(f"{context.use('np')}.arange", [left.text, str(int(right.text) + 1)]), kind)
    return context.helper("seq", left.text, right.text, kind=kind)
