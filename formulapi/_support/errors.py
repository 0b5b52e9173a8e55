"""The package's error and warning, and the wording that messages share."""

import difflib
import re
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any

# What a terminal obeys, what breaks a line, and what reverses the direction of the text.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NAMED_CONTROLS = dict(zip("\a\b\t\n\v\f\r", "abtnvfr", strict=True))
_QUOTED_LINE = "\n    "  # the one line break that messages use


def escaped(text: str, keep: str = "") -> str:
    """`text` with its control characters spelled as R prints them, apart from those in `keep`."""

    def spelled(match: re.Match[str]) -> str:
        letter, code = match[0], ord(match[0])
        number = f"{code:03o}" if code < 128 else f"u{code:04x}"
        return letter if letter in keep else "\\" + _NAMED_CONTROLS.get(letter, number)

    return _CONTROLS.sub(spelled, text)


class _EscapedMessage(Exception):
    def __str__(self) -> str:
        return _QUOTED_LINE.join(map(escaped, super().__str__().split(_QUOTED_LINE)))


class FormulapiError(_EscapedMessage, ValueError):
    """Bad input, or a model that cannot be fitted. The message names the cause and the way out.

    Its traceback ends in your own code, without formulapi's frames. Any other exception keeps them.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.lm("dist ~ sped", fp.data("cars"))
    Traceback (most recent call last):
    formulapi.FormulapiError: `sped` is not a column of the data. Did you mean `speed`?
    """

    __module__ = "formulapi"  # as a traceback shows it
    _hidden_in: Sequence[TracebackType] = ()  # every entry, as far out as the traceback was last shortened
    _shown_count = 0  # how many of them are left in it

    @property
    def full_traceback(self) -> TracebackType | None:
        """The traceback with formulapi's own frames, for a bug report or `pdb.post_mortem`.

        Examples
        --------
        >>> import traceback
        >>> import formulapi as fp
        >>> try:
        ...     fp.lm("dist ~ sped", fp.data("cars"))
        ... except fp.FormulapiError as error:
        ...     "lm" in [frame.name for frame in traceback.extract_tb(error.full_traceback)]
        True
        """
        return _linked(self._every_entry())

    def _every_entry(self) -> list[TracebackType]:
        entries, entry = [], self.__traceback__
        while entry is not None:
            entries.append(entry)
            entry = entry.tb_next
        return [*entries[: len(entries) - self._shown_count], *self._hidden_in]

    def _shorten_traceback(self) -> None:
        self._hidden_in = self._every_entry()
        shown = [entry for entry in self._hidden_in if not _is_ours(entry)]
        self.__traceback__, self._shown_count = _linked(shown), len(shown)

    def __reduce__(self) -> tuple[Any, ...]:
        """Frames cannot be pickled, and they hold the user's data."""
        state = {name: value for name, value in vars(self).items() if name not in ("_hidden_in", "_shown_count")}
        return type(self), self.args, state


def _is_ours(entry: TracebackType) -> bool:
    """Whether a frame is the package's, or that of the helpers through which it calls itself."""
    return str(entry.tb_frame.f_globals.get("__name__")).partition(".")[0] in ("formulapi", "contextlib", "functools")


def _linked(entries: Sequence[TracebackType]) -> TracebackType | None:
    linked = None
    for entry in reversed(entries):
        linked = TracebackType(linked, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return linked


class FormulapiWarning(_EscapedMessage, UserWarning):
    """A result that is right but needs a second look, such as an infinite coefficient.

    Examples
    --------
    >>> import warnings
    >>> import formulapi as fp
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", fp.FormulapiWarning)
    """

    __module__ = "formulapi"


class BadValueError(FormulapiError):
    """Raised by code that does not know which value it was given. `blamed_on` puts that before the message."""


class UnknownArgumentError(FormulapiError, TypeError):
    """A function has no argument of that name."""


class UnknownNameError(FormulapiError, AttributeError):
    """The package or a fit spells that name differently."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.name = None  # or Python would add a guess of its own, such as glm for gam


class MissingExtraError(FormulapiError, ImportError):
    """An optional library is not installed."""


def listing(values: Iterable[object], most: int = 6) -> str:
    """The first few values, quoted, for a message."""
    shown = [repr(str(value)[:60]) for value in values]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def nearest(name: str, candidates: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The candidate that `name` most likely means, looking past case, spaces and punctuation."""
    spellings = {_letters(candidate): candidate for candidate in candidates}
    close = difflib.get_close_matches(_letters(name), spellings, n=1, cutoff=cutoff)
    return spellings[close[0]] if close else None


def mistyped(name: str, functions: Iterable[str]) -> str | None:
    """The function of which `name` is only a slip of the keys.

    Stricter than `nearest`, because methods that have nothing in common have like names: gam and glm, plsr and polr.
    """

    def is_slip(own: str) -> bool:
        swapped = (own[:at] + own[at + 1] + own[at] + own[at + 2 :] for at in range(len(own) - 1))
        doubled = (own[: at + 1] + own[at:] for at in range(len(own)))
        dropped = (own[:at] + own[at + 1 :] for at in range(1, len(own)) if len(own) > 4)
        has_other_ending = min(len(own), len(typed)) > 7 and own[:-2] == typed[: len(own) - 2]
        return has_other_ending or typed in (own, *swapped, *doubled, *dropped)

    typed = _letters(name)
    return nearest(name, [function for function in functions if is_slip(_letters(function))], cutoff=0)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())[:100]
