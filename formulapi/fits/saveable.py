"""The method by which every fit is saved."""

from typing import Any

from ..report.printout import Printout


class Saveable(Printout):
    def save(self, path: Any, rows: bool = False) -> None:
        """Write the fit to a file that `load_fit` opens, in this release and every later one.

        A failure leaves any earlier file at the path whole.

        Parameters
        ----------
        path : str or Path
        rows : bool
            Also keep the rows that were used, so that the loaded fit can do everything. Without them it has its
            summary, tables and predictions, and the file's size does not depend on their number.

        Examples
        --------
        >>> import formulapi as fp, pathlib, tempfile
        >>> path = pathlib.Path(tempfile.mkdtemp(), "cars.fit")
        >>> fp.lm("dist ~ speed", fp.data("cars")).save(path)
        >>> round(fp.load_fit(path).summary().r_squared, 4)
        0.6511
        """
        from ..saving.files import save_fit  # here, so that a script that saves nothing starts sooner

        save_fit(self, path, rows)
