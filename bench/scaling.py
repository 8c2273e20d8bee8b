#!/usr/bin/env python3
"""Compiles programs of two sizes, one ten times the other, and prints how time and memory grow."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ARRAY = "memref<?xf32>"
REPEATS = 3
#: The sizes take turns and the best round counts, as a shared machine changes its speed from second to second.
ROUNDS = 15


def loop(ops: int) -> str:
    """A loop of about `ops` ops: arithmetic on recent values, with a load in every ten."""
    lines = [f"scf.for %i = %c0 to %n step %c1 {{\n%v0 = memref.load %x[%i] : {ARRAY}"]
    for k in range(1, ops - 2):
        if k % 10 == 1:
            lines.append(f"%c{k}_ = arith.constant {k} : index\n%j{k} = arith.addi %i, %c{k}_ : index")
            lines.append(f"%l{k} = memref.load %x[%j{k}] : {ARRAY}\n%v{k} = arith.addf %v{k - 1}, %l{k} : f32")
        elif k % 10 > 4 or k % 10 == 0:
            lines.append(f"%v{k} = arith.{('mulf', 'subf')[k % 2]} %v{k - 1}, %v{k - 4} : f32")
        else:
            lines.append(f"%v{k} = arith.negf %v{k - 1} : f32")
    return "\n".join([*lines, f"memref.store %v{ops - 3}, %y[%i] : {ARRAY}\n}}\n"])


def function(name: str, body: str) -> str:
    constants = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"
    return f"func.func @{name}(%n: index, %x: {ARRAY}, %y: {ARRAY}) {{\n{constants}{body}return\n}}\n"


def switch(cases: int) -> str:
    """A loop around a switch, each case of which loads at a constant index."""
    case = "case {0} {{\n%k = arith.constant {0} : index\n%v = memref.load %x[%k] : {1}\n"
    case += "memref.store %v, %y[%i] : {1}\nscf.yield\n}}\n"
    arms = "".join(case.format(k, ARRAY) for k in range(cases))
    return each(f"scf.index_switch %i\n{arms}default {{\nscf.yield\n}}\n")


def carried(count: int) -> str:
    """A loop that shifts `count` values along, of which only the first is used."""
    inits, types = ", ".join(f"%s{k} = %first" for k in range(count)), ", ".join(["f32"] * count)
    shifted = ", ".join(["%v", *(f"%s{k}" for k in range(count - 1))])
    return f"""%first = memref.load %x[%c0] : {ARRAY}
        %r:{count} = scf.for %i = %c0 to %n step %c1 iter_args({inits}) -> ({types}) {{
        %v = memref.load %x[%i] : {ARRAY}\nscf.yield {shifted} : {types}\n}}
        memref.store %r#0, %y[%c0] : {ARRAY}\n"""


def subviews(count: int) -> str:
    """A loop that takes a view of a view, `count` deep."""
    view = "memref<?xf32, strided<[1], offset: ?>>"
    lines = [f"%v0 = memref.subview %x[%i] [%n] [1] : {ARRAY} to {view}"]
    lines += [f"%v{k + 1} = memref.subview %v{k}[%i] [%n] [1] : {view} to {view}" for k in range(count)]
    return each("\n".join([*lines, f"%v = memref.load %v{count}[%c0] : {view}\nmemref.store %v, %y[%i] : {ARRAY}\n"]))


def results(count: int) -> str:
    """An `scf.if` with `count` results, which are all stored."""
    places = "".join(f"%k{k} = arith.constant {k} : index\n" for k in range(count))
    values, types = ", ".join(f"%v{k}" for k in range(count)), ", ".join(["f32"] * count)
    yes, no = (
        "".join(f"%v{k} = memref.load {array}[%k{k}] : {ARRAY}\n" for k in range(count))
        + f"scf.yield {values} : {types}"
        for array in ("%x", "%y")
    )
    stores = "".join(f"memref.store %r#{k}, %y[%k{k}] : {ARRAY}\n" for k in range(count))
    test = "%is = arith.cmpi eq, %n, %c0 : index"
    return f"{places}{test}\n%r:{count} = scf.if %is -> ({types}) {{\n{yes}\n}} else {{\n{no}\n}}\n{stores}"


def reduction(lanes: int) -> str:
    """A sum of the lanes of a vector, in their order."""
    return f"""%v = vector.load %x[%c0] : {ARRAY}, vector<{lanes}xf32>
        %sum = vector.reduction <add>, %v : vector<{lanes}xf32> into f32
        memref.store %sum, %y[%c0] : {ARRAY}\n"""


def branches(count: int) -> str:
    """`count` loops that are written as branches."""
    one = """cf.br ^test{0}(%c0 : index)
        ^test{0}(%i{0}: index):\n%go{0} = arith.cmpi slt, %i{0}, %n : index\ncf.cond_br %go{0}, ^body{0}, ^end{0}
        ^body{0}:\n%v{0} = memref.load %x[%i{0}] : {1}\nmemref.store %v{0}, %y[%i{0}] : {1}
        %next{0} = arith.addi %i{0}, %c1 : index\ncf.br ^test{0}(%next{0} : index)\n^end{0}:\n"""
    return "".join(one.format(k, ARRAY) for k in range(count))


def splat(elements: int) -> str:
    """One element of a sum of constants whose elements are all equal."""
    tensor = f"tensor<{elements}xf32>"
    return f"""%ones = arith.constant dense<1.0> : {tensor}\n%twos = arith.addf %ones, %ones : {tensor}
        %v = tensor.extract %twos[%n] : {tensor}\nmemref.store %v, %y[%c0] : {ARRAY}\n"""


def each(body: str) -> str:
    return f"scf.for %i = %c0 to %n step %c1 {{\n{body}}}\n"


#: Each kind of program, and the smaller of its sizes.
PROGRAMS: dict[str, tuple[Callable[[int], str], int]] = {
    "Ops in a loop": (lambda count: function("f", loop(count * 10 // 13)), 2000),
    "Loops in a function": (lambda count: function("f", loop(8) * count), 100),
    "Functions": (lambda count: "".join(function(f"f{k}", loop(8)) for k in range(count)), 200),
    "Cases of a switch": (lambda count: function("f", switch(count)), 200),
    "Carried values": (lambda count: function("f", carried(count)), 1000),
    "Views of views": (lambda count: function("f", subviews(count)), 200),
    "Results of a conditional": (lambda count: function("f", results(count)), 200),
    "Lanes of an ordered sum": (lambda count: function("f", reduction(count)), 400),
    "Loops of branches": (lambda count: function("f", branches(count)), 100),
    "Elements of a splat": (lambda count: function("f", splat(count)), 100_000_000),
}


def cost(command: list[str], text: str) -> tuple[float, float]:
    """The median milliseconds to compile `text`, and the most megabytes that the process held."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(text)
        file.flush()
        # A child of this process would start with its peak memory. One of GNU time starts with next to none.
        arguments = ["time", "--format=%M", *command, "--repeat", str(REPEATS), file.name]
        child = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if child.returncode:
        sys.exit(child.stdout)
    *_, milliseconds, _, kilobytes = child.stdout.split()
    return float(milliseconds), int(kilobytes) / 1024


def table(tightloop: Path, flags: list[str]) -> str:
    command = [str(tightloop), "compile", *flags]
    rows = ["| Program | Sizes | ms | Growth | Peak MB | Growth |", "| --- | ---: | ---: | ---: | ---: | ---: |"]
    for name, (program, size) in PROGRAMS.items():
        texts = program(size), program(10 * size)
        rounds = [[cost(command, text) for text in texts] for _ in range(ROUNDS)]
        times, memories = zip(*map(min, zip(*rounds, strict=True)), strict=True)
        cells = [f"{small:,.1f} → {large:,.1f} | {large / small:.1f}×" for small, large in (times, memories)]
        rows.append(f"| {name} | {size:,} → {10 * size:,} | {' | '.join(cells)} |")
    return "\n".join([*rows, ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tightloop", type=Path, required=True, help="the release binary")
    parser.add_argument("--flag", action="append", default=[], help="passed on to tightloop, as in --flag=-O0")
    options = parser.parse_args()
    print(table(options.tightloop, options.flag), end="")
