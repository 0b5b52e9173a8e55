"""Linear models of one response or several, in memory or in partitions."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..._support.errors import FormulapiError
from ...design.prepare import prepare
from ...frame.call import record
from ...frame.recipe import NaAction
from ...numerics.linear.aliasing import DEFAULT_TOLERANCE
from ...partitioned.table import DaskTable, as_dask_table
from .fit import LinearFit
from .model import LinearModel
from .multiple import LinearFits, ManovaFit, fit_responses, has_several_responses

if TYPE_CHECKING:
    from ...fits.many.fit import ManyFits


def lm(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    tol: float = DEFAULT_TOLERANCE,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "LinearFit | LinearFits | ManyFits":
    """Fit a linear model, as R's `lm` does.

    Parameters
    ----------
    formula : str
        An R formula, such as `"log(y) ~ x * group"`.
    data : table or dict, optional
        A pandas, Polars, Arrow or Dask table, or a dict of columns. A name that is not a column is
        looked up among the caller's numbers and arrays.
    subset : str or boolean array, optional
        The rows to use: an R condition, or R's positions counted from 1, negative to leave out.
    weights : str or array, optional
        Inverse variances. Rows of weight zero get fitted values but do not count.
    offset : str or array, optional
        A part of the mean whose coefficient is 1.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        Rows with a missing value are dropped. "na.exclude" keeps their places in results, as NaN.
    contrasts : dict, optional
        For some factors, a coding such as `"contr.sum"` or a matrix with one row for each level.
    tol : float
        A column is aliased if the earlier ones explain all but this share of it.
    by : str or list of str, optional
        Columns whose values form groups. Each gets the fit that a table of its rows alone would.
    env : dict, optional
        Variables and functions for the formula. The caller's variables are then not read.

    Returns
    -------
    LinearFit
        Or `LinearFits` for several responses, as in `"cbind(a, b) ~ x"`; or `ManyFits` with `by`.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> fp.lm("dist ~ speed", cars)
    <BLANKLINE>
    Call:
    lm(formula = dist ~ speed, data = cars)
    <BLANKLINE>
    Coefficients:
    (Intercept)        speed
        -17.579        3.932
    """
    call = record(lm, locals() | {"data": as_dask_table(data)})
    if by is not None:
        from ...fits.many.fit import fit_groups
        from .many import LinearBatches

        return fit_groups(call, LinearBatches())
    if isinstance(call.table, DaskTable):
        from .partitioned import fit_in_partitions  # here, so that other scripts start sooner

        return fit_in_partitions(call, call.table)
    frame, design = prepare(call)
    if has_several_responses(frame):
        return LinearFits(fit_responses(call, frame, design, lm))
    return LinearFit(LinearModel.estimate(call, frame, design))


def manova(
    formula: str,
    data: Any = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: NaAction | None = None,
    tol: float = DEFAULT_TOLERANCE,
    env: Mapping[str, Any] | None = None,
) -> ManovaFit:
    """Test terms against several responses at once, as R's `manova` does. The arguments are those of `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.manova("cbind(Sepal.Length, Petal.Length) ~ Species", fp.data("iris"))
    >>> float(fit.summary("Wilks")["approx F"]["Species"].round(2))
    292.56
    """
    call = record(manova, locals())
    frame, design = prepare(call)
    if not has_several_responses(frame):
        raise FormulapiError("manova needs several responses, as in cbind(a, b) ~ group. For one, use aov.")
    return ManovaFit(fit_responses(call, frame, design, lm))
