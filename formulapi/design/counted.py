"""The rows that count in a likelihood."""

import numpy as np

from .frame import Frame


def counted_frame(frame: Frame) -> Frame:
    """The frame without its rows of weight zero."""
    return frame if frame.weights is None or frame.weights.all() else frame.take(np.flatnonzero(frame.weights))
