"""Reads back the numbers that a figure shows."""

import numpy as np
from matplotlib import pyplot

import formulapi as fp


def marks(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def points(ax, number=0):
    return np.asarray(marks(ax, "data")[number].get_offsets())


def curve(ax, gid="fit", number=0):
    return marks(ax, gid)[number].get_xydata()


def band(ax, gid, number=0):
    """The x, lower and upper values of a filled band."""
    corners = marks(ax, gid)[number].get_paths()[0].vertices
    count = (len(corners) - 3) // 2
    return corners[1 : count + 1, 0], corners[1 : count + 1, 1], corners[count + 2 : -1, 1][::-1]


def bars(ax, gid, number=0):
    """The x, lower and upper values of vertical lines."""
    ends = np.array(marks(ax, gid)[number].get_segments())
    return ends[:, 0, 0], ends[:, 0, 1], ends[:, 1, 1]


def names(ax):
    return sorted(text.get_text() for text in marks(ax, "name"))


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def ticks(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


def line(ax):
    """The intercept and slope of the reference line."""
    ax.figure.draw_without_rendering()
    (reference,) = marks(ax, "reference")
    x, y = (reference.get_transform() - ax.transData).transform(reference.get_xydata()).T
    return np.polyfit(x, y, 1)[::-1]


def panel(fit, which):
    """In one vector: a diagnostic panel's points, its smooth, and the x of its named points."""
    figure = fp.plot_diagnostics(fit, which)
    (ax,) = figure.axes
    found = [bars(ax, "data")[2]] if which == 4 else [*points(ax).T]
    found += [smooth.get_ydata() for smooth in marks(ax, "smooth")]
    found += [np.sort([text.xy[0] for text in marks(ax, "name")])]
    found += [line(ax)] if which == 2 else []
    pyplot.close(figure)
    return np.concatenate(found)
