from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Formula", "Kernel", "__version__", "evaluate", "get_num_threads", "remarks", "set_num_threads"]
__version__: str

_Order: TypeAlias = Literal["K", "C", "F", "A"]
_Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

def evaluate(
    ex: str,
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    out: NDArray[Any] | None = None,
    order: _Order = "K",
    casting: _Casting = "same_kind",
    **variables: ArrayLike,
) -> NDArray[Any]: ...
def get_num_threads() -> int: ...
def set_num_threads(nthreads: int) -> int: ...
def remarks(text: str) -> list[str]: ...

@final
class Formula:
    def __new__(cls, text: str) -> Formula: ...
    def __call__(
        self,
        *values: ArrayLike,
        out: NDArray[Any] | None = None,
        order: _Order = "K",
        casting: _Casting = "same_kind",
        **named: ArrayLike,
    ) -> NDArray[Any]: ...
    @property
    def text(self) -> str: ...
    @property
    def variables(self) -> tuple[str, ...]: ...
    @property
    def kernel_count(self) -> int: ...

@final
class Kernel:
    def __new__(cls, text: str, dtypes: Sequence[np.dtype[Any]], results: type[NDArray[Any]]) -> Kernel: ...
    def run(self, values: list[Any]) -> list[Any]: ...
