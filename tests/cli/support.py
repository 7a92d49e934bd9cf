"""What the command-line tests share."""
import csv
import importlib.util
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XFERLAB_BUILD", ROOT / "build"))
SIM, REAL = BUILD / "xferlab-sim", BUILD / "xferlab"
FIXTURES = ROOT / "tests" / "fixtures"
REFERENCE = [ROOT / "results/reference" / name for name in ("h100.h5", "h200.h5")]
ONE_CELL = "copy size=1M memory=pinned direction=h2d"
ODD_SIZES = ("copy size=1,4097,1000003 method=engine,kernel,shared,fused streams size=100003 streams=7 symbol size=5,4099 "
             "small-copies count=33 size=101 managed size=4099 pace=steady,paused copy size=4097 cache=read,written,cold,fresh "
             "--launches 1 --budget 0.001s")
ODD_WORKLOADS = ("strided size=1003 width=7,12,32 slices=1,3 memory=pinned,pageable files size=4099,2100003 device-copy size=4099 allocation size=4099 "
                 "zero-copy size=140003 sparsity=1,3 piece=7,128 access=parallel,chained memory=pinned,pageable "
                 "interference size=70001 load=arithmetic,memory,copy,opposite remedy=none,priority,chunks,gaps extent=1100003 --launches 1 --budget 0.001s")
CMAKE_CACHE = (BUILD / "CMakeCache.txt").read_text()
SANITIZED = "XFERLAB_SANITIZE:BOOL=ON" in CMAKE_CACHE
HAS_SOURCE_LINES = not re.search(r"=dw_\w+-NOTFOUND", CMAKE_CACHE)
needs_source_lines = unittest.skipUnless(HAS_SOURCE_LINES, "needs libdw")
# GCC 12's ASan misreads a loaded library's thread-local block if it lies 16 bytes into a page, and the leak check
# then crashes. Where it lies depends on such things as the length of the checkout's path.
os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":intercept_tls_get_addr=0"


if os.environ.get("XFERLAB_TEST_CASE"):
    sys.argv += ["-k", os.environ["XFERLAB_TEST_CASE"]]


def by_depth(usual, thorough):
    """The costly tests try a sample of their cases, and all of them with XFERLAB_THOROUGH=1, as in CI."""
    return thorough if os.environ.get("XFERLAB_THOROUGH") else usual


thorough_only = unittest.skipUnless(by_depth(False, True), "needs XFERLAB_THOROUGH=1")


def skip_all(reason):
    print("skipped:", reason)
    sys.exit(77)


def needs(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"needs {' and '.join(programs)}")


needs_h5py = unittest.skipUnless(importlib.util.find_spec("h5py"), "needs h5py")


def h5py_or_skip():
    return importlib.import_module("h5py") if importlib.util.find_spec("h5py") else skip_all("needs h5py")


def table_names(file):
    import h5py
    names = []
    file.visit(names.append)
    return [name for name in names if isinstance(file[name], h5py.Dataset)]


def edit_table(path, name, change):
    """`change` alters the rows in place, or returns others."""
    import h5py
    with h5py.File(path, "r+") as file:
        rows = file[name][:]
        changed = change(rows)
        del file[name]
        file[name] = rows if changed is None else changed


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


class Case(unittest.TestCase):
    prefix = "xferlab tést "

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix=self.prefix))
        self.addCleanup(shutil.rmtree, self.folder)
        self.count = 0

    @classmethod
    def lasting_folder(cls):
        """For what the tests of a class share."""
        folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, folder)
        return folder

    def environment(self, **more):
        # A serial number of its own, or parallel tests would rightly notice each other.
        return {**os.environ, "XFERLAB_SIM_SERIAL": str(os.getpid()), **{k: str(v) for k, v in more.items()}}

    def call(self, *words, status=0, program=SIM, options=None, **environment):
        done = subprocess.run([str(w) for w in (program, *words)], cwd=self.folder, capture_output=True, text=True,
                              env=self.environment(**environment), stdin=subprocess.DEVNULL, **(options or {}))
        if status is not None:
            self.assertEqual(done.returncode, status, f"{words}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done

    def measure(self, words, *more, **options):
        self.count += 1
        path = self.folder / f"run{self.count}.h5"
        extent = [] if {"--launches", "--preset", "--budget"} & {*words.split(), *more} else ["--launches", 6]
        self.call("run", *words.split(), *extent, *more, "-o", path, **options)
        return path

    def rows(self, path, *flags, **wanted):
        return [row for row in table(self.call("export", path, *flags).stdout) if wanted.items() <= row.items()]

    def figure(self, path, metric, **wanted):
        (row,) = self.rows(path, metric=metric, **wanted)
        return float(row["median"])

    def assert_a_lost_byte_is_found(self, program):
        path = self.measure("lost-byte --launches 1", program=BUILD / program, status=1)
        rows = self.rows(path)
        self.assertEqual(len(rows), 72)
        for row in rows:
            whole = row["lost"] == "none"
            self.assertEqual((row["outcome"], bool(row["median"])), ("ok" if whole else "wrong_data", whole), row)

    def facts_of(self, *words, **options):
        lines = self.call("doctor", *words, **options).stdout.splitlines()
        return {name: value.strip() for name, _, value in (line.partition(" ") for line in lines) if "." in name[:-1]}

    def system_files(self, files):
        """A folder for XFERLAB_SIM_FILES."""
        self.count += 1
        for path, text in files.items():
            file = self.folder / f"system{self.count}{path}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}\n")
        return self.folder / f"system{self.count}"

    def words(self, *command):
        return " ".join(self.call(*command).stdout.split())

    def shown(self, path):
        return self.words("show", path, "--all")

    def catalogue(self):
        """Every case that `explain` knows, by name."""
        names = re.findall(r"^\| ([a-z0-9-]+)(?: \(not probed\))? \|", self.call("manual", "probes").stdout, re.M)
        return {name: json.loads(self.call("explain", name, "--format", "json").stdout)[0] for name in names if name != "case"}


class SanitizerCase(Case):
    def sanitize(self, *command, flags=(), **options):
        done = self.call("sanitize", *flags, "--json", "found.json", "--", *command, **options)
        self.said = " ".join(done.stderr.split())
        self.result = json.loads((self.folder / "found.json").read_text())
        return done

    def findings(self):
        return [f"{finding['severity']} {finding['rule']}" for finding in self.result["findings"]]
