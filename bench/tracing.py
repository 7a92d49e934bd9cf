#!/usr/bin/env python3
"""Is a trace exact and cheap, does advise predict the real saving, and what does --try staged gain?

    cmake --build build --target xferlab guest-static guest-shared
    bench/tracing.py run.h5 [--pairs 6] [--only torch cupy numba static shared driver]

run.h5 is a default run of this machine. Each program of guests/ runs plain, traced and under --try, in turn.
A loop's time includes its pinning, as advise's does, but not the staged copy's one set-up.
Prints a Markdown table: medians with their range, and the median of the pairs' ratios with its 95% interval.
"""
import argparse
import csv
import io
import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from programs import BUILD, LEAST_PAIRS, Figures, Reading, Row, exported, in_pairs, ratio_of, spread, timed, values


@dataclass(frozen=True)
class Load:
    name: str
    loop: str  # as the guests call it
    size: int
    count: int
    memory: str = "pageable"
    remedies: dict[str, "Load"] = field(default_factory=dict)  # the loops that do what advise may suggest


WELL_WRITTEN = Load("a well-written program", "upload-pinned", 38_500_000, 100, "pinned")
BATCHES = Load("large pageable batches", "upload", WELL_WRITTEN.size, WELL_WRITTEN.count, remedies={"pin": WELL_WRITTEN})
JOINED = Load("one copy for 1,024", "rows-joined", 1024, 20_480, "pinned")
ROWS = Load("many small copies", "rows", JOINED.size, JOINED.count, remedies={"gather": JOINED, "batch": JOINED})
REUSED = Load("downloads into reused memory", "download", 48 << 20, 16)
PINNED = Load("downloads into pinned memory", "download-pinned", REUSED.size, REUSED.count, "pinned")
FRESH = Load("downloads into fresh memory", "download-fresh", REUSED.size, REUSED.count, remedies={"pin": PINNED, "reuse": REUSED})
THREADS = Load("four threads and streams", "threads", 32 << 20, 4)

TRACED = BATCHES, ROWS, FRESH, WELL_WRITTEN
TRIED = BATCHES, REUSED, FRESH, THREADS
# These are the loads to trace and to try. "driver" uses the driver API from Python.
GUESTS = {"torch": (TRACED, TRIED), "cupy": (TRACED, TRIED), "static": (TRACED, TRIED), "shared": ((), TRIED),
          "numba": ((), TRIED[:3]), "driver": ((), TRIED[:3])}


@dataclass
class Guest:
    name: str
    build: Path
    folder: Path

    def run(self, loads: Sequence[Load], *tracing: object) -> Reading:
        if not loads:
            return {}
        script = Path(__file__).parent / "guests" / "frameworks.py"
        program = [sys.executable, script, self.name] if self.name in ("torch", "cupy", "numba", "driver") else [self.build / f"guest-{self.name}"]
        prefix = [self.build / "xferlab", "trace", *tracing, "--force", "--"] if tracing else []
        lines = timed(*prefix, *program, *(word for load in loads for word in (load.loop, load.size, load.count)))[0].splitlines()
        return {f"{load.loop} {key}": figure for load, line in zip(loads, lines) for key, figure in json.loads(line).items()}

    def say(self, load: Load, what: str, figure: object, against: object, target: str, ratio: str = "") -> None:
        print(f"| {self.name} | {load.name} | {what} | {figure} | {against} | {ratio} | {target} |", flush=True)

    def show_tracing(self, load: Load, plain: Figures, traced: Figures) -> None:
        key = f"{load.loop} seconds"
        self.say(load, "traced; plain", spread(traced[key], "s"), spread(plain[key], "s"), "≤ 1.2" if load is ROWS else "≤ 1.05", ratio_of(traced[key], plain[key]))
        rows = [row for row in exported(self.build, self.folder / "traced.h5") if row["experiment"] == "traced-copies" and is_of(load, row)]
        self.say(load, "copies and bytes traced; made", f"{sum(values(rows, 'count')):.0f}, {sum(values(rows, 'bytes')):.0f}",
                 f"{load.count}, {load.count * load.size}", "equal")

    def show_advice(self, load: Load, plain: Figures, results: Path) -> None:
        text = timed(self.build / "xferlab", "advise", self.folder / "traced.h5", results, "--format", "csv")[0]
        advice = next(row for row in csv.DictReader(io.StringIO(text)) if is_of(load, row))
        remedy = load.remedies.get(advice["remedy"])
        if not remedy:
            self.say(load, "remedy", advice["remedy"], "", " or ".join(load.remedies) or "none")
            return
        saved = [a - b for a, b in zip(plain[f"{load.loop} seconds"], plain[f"{remedy.loop} seconds"])]
        predicted = float(advice["seconds_saved"])
        self.say(load, f"saving predicted for {advice['remedy']}; real", f"{predicted:.4g} s", spread(saved, "s"), "0.8 to 1.2",
                 ratio_of([predicted] * len(saved), saved))

    def show_trial(self, load: Load, plain: Figures, tried: Figures) -> None:
        key, sums = f"{load.loop} seconds", f"{load.loop} checksum"
        self.say(load, "plain; --try staged", spread(plain[key], "s"), spread(tried[key], "s"), "≥ 4", ratio_of(plain[key], tried[key]))
        if load is BATCHES and (pinned := plain.get(f"{WELL_WRITTEN.loop} copying_seconds")):
            self.say(load, "from pinned memory; --try staged", spread(pinned, "s"), spread(tried[key], "s"), "≥ 0.85", ratio_of(pinned, tried[key]))
        self.say(load, "distinct checksums", len({*plain[sums], *tried[sums]}), "", "1")

    def show(self, results: Path, pairs: int) -> None:
        to_trace, to_try = GUESTS[self.name]
        remedies = [remedy for load in to_trace for remedy in load.remedies.values()]
        everything = list({load.loop: load for load in (*to_trace, *remedies, *to_try)}.values())
        traced, plain, tried = in_pairs(pairs, lambda: self.run(to_trace, "-o", self.folder / "traced.h5"), lambda: self.run(everything),
                                        lambda: self.run(to_try, "--try", "staged", "-o", self.folder / "tried.h5"))
        for load in to_trace:
            self.show_tracing(load, plain, traced)
            self.show_advice(load, plain, results)
        for load in to_try:
            self.show_trial(load, plain, tried)


def is_of(load: Load, row: Row) -> bool:
    """A row of a trace or of its advice. Pageable memory may turn out to be on huge pages."""
    direction = "d2h" if load.loop.startswith("download") else "h2d"
    return (row["size"], row["direction"], row["memory"].replace("huge", "pageable")) == (str(load.size), direction, load.memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("--build", type=Path, default=BUILD)
    parser.add_argument("--pairs", type=int, default=LEAST_PAIRS, help=f"an interval needs {LEAST_PAIRS}")
    parser.add_argument("--only", nargs="+", choices=GUESTS, default=GUESTS)
    arguments = parser.parse_args()
    print("| program | load | what | figure | against | ratio | target |\n|---|---|---|--:|--:|--:|---|")
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            Guest(name, arguments.build.resolve(), Path(folder)).show(arguments.results, arguments.pairs)


if __name__ == "__main__":
    main()
