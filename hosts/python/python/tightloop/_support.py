"""What the native module leaves to Python: the values that are not plain arrays, and an exception."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


class UndefinedName(NameError, KeyError):
    """A formula names an unknown variable or function. NumPy raises a `NameError` for that, and numexpr a `KeyError`."""

    __module__ = "tightloop"

    def __str__(self) -> str:
        return str(self.args[0])


def refuse_mask(value: object, what: str) -> None:
    # Without the module there is no masked array, and importing it takes long.
    if "numpy.ma" not in sys.modules:
        return
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{what} is a masked array, whose mask would be lost; pass `.filled(...)` or `.data` of it")
    if isinstance(value, list | tuple):
        for member in value:
            if not isinstance(member, int | float):
                refuse_mask(member, f"a part of {what}")


def as_operand(value: object, name: str) -> NDArray[Any]:
    """An aligned array in the machine's byte order, which is a copy only if that takes one."""
    refuse_mask(value, f"`{name}`")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        return array
    is_aligned = array.flags.aligned and array.size > 0 and all(step % array.itemsize == 0 for step in array.strides)
    return array if is_aligned and array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def as_output(out: object) -> NDArray[Any]:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"expected an array for `out`, found {type(out).__name__}")
    refuse_mask(out, "`out`")
    if not out.flags.writeable:
        raise ValueError("`out` is read-only")
    return out


def check_cast(dtype: str, out: NDArray[Any], casting: Any) -> None:
    if not np.can_cast(dtype, out.dtype, casting):
        raise TypeError(f"a result of {dtype} cannot be cast to the {out.dtype} of `out` with casting={casting!r}")


def bytes_of(integer: int) -> bytes:
    return integer.to_bytes(integer.bit_length() // 8 + 1, "little", signed=True)
