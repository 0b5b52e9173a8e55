"""A progress bar that appears only when a loop runs long."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TextIO, TypeVar

Item = TypeVar("Item")
_DELAY_SECONDS = 2
_PASSES: ContextVar[Iterator[int] | None] = ContextVar("passes", default=None)


def is_open(stream: TextIO | None) -> bool:
    """Whether a standard stream can be written to. A stand-in for one need have no `closed`."""
    return stream is not None and not getattr(stream, "closed", False)


def progress(items: Iterable[Item], description: str, count: int | None = None) -> Iterable[Item]:
    from tqdm import tqdm

    if not (is_open(sys.stderr) and is_open(sys.stdout)):  # tqdm flushes both
        return items
    return tqdm(items, description, count, delay=_DELAY_SECONDS, leave=False)


@contextmanager
def counting_passes(job: str) -> Iterator[None]:
    """Show how many passes over the data a job has made. A job within another adds to that one's count."""
    passes = _PASSES.get() or iter(progress(itertools.count(), f"{job}, passes over the partitions"))
    token = _PASSES.set(passes)
    if token.old_value is token.MISSING:
        count_pass()  # which starts the clock
    try:
        yield
    finally:
        _PASSES.reset(token)


def count_pass() -> None:
    if (passes := _PASSES.get()) is not None:
        next(passes)
