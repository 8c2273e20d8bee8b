#!/usr/bin/env python3
"""Times whole JAX programs under tightloop, XLA and Halide, and checks that their results agree.

Each `*.py` of the folder lists its programs in `PROGRAMS`: functions that give a JAX function and its arguments. It may
also have `HALIDE`, which builds one of them from its name. A folder `npbench` in it may hold NPBench's descriptions,
each beside its `NAME.py` and `NAME_jax.py`. Times are in milliseconds.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import runpy
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from compare import HERE, Table, output_of

Program = tuple[Callable[..., Any], list[Any]]
COLUMNS = ["tightloop", "xla", "halide", "compile", "xla compile"]


def npbench_program(description: Path) -> Program:
    """NPBench's JAX version at its size S. Arrays are arguments; the sizes and other numbers are constants."""
    info = json.loads(description.read_text("utf-8"))["benchmark"]
    values, init = dict(info["parameters"]["S"]), info["init"]
    make = runpy.run_path(str(description.with_suffix(".py")))[init["func_name"]]
    made = make(*(values[name] for name in init["input_args"]))
    values |= zip(init["output_args"], made if isinstance(made, tuple) else [made], strict=True)
    kernel = runpy.run_path(str(description.with_name(f"{description.stem}_jax.py")))[info["func_name"]]
    arrays = [name for name in info["input_args"] if isinstance(values[name], np.ndarray)]

    def function(*given: Any) -> Any:
        known = values | dict(zip(arrays, given, strict=True))
        return kernel(*(known[name] for name in info["input_args"]))

    return function, [values[name] for name in arrays]


def programs(folder: Path) -> Iterator[tuple[str, Callable[[], Program], Any]]:
    """Each program's name, what makes it, and what makes it in Halide."""
    for path in sorted(folder.glob("*.py")):
        module = runpy.run_path(str(path))
        yield from ((f"{path.stem}/{make.__name__}", make, module.get("HALIDE")) for make in module["PROGRAMS"])
    for path in sorted(folder.glob("npbench/*.json")):
        yield f"npbench/{path.stem}", partial(npbench_program, path), None


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e3


def expect_same(found: Any, expected: Any, who: str) -> None:
    tolerance = {"float32": 1e-3, "float64": 1e-6}.get(expected.dtype.name, 0)
    scale = float(np.abs(expected[np.isfinite(expected)], dtype=np.float64).max(initial=0))
    is_alike = (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if not (is_alike and np.allclose(found, expected, tolerance, tolerance * scale / 10, equal_nan=True)):
        raise SystemExit(f"{who} and XLA give different results")


def time_halide(build: Any, name: str, image: Any, expected: Any, repeats: int) -> float:
    import halide

    output, source = build(name.partition("/")[2], halide)
    compiled, result = output.compile_to_callable([source]), np.empty_like(expected)
    best = min(milliseconds(lambda: compiled(image, result)) for _ in range(repeats))
    expect_same(result, expected, f"{name}: Halide")
    return best


def time_tightloop(
    options: argparse.Namespace, name: str, text: str, arguments: list[Any], expected: list[Any], repeats: int
) -> dict[str, float]:
    def figure(word: str, *command: object) -> float:
        return float(re.findall(rf"{word} ([\d.]+) ms", output_of(options.tightloop, *command, "-", stdin=text))[-1])

    with tempfile.TemporaryDirectory() as folder:
        inputs = [f"{folder}/in{k}.npy" for k in range(len(arguments))]
        outputs = [f"{folder}/out{k}.npy" for k in range(len(expected))]
        for path, argument in zip(inputs, arguments, strict=True):
            np.save(path, argument)
        files = [*(f"--input={path}" for path in inputs), *(f"--output={path}" for path in outputs)]
        best = figure("best", "run", "--threads", options.threads, "--repeat", repeats, *files)
        for path, wanted in zip(outputs, expected, strict=True):
            expect_same(np.load(path), wanted, f"{name}: tightloop")
    return {"tightloop": best, "compile": figure("median", "compile", "--repeat", 5)}


def time_program(options: argparse.Namespace, name: str, program: Program, halide: Any) -> dict[str, float]:
    import jax

    function, arguments = program
    lowered = jax.jit(function, keep_unused=True).lower(*arguments)
    row = {"xla compile": milliseconds(lowered.compile)}
    compiled, resident = lowered.compile(), jax.device_put(arguments)
    expected = [np.asarray(leaf) for leaf in jax.tree.leaves(compiled(*resident))]
    call = partial(milliseconds, lambda: jax.block_until_ready(compiled(*resident)))
    repeats = min(200, max(3, int(500 / call())))
    row["xla"] = min(call() for _ in range(repeats))
    if halide:
        row["halide"] = time_halide(halide, name, arguments[0], expected[0], repeats)
    return row | time_tightloop(options, name, lowered.as_text(), arguments, expected, repeats)


def to_best(row: dict[str, float]) -> float:
    return row["tightloop"] / min(row["xla"], row.get("halide", row["xla"]))


def ratios(table: Table) -> dict[str, float]:
    figures = {
        "to_best": statistics.geometric_mean(map(to_best, table.values())),
        "worst": max(map(to_best, table.values())),
        "compile": statistics.geometric_mean(row["compile"] / row["xla compile"] for row in table.values()),
    }
    return {key: round(value, 3) for key, value in figures.items()}


def measure(arguments: list[str] | None = None) -> Table:
    """Prints each row as it is measured, and last the ratios as JSON."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", help="just the programs with one of these in their name")
    parser.add_argument("--tightloop", type=Path, required=True, help="the release binary")
    parser.add_argument("--programs", type=Path, default=HERE / "programs", help="the folder")
    parser.add_argument("--threads", type=int, default=1, help="cores to use")
    options = parser.parse_intermixed_args(arguments)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.jit(lambda x: x @ x + 1)(np.ones((2, 2)))  # XLA's start-up is not counted.
    table: Table = {}
    print(f"{'ms':36}" + "".join(f"{column:>13}" for column in COLUMNS))
    for name, make, halide in programs(options.programs):
        if not options.only or any(part in name for part in options.only):
            row = table[name] = time_program(options, name, make(), halide)
            print(f"{name:36}" + "".join(f"{row[c]:13.3f}" if c in row else f"{'-':>13}" for c in COLUMNS), flush=True)
    if not table:
        raise SystemExit(f"expected programs in {options.programs}, found none")
    print(json.dumps(ratios(table)))
    return table


if __name__ == "__main__":
    measure()
