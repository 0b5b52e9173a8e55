"""Errors of forecasts that include those of the estimates, by the delta method (Ansley and Kohn 1986)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats
from ...numerics.degrees_of_freedom import matching_df
from .filters import State
from .model import Outlook


@dataclass(frozen=True, eq=False)
class ForecastErrors:
    """The series' last state under the estimates and under small changes of them, from which any step follows."""

    state: State
    moved: Sequence[tuple[State, State]]  # by a step up and a step down in each free parameter
    to_gradients: Floats  # from the differences within those pairs to derivatives by the coefficients
    raised: State | None  # by a mean that is one standard error higher
    variance: float  # of the shocks
    covariance: Floats  # of the coefficients
    root: Floats  # of the covariance behind the df
    df_residual: float

    def outlook(self, steps: int) -> Outlook:
        def forecast(state: State) -> Floats:
            means, variances = state.forecast(steps)
            return np.array([means, np.log(variances)])

        means, log_variances = forecast(self.state)
        differences = np.reshape([forecast(up) - forecast(down) for up, down in self.moved], (-1, 2, steps))
        of_means, of_log_variances = np.tensordot(self.to_gradients, differences, 1).swapaxes(0, 1)
        variances = self.variance * np.exp(log_variances) + (self.covariance @ of_means * of_means).sum(axis=0)
        if self.raised is not None:
            variances += (self.raised.forecast(steps)[0] - means) ** 2
        df = matching_df(np.square(self.root.T @ of_log_variances).sum(axis=0) + 2 / self.df_residual)
        return Outlook(means, np.sqrt(variances), df)
