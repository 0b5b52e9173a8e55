"""Parses R's serialization into a tree, by the "Serialization Formats" of the manual R Internals.

The library rdata cannot: it stops at a raw vector, and at a workspace with a glm, a ggplot or 1,000 objects.
"""

import codecs
import re
import struct
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..vectors.inputs import check_length
from .sources import decoded

NA_INTEGER = -(2**31)
HEADER = re.compile(rb"(?P<workspace>RD[ABX][23]\r?\n)?(?P<format>[ABX])\r?\n")
_DEEPEST = 500
_SEQUENCES = ("compact_intseq", "compact_realseq")
_NA_PAYLOAD = 1954  # the low word that tells R's NA from other NaNs
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
_IS_BYTES, _IS_LATIN1, _IS_UTF8, _IS_S4 = (1 << bit for bit in (13, 14, 15, 16))


class Kind(IntEnum):
    """R's types, and from 238 the codes that occur only in a file."""

    SYMBOL, PAIRLIST, FUNCTION, ENVIRONMENT, PROMISE, CALL, SPECIAL, BUILTIN, STRING, LOGICAL = range(1, 11)
    INTEGER, DOUBLE, COMPLEX, CHARACTER, DOTS = range(13, 18)
    LIST, EXPRESSION, BYTECODE, POINTER, WEAK_REFERENCE, RAW, S4 = range(19, 26)
    ALTREP, PAIRLIST_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES, BASE_ENVIRONMENT, EMPTY_ENVIRONMENT = range(238, 243)
    CODE_REFERENCE, CODE_DEFINITION = range(243, 245)
    PERSISTENT, PACKAGE, NAMESPACE, BASE_NAMESPACE, MISSING, UNBOUND, GLOBAL_ENVIRONMENT = range(247, 254)
    NULL, REFERENCE = range(254, 256)


_LINKED = {Kind.PAIRLIST, Kind.FUNCTION, Kind.PROMISE, Kind.CALL, Kind.DOTS}
_ATTRIBUTED_CODE = {Kind.PAIRLIST_WITH_ATTRIBUTES, Kind.CALL_WITH_ATTRIBUTES}
_DTYPES = {Kind.LOGICAL: "i4", Kind.INTEGER: "i4", Kind.DOUBLE: "f8", Kind.COMPLEX: "c16", Kind.RAW: "u1"}
VECTORS = (*_DTYPES, Kind.CHARACTER)


@dataclass
class Node:
    """An R object. Its `value` is an array as stored, with None for missing text; a list of nodes; or a name."""

    kind: Kind
    value: Any = None
    attributes: dict[str, "Node"] = field(default_factory=dict)
    problem: str = ""  # what it holds that has no value here, which matters only if it is wanted
    is_s4: bool = False

    @property
    def classes(self) -> set[str]:
        return set(self.attribute("class", ()))

    def attribute(self, key: str, default: Any = None) -> Any:
        """An attribute that is a vector, as a list."""
        if (found := self.attributes.get(key)) is not None and found.problem:
            raise refusal(key, found.problem)
        return found.value.tolist() if found and found.kind in VECTORS and len(found.value) else default

    def plain(self) -> Any:
        """The values of a vector, with NaN or pandas' own mark for what is missing."""
        values = self.value
        if self.kind == Kind.RAW:
            return values
        if self.kind not in (Kind.LOGICAL, Kind.INTEGER):
            return np.where(pd.isna(values), np.nan, values)  # R's NA is a NaN that makes NumPy's arithmetic warn
        if not (is_missing := values == NA_INTEGER).any():
            return values.astype(bool if self.kind == Kind.LOGICAL else np.int64)
        if self.kind == Kind.LOGICAL and len(self.attribute("dim", ())) < 2:
            return pd.arrays.BooleanArray(values != 0, is_missing)
        return np.where(is_missing, np.nan, values)


def refusal(name: str, holds: str) -> FormulapiError:
    return FormulapiError(f"`{name}` in the file holds {holds}.")


def parse(data: bytes, header: re.Match[bytes], encoding: str | None) -> Node:
    """`encoding` is that of unmarked text, in place of what the file declares."""
    body, form = data[header.end() :], header["format"]
    tokens = _Ascii(body) if form == b"A" else _Binary(body, ">" if form == b"X" else "<")
    if (version := int(tokens.array("i4", 3)[0])) not in (2, 3):
        raise ValueError(f"its format has version {version}")
    declared = tokens.string(tokens.integer()).decode() if version == 3 else "UTF-8"
    is_unknown = declared in ("ANSI_X3.4-1968", "US-ASCII", "ASCII")  # a C locale passes other bytes through
    return _Parser(tokens, encoding or ("UTF-8" if is_unknown else declared)).node()


class _Binary:
    def __init__(self, data: bytes, byte_order: str) -> None:
        self.data, self.byte_order, self.at = data, byte_order, 0
        self.unpack = struct.Struct(f"{byte_order}i").unpack_from

    def integer(self) -> int:
        self.at += 4
        return int(self.unpack(self.data, self.at - 4)[0])

    def array(self, dtype: str, count: int) -> Any:
        if count < 0:  # which NumPy takes for all that is left
            raise ValueError("a size is negative")
        found = np.frombuffer(self.data, self.byte_order + dtype, count, self.at)
        self.at += found.nbytes
        return found.astype(dtype)

    def string(self, size: int) -> bytes:
        return bytes(self.array("u1", size))

    def strings(self, count: int) -> tuple[Any, list[tuple[int, bytes | None]]]:
        """Codes into the distinct strings, each with its flags."""
        data, at, unpack, records = self.data, self.at, self.unpack, []
        for _ in range(count):
            (size,) = unpack(data, at + 4)
            records.append(data[at : (at := at + 8 + size if size > 0 else at + 8)])
        if at > len(data):
            raise ValueError("it ends too soon")
        self.at = at
        codes, distinct = pd.factorize(np.array(records, object))
        return codes, [(unpack(each)[0], None if each[4:8] == b"\xff\xff\xff\xff" else each[8:]) for each in distinct]


class _Ascii:
    def __init__(self, data: bytes) -> None:
        self.lines = iter(data.decode("ascii").splitlines())

    def integer(self) -> int:
        return NA_INTEGER if (line := next(self.lines)) == "NA" else int(line)

    def double(self) -> float:
        if (line := next(self.lines)) == "NA":
            return float(np.uint64(0x7FF8 << 48 | _NA_PAYLOAD).view(float))
        return float.fromhex(line) if "x" in line else float(line)

    def array(self, dtype: str, count: int) -> Any:
        if dtype == "c16":
            return self.array("f8", 2 * count).view(dtype)
        read = {"i4": self.integer, "f8": self.double, "u1": lambda: int(next(self.lines), 16)}[dtype]
        return np.array([read() for _ in range(count)], dtype)

    def string(self, size: int) -> bytes:
        escaped = re.sub(r"(\\\\)|\\(?=\?)", r"\1", next(self.lines))  # Python knows all of C's escapes but \?
        if len(found := codecs.decode(escaped, "unicode_escape").encode("latin1")) != size:
            raise ValueError("a string has the wrong length")
        return found

    def strings(self, count: int) -> tuple[Any, list[tuple[int, bytes | None]]]:
        found = [(self.integer(), None if (size := self.integer()) < 0 else self.string(size)) for _ in range(count)]
        return np.arange(count), found


class _Parser:
    def __init__(self, tokens: _Binary | _Ascii, encoding: str) -> None:
        self.tokens, self.encoding = tokens, encoding
        self.references: list[Node] = []
        self.depth = self.expanded = 0

    def node(self, flags: int | None = None) -> Node:
        flags = self.tokens.integer() if flags is None else flags
        kind, self.depth = Kind(flags & 0xFF), self.depth + 1
        if self.depth > _DEEPEST:  # whatever Python's own limit is set to
            raise RecursionError
        found = self._linked(kind, flags) if kind in _LINKED else self._single(kind, flags)
        self.depth -= 1
        return found

    def _single(self, kind: Kind, flags: int) -> Node:
        if kind == Kind.REFERENCE:
            return self.references[(flags >> 8 or self.tokens.integer()) - 1]
        if kind == Kind.ALTREP:
            name, state = self.node().value[0].value, self.node()
            if name in _SEQUENCES:  # a few bytes each, whatever their length
                self.expanded = check_length("Expanding the file's sequences", self.expanded + abs(state.value[0]))
            return replace(_expanded(name, state), attributes=self._attributes(), is_s4=bool(flags & _IS_S4))
        node = Node(kind, is_s4=bool(flags & _IS_S4))
        if kind in _DTYPES:
            node.value = self.tokens.array(_DTYPES[kind], self._length())
        elif kind == Kind.CHARACTER:
            node.value, node.problem = self._texts(self._length())
        elif kind in (Kind.LIST, Kind.EXPRESSION):
            node.value = [self.node() for _ in range(self._length())]
        elif kind == Kind.SYMBOL:
            self.references.append(node)
            (node.value,), node.problem = self._texts(1)
        else:
            self._pass_over(node)
        if flags & _HAS_ATTRIBUTES or kind == Kind.ENVIRONMENT:
            node.attributes = self._attributes()
        return node

    def _length(self) -> int:
        if (length := self.tokens.integer()) < 0:
            raise ValueError("a vector has more than 2^31 values")
        return length

    def _texts(self, count: int) -> tuple[Any, str]:
        codes, distinct = self.tokens.strings(count)
        texts, problem = np.full(len(distinct), None, object), ""
        for place, (flags, data) in enumerate(distinct):
            if data is None or flags & _IS_BYTES:
                texts[place] = data
                continue
            encoding = "UTF-8" if flags & _IS_UTF8 else "latin1" if flags & _IS_LATIN1 else self.encoding
            try:
                texts[place] = data.decode() if data.isascii() else decoded(data, encoding)
            except (UnicodeError, LookupError):
                problem = f'text that is not in {encoding}, {data[:40]!r}. Name its encoding, as in encoding="cp1252"'
        return texts[codes], problem

    def _attributes(self) -> dict[str, Node]:
        found = self.node()
        return dict(zip(found.attributes["names"].value, found.value, strict=True)) if found.value else {}

    def _linked(self, kind: Kind, flags: int) -> Node:
        """A chain of cells as one list, whose tags are its names. A loop, as a workspace is one long chain."""
        attributes, tags, items = dict[str, Node](), [], list[Node]()
        while flags & 0xFF in _LINKED:
            own = self._attributes() if flags & _HAS_ATTRIBUTES else {}
            attributes = attributes if items else own
            tags.append(self.node() if flags & _HAS_TAG else Node(Kind.SYMBOL, ""))
            items.append(self.node())
            flags = self.tokens.integer()
        if (tail := self.node(flags)).kind != Kind.NULL:
            tags, items = [*tags, Node(Kind.SYMBOL, "")], [*items, tail]
        names = np.array([tag.value if tag.kind == Kind.SYMBOL else "" for tag in tags], object)
        problem = max(tag.problem for tag in tags)
        return Node(kind, items, attributes | {"names": Node(Kind.CHARACTER, names, problem=problem)})

    def _pass_over(self, node: Node) -> None:
        """Code and environments are no data, but later objects refer to the symbols in them."""
        kind = node.kind
        if kind in (Kind.PERSISTENT, Kind.PACKAGE, Kind.NAMESPACE):
            self.references.append(node)
            self.tokens.integer()
            self.tokens.strings(self._length())
            node.problem = "R's environment, which is not data. In R, save the data in it alone"
        elif kind in (Kind.ENVIRONMENT, Kind.POINTER, Kind.WEAK_REFERENCE):
            self.references.append(node)
            if kind == Kind.ENVIRONMENT:
                self.tokens.integer()  # whether it is locked
            for _ in range({Kind.ENVIRONMENT: 3, Kind.POINTER: 2}.get(kind, 0)):
                self.node()
        elif kind in (Kind.SPECIAL, Kind.BUILTIN, Kind.STRING):
            if (size := self.tokens.integer()) >= 0:
                self.tokens.string(size)
        elif kind == Kind.BYTECODE:
            self.tokens.integer()  # the number of shared cells
            self._pass_over_code(kind)

    def _pass_over_code(self, kind: int) -> None:
        """A constant of compiled code, which follows its kind."""
        while kind in (Kind.CODE_DEFINITION, Kind.PAIRLIST, Kind.CALL, *_ATTRIBUTED_CODE):
            if kind == Kind.CODE_DEFINITION:
                _, kind = self.tokens.array("i4", 2).tolist()
            for _ in range(1 + (kind in _ATTRIBUTED_CODE)):  # any attributes, and the tag
                self.node()
            self._pass_over_code(self.tokens.integer())
            kind = self.tokens.integer()
        if kind == Kind.CODE_REFERENCE:
            self.tokens.integer()
            return
        self.node()
        for _ in range(self._length() if kind == Kind.BYTECODE else 0):
            self._pass_over_code(self.tokens.integer())


def _expanded(name: str, state: Node) -> Node:
    """The vector that one of R's compact forms (ALTREP) stands for."""
    if name in _SEQUENCES:
        length, start, step = state.value
        values = start + step * np.arange(int(length))
        return Node(Kind.INTEGER, values.astype("i4")) if name == "compact_intseq" else Node(Kind.DOUBLE, values)
    if name.startswith("wrap_"):
        return replace(state.value[0])
    if name != "deferred_string":
        return Node(Kind.ALTREP, problem=f"a vector in the form {name}. In R, save a copy made with x[seq_along(x)]")
    numbers, scipen = state.value[0].value, int(state.value[1].value[0])
    codes, bits = pd.factorize(numbers.view(f"i{numbers.itemsize}"))
    labels = [_spelled(number, scipen) for number in bits.view(numbers.dtype)]
    return Node(Kind.CHARACTER, np.array(labels, object)[codes])


def _spelled(number: Any, scipen: int) -> str | None:
    """R's `as.character`, under the option `scipen`."""
    if number.dtype.kind == "i":
        return None if number == NA_INTEGER else str(number)
    if np.isnan(number):
        return None if int(number.view("u8")) & 0xFFFFFFFF == _NA_PAYLOAD else "NaN"
    rounded = float(f"{number:.15g}") + 0.0  # which has no negative zero
    scientific = np.format_float_scientific(rounded, trim="-")
    fixed = np.format_float_positional(rounded, trim="-") if abs(rounded) < 1e15 else f"{number:.0f}"
    return (fixed if len(fixed) <= len(scientific) + scipen else scientific).replace("inf", "Inf")
