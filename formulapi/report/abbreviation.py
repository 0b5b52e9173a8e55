"""R's `abbreviate`, as its help page describes it."""

from collections import Counter
from collections.abc import Callable, Sequence

_DROPPED_IN_TURN: tuple[Callable[[str, bool], bool], ...] = (
    lambda letter, is_last: letter in "aeiou" and is_last,
    lambda letter, is_last: letter in "aeiou",
    lambda letter, is_last: letter.islower() and is_last,
    lambda letter, is_last: letter.islower(),
    lambda letter, is_last: True,
)


def abbreviated(names: Sequence[str], length: int = 4) -> list[str]:
    """Names cut to `length`, or to more where different ones would otherwise be the same."""
    found = {name: _cut(name, length) for name in names}
    for longer in range(length + 1, max(map(len, names), default=0) + 1):
        counts = Counter(found.values())
        if len(counts) == len(found):
            break
        found |= {name: _cut(name, longer) for name, short in found.items() if counts[short] > 1}
    return [found[name] for name in names]


def _cut(name: str, length: int) -> str:
    """The name less lower-case vowels, then lower-case letters, then any, from the right; never a word's first."""
    if len(name.strip()) <= length:
        return name.strip()
    words = [list(word) for word in name.split()]
    for is_dropped in _DROPPED_IN_TURN:
        for word in reversed(words):
            for place in range(len(word) - 1, 0, -1):
                if sum(map(len, words)) > length and is_dropped(word[place], place == len(word) - 1):
                    del word[place]
    return "".join(letter for word in words for letter in word)
