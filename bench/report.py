#!/usr/bin/env python3
"""Measures everything, and rewrites the tables and the chart of docs/performance.md."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

import scaling
import whole_programs
from compare import HERE, Table, best_peer, measure, ratios

DOCS = HERE.parent / "docs"
NAMES = {
    "tightloop": "tightloop",
    "llvm": "LLVM -O3",
    "llvm-O0": "LLVM -O0",
    "xla": "XLA",
    "numba": "Numba",
    "halide": "Halide",
}
COLORS = {"tightloop": "#d1495b", "xla": "#00798c", "numba": "#edae49", "halide": "#66a182"}
#: The arguments of compare.py for each table of the page.
SECTIONS = {
    "cache": ["run"],
    "memory": ["run", "--size", "memory"],
    "narrow": ["run", "--peers", "llvm", "--flag=--max-vector-bits=128"],
    "more": ["run", "--kernels", str(HERE / "more")],
    "compile": ["compile"],
}


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def markdown(table: Table) -> str:
    columns = [who for who in NAMES if any(who in row for row in table.values())]
    lines = [["Kernel", *(NAMES[who] for who in columns), "To LLVM -O3", "To the best peer"]]
    lines.append(["---"] + ["---:"] * (len(columns) + 2))
    for name, row in table.items():
        shares = [figure(row["tightloop"] / peer) for peer in (row["llvm"], best_peer(row))]
        lines.append([f"`{name}`", *(figure(row[who]) if who in row else "" for who in columns), *shares])
    means = ratios(table)
    lines.append(["Geometric mean", *[""] * len(columns), f"**{means['to_llvm']}**", f"**{means['to_best']}**"])
    if columns == ["tightloop", "llvm"]:  # The only peer is the best one.
        lines = [cells[:-1] for cells in lines]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def chart(table: Table, base: str) -> str:
    """Speed relative to the peer `base`, on a logarithmic axis."""
    colors = {who: color for who, color in COLORS.items() if who != base and any(who in row for row in table.values())}
    speeds = {name: {who: row[base] / row[who] for who in colors if who in row} for name, row in table.items()}
    left, top, pitch, octave = 30 + 7 * max(map(len, table)), 56, 22, 58
    octaves = [math.log2(speed) for row in speeds.values() for speed in row.values()]
    low, high = math.floor(min(*octaves, 0)), math.ceil(max(octaves))
    right, bottom = left + (high - low) * octave, top + len(table) * pitch

    def x(speed: float) -> float:
        return round(left + (math.log2(speed) - low) * octave, 1)

    parts = [f'<text x="10" y="20" font-weight="bold">Speed relative to {NAMES[base]} (further right is faster)</text>']
    for position, (who, color) in enumerate(colors.items()):
        parts.append(f'<text x="{left + 90 * position}" y="42" fill="{color}">● {NAMES[who]}</text>')
    for speed in (2.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(speed)} {top}V{bottom}" stroke="{"#333" if speed == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{x(speed)}" y="{bottom + 16}" text-anchor="middle">{speed:g}×</text>')
    for position, name in enumerate(sorted(speeds, key=lambda name: -speeds[name]["tightloop"])):
        y = top + position * pitch + pitch // 2
        parts.append(f'<text x="{left - 10}" y="{y + 4}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{left} {y}H{right}" stroke="#eee"/>')
        for who, speed in reversed(speeds[name].items()):
            parts.append(f'<circle cx="{x(speed)}" cy="{y}" r="5" fill="{COLORS[who]}"/>')
    size = f'width="{right + 30}" height="{bottom + 30}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def programs_markdown(table: Table) -> str:
    lines = [["Program", "tightloop", "XLA", "Halide", "To the best peer", "Compiling", "XLA compiling"]]
    lines.append(["---"] + ["---:"] * 6)
    for name, row in table.items():
        cells = [figure(row[column]) if column in row else "" for column in whole_programs.COLUMNS]
        lines.append([f"`{name}`", *cells[:3], figure(whole_programs.to_best(row)), *cells[3:]])
    means = whole_programs.ratios(table)
    lines.append(["Geometric mean", "", "", "", f"**{means['to_best']}**", f"**{means['compile']}** of XLA's", ""])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def rewrite(section: str, table: str) -> None:
    """Replaces what stands between the section's two marks."""
    page, opening, closing = DOCS / "performance.md", f"<!-- {section} -->\n", "<!-- end -->"
    before, rest = page.read_text("utf-8").split(opening)
    _, after = rest.split(closing, maxsplit=1)
    page.write_text(before + opening + table + closing + after, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}, scaling, programs")
    parser.add_argument("--tightloop", type=Path, required=True, help="the release binary")
    parser.add_argument("--programs", type=Path, help="the folder of the whole programs on the page")
    options = parser.parse_args()
    if "programs" in options.sections and not options.programs:
        parser.error("the section `programs` needs --programs")
    for section in options.sections or [*SECTIONS, "scaling", *["programs"] * bool(options.programs)]:
        if section == "programs":
            table = whole_programs.measure([f"--programs={options.programs}", f"--tightloop={options.tightloop}"])
            rewrite(section, programs_markdown(table))
            (DOCS / "programs.svg").write_text(chart(table, "xla"), "utf-8")
            continue
        if section == "scaling":
            rewrite(section, scaling.table(options.tightloop, []))
            continue
        table = measure([*SECTIONS[section], "--tightloop", str(options.tightloop)])
        rewrite(section, markdown(table))
        if section == "cache":
            (DOCS / "speed.svg").write_text(chart(table, "llvm"), "utf-8")


if __name__ == "__main__":
    main()
