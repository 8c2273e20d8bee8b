"""Wraps a kernel in an MLIR @main that fills its arguments, times it and prints a checksum."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

DTYPES: dict[str, Any] = {"f32": np.float32, "f64": np.float64, "i32": np.int32, "i64": np.int64}
TRIALS = 7
WEIGHT_SALT = 987654321


@dataclass(frozen=True)
class Scalar:
    type: str
    value: float | int


@dataclass(frozen=True)
class Array:
    """Pseudo-random values in [low, high). An output starts as zeros."""

    type: str
    shape: tuple[int, ...]
    low: float = 0
    high: float = 1
    output: bool = False


#: An array of NumPy or JAX, or a number.
Data = Any
#: A kernel's arguments, given a count of elements and the side of a square of that many.
Arguments = Callable[[int, int], list[Scalar | Array]]
#: The same kernels for a peer, by name.
Functions = dict[str, Callable[..., Any]]


def out(type: str, *shape: int) -> Array:
    return Array(type, shape, output=True)


def _hash(count: int, salt: int) -> NDArray[Any]:
    """24 bits for each index: the twin of @hash in the generated program."""
    h = (np.arange(count, dtype=np.uint32) + np.uint32(salt)) * np.uint32(2654435761)
    return np.asarray(((h ^ (h >> 15)) * np.uint32(2246822519)) >> 8)


def host_value(arg: Scalar | Array, position: int) -> Any:
    """The argument as NumPy sees it: the same values that @main computes."""
    if isinstance(arg, Scalar):
        return DTYPES[arg.type](arg.value)
    if arg.output:
        return np.zeros(arg.shape, DTYPES[arg.type])
    bits = _hash(int(np.prod(arg.shape)), 7919 * position)
    if arg.type[0] == "f":
        values = bits * ((arg.high - arg.low) / 2**24) + arg.low
    else:
        values = bits.astype(np.int64) % int(arg.high - arg.low) + int(arg.low)
    return values.astype(DTYPES[arg.type]).reshape(arg.shape)


def checksum(outputs: Iterable[ArrayLike]) -> float:
    """A sum under pseudo-random signed weights, so that misplaced values change it as wrong ones do."""
    flat = [np.asarray(values, np.float64).ravel() for values in outputs]
    return float(sum((values * (_hash(values.size, WEIGHT_SALT) - 2.0**23)).sum() for values in flat))


def _memref(arg: Array) -> str:
    return f"memref<{'?x' * len(arg.shape)}{arg.type}>"


def _element(k: int, arg: Array) -> tuple[str, str]:
    """Ops that turn the linear index %i into a subscript, and that subscript."""
    if len(arg.shape) == 1:
        return "", f"%a{k}[%i] : {_memref(arg)}"
    split = f"%row = arith.divui %i, %d{k}_1 : index\n%col = arith.remui %i, %d{k}_1 : index\n"
    return split, f"%a{k}[%row, %col] : {_memref(arg)}"


def _fill(k: int, arg: Array) -> str:
    text = "".join(f"%d{k}_{j} = arith.constant {d} : index\n" for j, d in enumerate(arg.shape))
    dims = ", ".join(f"%d{k}_{j}" for j in range(len(arg.shape)))
    text += f"%n{k} = arith.constant {np.prod(arg.shape)} : index\n"
    text += f"%a{k} = memref.alloc({dims}) {{alignment = 64}} : {_memref(arg)}\n"
    text += f"scf.for %i = %c0 to %n{k} step %c1 {{\n"
    if arg.output:
        text += f"%v = arith.constant {'0.0' if arg.type[0] == 'f' else '0'} : {arg.type}\n"
    else:
        text += f"%salt = arith.constant {7919 * k} : i32\n%bits = func.call @hash(%i, %salt) : (index, i32) -> i32\n"
        if arg.type[0] == "f":
            text += f"%scale = arith.constant {(arg.high - arg.low) / 2**24:.17e} : f64\n"
            text += f"%low = arith.constant {arg.low:.17e} : f64\n%real = arith.sitofp %bits : i32 to f64\n"
            text += "%scaled = arith.mulf %real, %scale : f64\n"
            name, cast = ("%v", "") if arg.type == "f64" else ("%w", "%v = arith.truncf %w : f64 to f32\n")
            text += f"{name} = arith.addf %scaled, %low : f64\n{cast}"
        else:
            text += (
                f"%span = arith.constant {int(arg.high - arg.low)} : i32\n%low = arith.constant {int(arg.low)} : i32\n"
            )
            text += "%rest = arith.remui %bits, %span : i32\n"
            resize = f"%v = arith.{'extsi' if arg.type == 'i64' else 'trunci'} %w : i32 to {arg.type}\n"
            name, cast = ("%v", "") if arg.type == "i32" else ("%w", resize)
            text += f"{name} = arith.addi %rest, %low : i32\n{cast}"
    split, element = _element(k, arg)
    return text + f"{split}memref.store %v, {element}\n}}\n"


def _add_to_checksum(k: int, arg: Array, so_far: str) -> str:
    split, element = _element(k, arg)
    widen = {"f64": "arith.addf %v, %nothing : f64", "f32": "arith.extf %v : f32 to f64"}
    return f"""%sum{k} = scf.for %i = %c0 to %n{k} step %c1 iter_args(%s = {so_far}) -> (f64) {{
{split}%v = memref.load {element}
%wide = {widen.get(arg.type, f"arith.sitofp %v : {arg.type} to f64")}
%bits = func.call @hash(%i, %weight_salt) : (index, i32) -> i32
%real = arith.sitofp %bits : i32 to f64
%weight = arith.subf %real, %middle : f64
%term = arith.mulf %wide, %weight : f64
%next = arith.addf %s, %term : f64
scf.yield %next : f64
}}
"""


def program(kernel: str, args: list[Scalar | Array], repeats: int) -> str:
    """A whole program that prints two lines: best seconds for `repeats` calls, and the checksum."""
    setup = "".join(
        f"%a{k} = arith.constant {arg.value} : {arg.type}\n" if isinstance(arg, Scalar) else _fill(k, arg)
        for k, arg in enumerate(args)
    )
    sums, total = "", "%nothing"
    for k, arg in enumerate(args):
        if isinstance(arg, Array) and arg.output:
            sums, total = sums + _add_to_checksum(k, arg, total), f"%sum{k}"
    types = ", ".join(arg.type if isinstance(arg, Scalar) else _memref(arg) for arg in args)
    values = ", ".join(f"%a{k}" for k in range(len(args)))
    # Public and never inlined, as when a host calls it: the compiler does not know the sizes.
    head, signature = kernel.split("func.func @kernel", 1)
    opaque = signature.replace(" {\n", ' attributes {no_inline, passthrough = ["noinline"]} {\n', 1)
    return f"""{head}func.func @kernel{opaque}
func.func private @rtclock() -> f64
func.func private @printF64(f64)
func.func private @printNewline()
func.func private @hash(%i: index, %salt: i32) -> i32 {{
%golden = arith.constant -1640531535 : i32
%prime = arith.constant -2048144777 : i32
%s15 = arith.constant 15 : i32
%s8 = arith.constant 8 : i32
%int = arith.index_cast %i : index to i32
%salted = arith.addi %int, %salt : i32
%h = arith.muli %salted, %golden : i32
%high = arith.shrui %h, %s15 : i32
%mixed = arith.xori %h, %high : i32
%again = arith.muli %mixed, %prime : i32
%bits = arith.shrui %again, %s8 : i32
return %bits : i32
}}
func.func @main() {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%weight_salt = arith.constant {WEIGHT_SALT} : i32
%middle = arith.constant 8388608.0 : f64
%nothing = arith.constant 0.0 : f64
%never = arith.constant 1.0e30 : f64
%trials = arith.constant {TRIALS} : index
%repeats = arith.constant {repeats} : index
{setup}%seconds = scf.for %t = %c0 to %trials step %c1 iter_args(%best = %never) -> (f64) {{
%start = func.call @rtclock() : () -> f64
scf.for %r = %c0 to %repeats step %c1 {{
func.call @kernel({values}) : ({types}) -> ()
}}
%stop = func.call @rtclock() : () -> f64
%took = arith.subf %stop, %start : f64
%least = arith.minimumf %best, %took : f64
scf.yield %least : f64
}}
{sums}func.call @printF64(%seconds) : (f64) -> ()
func.call @printNewline() : () -> ()
func.call @printF64({total}) : (f64) -> ()
func.call @printNewline() : () -> ()
return
}}
"""
