"""A progress bar that appears only when a loop runs long."""

import sys
from collections.abc import Iterable
from typing import TextIO, TypeVar

Item = TypeVar("Item")
_DELAY_SECONDS = 2


def is_open(stream: TextIO | None) -> bool:
    """Whether a standard stream can be written to. A stand-in for one need have no `closed`."""
    return stream is not None and not getattr(stream, "closed", False)


def progress(items: Iterable[Item], description: str, count: int | None = None) -> Iterable[Item]:
    from tqdm import tqdm

    if not (is_open(sys.stderr) and is_open(sys.stdout)):  # tqdm flushes both
        return items
    return tqdm(items, description, count, delay=_DELAY_SECONDS, leave=False)
