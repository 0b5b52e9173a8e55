"""What the fits to a Dask DataFrame share: their results by row are lazy."""

from collections.abc import Callable
from typing import Any, ClassVar, cast

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..frame.frame import Frame
from ..intervals.request import Request, with_covariance_of
from ..partitioned.frames import PartitionedFrame
from .regression import RegressionFit


class LazyRows(RegressionFit):
    _in_memory: ClassVar[type[RegressionFit]]

    @property
    def _partitions(self) -> PartitionedFrame:
        """After pickling, a stand-in that refuses."""
        return cast(PartitionedFrame, self._model.frame)

    def _lazily(self, values: Callable[[Frame], Floats]) -> Any:
        return self._partitions.lazily(lambda frame: frame.rows.series(values(frame)))

    @property
    def fitted(self) -> Any:
        """The fitted values, as a Dask Series."""
        return self._lazily(self._model.without_rows().mean_at)

    def _for_workers(self) -> RegressionFit:
        return self._in_memory(self._model.without_rows())

    def _predicted(self, newdata: Any, request: Request) -> Any:
        if newdata is not None:
            return super()._predicted(newdata, request)
        if request.type == "terms" or request.method is not None or request.weights is not None:
            raise FormulapiError("With `type`, `method` or `weights`, pass the rows to predict as `newdata`.")
        request.refuse_partitions()
        return self._partitions.lazily(self._for_workers()._plan(with_covariance_of(self, request)).predictions)
