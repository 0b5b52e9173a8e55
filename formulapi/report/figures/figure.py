"""The class of our figures. It needs matplotlib, so `canvas` imports it only when drawing."""

from matplotlib import pyplot
from matplotlib.figure import Figure


class ShownOnce(Figure):
    """A notebook shows a cell's value and then each open figure, so a figure that was shown as a value closes."""

    def _repr_html_(self) -> str | None:
        if pyplot.get_backend().endswith("inline"):
            pyplot.close(self)
        return super()._repr_html_()
