"""Runs xferlab and nvbandwidth, and reads their figures."""
import csv
import io
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

Row = dict[str, str]
Figures = dict[str, list[float]]
Reading = dict[str, float]
LEAST_PAIRS = 6  # for a 95% interval
BUILD = Path(__file__).resolve().parent.parent / "build"
WAYS = {"h2d": "host_to_device", "d2h": "device_to_host"}


def timed(*command: object) -> tuple[str, float]:
    start = time.monotonic()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return done.stdout, time.monotonic() - start


def cost_of(failure: str, *command: object) -> tuple[float, float]:
    """Seconds, and the peak MiB of its largest process. Exits with `failure` if the command fails."""
    start = time.monotonic()
    child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(failure)
    return time.monotonic() - start, usage.ru_maxrss / 1024


def exported(build: Path, path: object) -> list[Row]:
    return list(csv.DictReader(io.StringIO(timed(build / "xferlab", "export", path)[0])))


def xferlab(build: Path, words: str) -> tuple[list[Row], float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.h5")
        seconds = timed(build / "xferlab", "run", *words.split(), "-o", path)[1]
        return exported(build, path), seconds


def readings_of(build: Path, figures: list[str]) -> tuple[Reading, dict[str, str]]:
    """The medians and units of figures named like "copy size=4096 memory=pinned: latency", from one launch."""
    cells = dict.fromkeys(figure.split(": ")[0] for figure in figures)
    rows = xferlab(build, " ".join(cells) + " --launches 1")[0]
    reading, units = {}, {}
    for figure in figures:
        cell, metric = figure.split(": ")
        experiment, *words = cell.split()
        wanted = dict(word.split("=") for word in words) | {"experiment": experiment, "metric": metric}
        (row,) = (row for row in rows if wanted.items() <= row.items())
        reading[figure], units[figure] = float(row["median"] or "nan"), row["unit"]
    return reading, units


def values(rows: list[Row], metric: str, **axes: str) -> list[float]:
    return [float(row["median"]) for row in rows
            if row["metric"] == metric and row["median"] and axes.items() <= row.items()]


def nvbandwidth(binary: Path, *tests: str, flags: str = "") -> tuple[dict[str, float], float]:
    text, seconds = timed(binary, "--json", *flags.split(), *(["-t", *tests] if tests else []))
    cases = json.loads(text)["nvbandwidth"]["testcases"]
    return {case["name"]: float(case["bandwidth_matrix"][0][0]) for case in cases if "bandwidth_matrix" in case}, seconds


def spread(figures: list[float], unit: str) -> str:
    extent = f" ({min(figures):.4g} to {max(figures):.4g})" if len(figures) > 1 else ""
    return f"{statistics.median(figures):.4g} {unit}{extent}"


def in_pairs(pairs: int, *programs: Callable[[], Reading]) -> list[Figures]:
    seen: list[Figures] = [defaultdict(list) for _ in programs]
    for pair in range(pairs):
        for side in sorted(range(len(programs)), reverse=pair % 2 == 1):
            for key, figure in programs[side]().items():
                seen[side][key].append(figure)
    return seen


def ratio_of(ours: list[float], theirs: list[float]) -> str:
    """The median of the pairs' ratios, with its interval if there are enough."""
    ratios = [a / b for a, b in zip(ours, theirs)]
    interval = " ({:.3f} to {:.3f})".format(*rank_interval(ratios)) if len(ratios) >= LEAST_PAIRS else ""
    return f"{statistics.median(ratios):.3f}{interval}"


def rank_interval(figures: list[float]) -> tuple[float, float]:
    count = len(figures)
    dropped = max(k for k in range(count // 2) if sum(math.comb(count, i) for i in range(k + 1)) / 2**count <= 0.025)
    return sorted(figures)[dropped], sorted(figures)[-1 - dropped]
