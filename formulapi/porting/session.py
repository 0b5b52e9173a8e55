"""A script's top level, with its packages, attached tables and options."""

import warnings
from collections.abc import Callable
from pathlib import Path

from .. import r
from .._support.errors import FormulapiError
from ..evaluate.contrasts import CODINGS
from ..formula import nodes
from ..formula.nodes import EMPTY, Argument, Call, Chain, Index, Keyword, Name, Node, String, Unary
from . import known
from .code import Unported, comment, quoted
from .context import matched
from .definitions import Definitions
from .kinds import Kind, kind_of
from .losses import Left, lose, unbound
from .scope import CONTRASTS, FOLDER, is_setting
from .search_path import Attachment
from .statements import PRINT, Use, with_remarks
from .subscripts import constant_texts
from .syntax import Statement

_QUIETLY = ("suppressMessages", "suppressWarnings", "suppressPackageStartupMessages")
_IN_ANY_PLACE = ("library", "require", "options", "data")
_VISITS = 200  # to each node of a statement: loops are translated again, and nested ones again within each turn


class Session(Definitions):
    def top_level(self, statement: Statement) -> list[str | Attachment]:
        """The statement's lines. An attachment stands for lines that later statements add."""
        scope, node = self.scope, statement.value
        scope.statement += 1
        scope.loads, attached, count = [], len(scope.path.attached), len(self.left)
        self.visits_left = _VISITS * sum(1 for _ in nodes.walk(node))
        try:
            with scope.layer() as changes:
                lines = [] if node == EMPTY else self.statement(node, PRINT)
                _check_compiles(lines)
            scope.variables.update(changes)
            for name in (name for name, state in changes.items() if state and not is_setting(name)):
                scope.held[name], scope.last_bound[name] = None, scope.statement
        except (Unported, RecursionError) as reason:
            while len(self.left) > count:
                self.left.popitem()
            cause = str(reason) if isinstance(reason, Unported) else "it is nested too deeply"
            self.left[id(statement)] = left = Left(statement.line, cause, statement.source)
            lines = left.lines() + lose(scope, statement)
        new = [each for each in scope.path.attached[attached:] if isinstance(each, Attachment)]
        return [*with_remarks(statement, scope.loads + lines), *new]

    def _lines(self, node: Node, use: Use) -> list[str]:
        match node:
            case Call(name, (Argument(inner),)) if name in _QUIETLY:
                return self._lines(inner, use)
            case Call("if", (Argument(Unary("!", Call("require") as loading)), _)) if isinstance(use, str):
                return self._lines(loading, use)  # the branch would only install it
            case Call("()", (Argument(Index(Name("knitr::opts_chunk" | "opts_chunk"))), *_)):
                return []
            case Call(name) if (command := name.rpartition("::")[2]) in _COMMANDS and not self.own_function(name):
                is_at_top = len(self.scope.variables.maps) == 2
                if not isinstance(use, str) or not (is_at_top or command in _IN_ANY_PLACE):
                    raise Unported(f"{name}() is ported only as a statement of its own at the top level")
                return _COMMANDS[command](self, node)
        return super()._lines(node, use)

    def _library(self, node: Call) -> list[str]:
        given, options = matched(node, "package! ...")
        package, packages = given["package"], self.scope.path.packages
        if not isinstance(package, Name | String) or any(each.name == "character.only" for each in options):
            raise Unported("a package whose name is computed is not ported")
        packages += [
            each for each in (*known.ATTACHED_WITH.get(package.text, "").split(), package.text) if each not in packages
        ]
        return []

    def _data(self, node: Call) -> list[str]:
        given, sets = matched(node, "... package")
        package, path, lines = given.get("package"), self.scope.path, []
        if (
            not sets
            or not isinstance(package, String | None)
            or any(each.name for each in sets)
            or self.scope.functions
        ):
            raise Unported("data() with these arguments is not ported")
        for name in (each.value.text if isinstance(each.value, Name | String) else "" for each in sets):
            if (found := path.data_set(name, [package.text] if package else path.packages, may_guess=True)) is None:
                raise Unported(f"the data set `{name}` is in none of the installed packages that are attached")
            lines.append(f"{self.scope.assign(name, found.kind)} = {found.text}")
        return lines

    def _attach(self, node: Call) -> list[str]:
        given, others = matched(node, "what! ... warn.conflicts")
        table = self.stored(what := given["what"], "attached")
        if others or table.kind.type not in ("", "frame", "list"):
            raise Unported("only a data frame or a list can be attached, and only in the usual place")
        name = what.text if isinstance(what, Name) else ""
        self.scope.path.attached.append(Attachment(name, table, self.scope.statement))
        return [comment(f"# attach({name or table.text}): the columns that are read below become variables")]

    def _detach(self, node: Call) -> list[str]:
        what, path = matched(node, "name ... unload")[0].get("name"), self.scope.path
        if isinstance(what, Chain) or (isinstance(what, String) and what.text.startswith("package:")):
            package = (
                what.text.removeprefix("package:") if isinstance(what, String) else "".join(nodes.names_in(what)[1:])
            )
            path.packages = [each for each in path.packages if each != package]
            return []
        name = what.text if isinstance(what, Name | String) else None
        places = [each for each in path.attached if what is None or getattr(each, "name", name) == name]
        if not places or not isinstance(places[-1], Attachment):
            raise Unported("it detaches what is not known to be attached")
        path.attached.remove(places[-1])
        return []

    def _options(self, node: Call) -> list[str]:
        for each in node.arguments:
            names = tuple(constant_texts(each.value) or ())
            is_usual = each.name == "stringsAsFactors" and each.value in (Keyword("FALSE"), Name("F"))
            if each.name == "contrasts" and len(names) == 2 and set(names) <= set(CODINGS) and not self.scope.functions:
                self.scope.variables[CONTRASTS] = Kind(value=names)
            elif each.name not in known.HARMLESS_OPTIONS and not is_usual:
                raise Unported(f"options({each.name or '...'}) is not ported")
        return []

    def _remove(self, node: Call) -> list[str]:
        match node.arguments:
            case (Argument(Call("ls", options), "list"),) if all(each.name in ("all", "all.names") for each in options):
                names = [name for name, state in self.scope.variables.items() if state and not is_setting(name)]
            case given if all(isinstance(each.value, Name | String) and not each.name for each in given):
                names = [name for each in given if self.scope.variables.get(name := getattr(each.value, "text", ""))]
            case _:
                raise Unported("rm() of computed names is not ported")
        self.scope.variables.update(dict.fromkeys(names))
        return unbound(self.scope, names)

    def _set_folder(self, node: Call) -> list[str]:
        folder = self.value(matched(node, "dir!")[0]["dir"])
        before, name = self.scope.setting(FOLDER).value if FOLDER in self.scope.variables else "", folder.kind.value
        is_known = isinstance(before, str) and isinstance(name, str) and not name.startswith("~")
        self.scope.variables[FOLDER] = Kind(value=str(Path(str(before), str(name))) if is_known else False)
        return [f"{self.use('os')}.chdir({self.use('os')}.path.expanduser({folder.text}))"]

    def _load(self, node: Call) -> list[str]:
        file, found = self.value(matched(node, "file! ... verbose")[0]["file"]), dict[str, object]()
        if (path := self.file_to_read(file)) is None:
            raise Unported("load() needs its file while porting, for the names in it")
        try:
            r.load(path, found)
        except (FormulapiError, OSError) as error:
            raise Unported(f"the file cannot be read: {error}") from None
        saved = self.scope.spelling.new("saved")
        kinds = {name: kind_of(value, is_fixed=False) for name, value in found.items()}
        lines = [f"{self.scope.assign(name, kind)} = {saved}[{quoted(name)}]" for name, kind in kinds.items()]
        return [f"{self.use('load')}({file.text}, {saved} := {{}})", *lines]


def _check_compiles(lines: list[str]) -> None:
    """Python limits how deep blocks and brackets nest. The code is only compiled, never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile("\n".join(lines), "<port>", "exec", dont_inherit=True)
    except (SyntaxError, MemoryError, ValueError):
        raise Unported("it is nested too deeply") from None


_COMMANDS: dict[str, Callable[[Session, Call], list[str]]] = {
    **dict.fromkeys(("library", "require"), Session._library),
    **dict.fromkeys(("rm", "remove"), Session._remove),
    "data": Session._data,
    "attach": Session._attach,
    "detach": Session._detach,
    "options": Session._options,
    "setwd": Session._set_folder,
    "load": Session._load,
}
