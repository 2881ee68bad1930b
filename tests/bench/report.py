"""Writes a benchmark's results into pages, and draws their chart beside the first.

Usage: report.py RESULTS.json PAGE.md...

A table or a sentence replaces whatever stands between `<!-- bench:NAME -->` and `<!-- /bench -->`.
NAME is the name of one of the WRITERS, or `release` for the results of a race with a release.
"""

import json
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Results = dict[str, Any]
OURS = {"core": "#1f6feb", "service": "#2da44e"}
PEERS = {"box2d": "Box2D", "chipmunk-tree": "Chipmunk, tree", "chipmunk-hash": "Chipmunk, hash"}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def figure(results: Results, name: str) -> Results:
    found: Results = next(each for each in results["figures"] if each["name"] == name)
    return found


def machine(results: Results) -> str:
    form = "the quick form" if results["quick"] else "the full form"
    return (
        f"{results['processor']}, {results['cores']} cores, compiler version "
        f"{results['compiler']}; one run of {form}."
    )


def speed(results: Results) -> str:
    rows = []
    for name, runs in results["workloads"].items():
        row = [f"`{name}`", number(min(runs[peer]["median_ms"] for peer in PEERS))]
        for ours in OURS:
            ratio = figure(results, f"{name} {ours}")
            row += [number(runs[ours]["median_ms"]), f"{number(ratio['value'])}×"]
        rows.append(row)
    head = ["Workload", "Faster peer, ms", "Core, ms", "Speed", "Service, ms", "Speed"]
    return table(head, rows)


def peers(results: Results) -> str:
    def cell(run: Results) -> str:
        return f"{number(run['median_ms'])} ({run['warm_up_ticks']} + {run['ticks']})"

    return table(
        ["ms (warm-up + measured ticks)", *PEERS.values()],
        [
            [f"`{name}`", *(cell(runs[peer]) for peer in PEERS)]
            for name, runs in results["workloads"].items()
        ],
    )


def stages(results: Results) -> str:
    times = {name: runs["service"]["stages_ms"] for name, runs in results["workloads"].items()}
    return table(
        ["Mean ms", *(f"`{name}`" for name in times)],
        [
            [stage, *(f"{each[stage]:.2f}" for each in times.values())]
            for stage in next(iter(times.values()))
        ],
    )


def features(results: Results) -> str:
    return table(
        ["Feature", "Movers", "Core, ms", "With ten times as many, ms"],
        [
            [f"`{name}`", f"{row['bodies']:,}", number(row["usual_ms"]), number(row["larger_ms"])]
            for name, row in results["features"].items()
        ],
    )


def others(results: Results) -> str:
    return table(
        ["What", "Measured", "From"],
        [
            [
                each["name"][0].upper() + each["name"][1:],
                f"{number(each['value'])} {each['unit']}".replace(" x ", "× "),
                each["basis"],
            ]
            for each in results["figures"]
            if "peer's speed" not in each["unit"] and each["name"] not in results["features"]
        ],
    )


def headline(results: Results) -> str:
    def words(name: str) -> str:
        ms = results["workloads"][name]["service"]["median_ms"]
        return f"{ms:.1f} ms ({figure(results, f'{name} service')['value']:.1f}×)"

    return (
        f"  A crowd of 10,000 takes {words('crowd-10k')}, and one of 100,000 takes "
        f"{words('crowd-100k')}.\n  A shooter with 2,000 enemies, bullets and lag compensation "
        f"takes {words('shooter')}."
    )


def release(results: Results) -> str:
    rows: dict[str, dict[str, str]] = {}
    for each in results["figures"]:
        name, ours = each["name"].split()
        rows.setdefault(name, {})[ours] = f"{each['value']:.2f}"
    return table(
        ["Workload", "Core", "Service"],
        [[f"`{name}`", *(row.get(ours, "") for ours in OURS)] for name, row in rows.items()],
    )


WRITERS = (machine, speed, peers, stages, features, others, headline)


def chart(results: Results) -> str:
    """Bars of speed against the faster peer's, on a linear scale from zero."""
    left, width, top, pitch, bar = 110, 560, 64, 42, 15
    ratios = {
        name: [figure(results, f"{name} {ours}")["value"] for ours in OURS]
        for name in results["workloads"]
    }
    most = max(max(pair) for pair in ratios.values())
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, math.inf) if most / step <= 8)
    bottom = top + pitch * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 {bottom + 28}" '
        'font-family="sans-serif" font-size="12" fill="#24292f">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{left}" y="22" font-size="15" font-weight="bold">'
        "Times the speed of the faster of Box2D and Chipmunk</text>",
    ]
    legend = ["core, in process on one thread", "service, through a socket and the log"]
    for index, (words, colour) in enumerate(zip(legend, OURS.values(), strict=True)):
        x = left + index * 220
        parts.append(f'<rect x="{x}" y="34" width="12" height="12" fill="{colour}"/>')
        parts.append(f'<text x="{x + 18}" y="44">{words}</text>')
    for mark in range(0, int(most) + 1, int(step)):
        x = round(left + mark / most * width)
        parts.append(f'<path d="M{x} {top - 6}V{bottom}" stroke="#d8dee4"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{mark}×</text>')
    for row, (name, pair) in enumerate(ratios.items()):
        y = top + row * pitch
        parts.append(f'<text x="{left - 10}" y="{y + bar + 4}" text-anchor="end">{name}</text>')
        for ratio, colour in zip(pair, OURS.values(), strict=True):
            x = round(ratio / most * width)
            parts.append(f'<rect x="{left}" y="{y}" width="{x}" height="{bar}" fill="{colour}"/>')
            parts.append(f'<text x="{left + x + 5}" y="{y + 12}">{number(ratio)}×</text>')
            y += bar + 1
    return "\n".join([*parts, "</svg>\n"])


def with_block(text: str, writer: Callable[[Results], str], results: Results) -> str:
    return re.sub(
        rf"(<!-- bench:{writer.__name__} -->\n).*?( *<!-- /bench -->)",
        lambda found: f"{found[1]}{writer(results)}\n{found[2]}",
        text,
        flags=re.DOTALL,
    )


def main(results_path: Path, *pages: Path) -> None:
    results = json.loads(results_path.read_text())
    for page in pages:
        for writer in (release,) if results["release"] else WRITERS:
            page.write_text(with_block(page.read_text(), writer, results))
    if not results["release"]:
        (pages[0].parent / "pictures").mkdir(exist_ok=True)
        (pages[0].parent / "pictures/speed.svg").write_text(chart(results))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
