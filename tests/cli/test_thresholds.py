"""Crossovers and cliffs, against where the simulated runtime has them."""
import json
import unittest

from support import FIXTURES, REFERENCE, Case, table

ONCE = "--launches", "1", "--budget", "0.001s"
CLIFF = 27000


class Thresholds(Case):
    def found(self, path, **wanted):
        rows = table(self.call("thresholds", path, "--format", "csv").stdout)
        return [row for row in rows if wanted.items() <= row.items()]

    def needs_batches(self, path):
        if self.rows(path, outcome="skipped"):
            self.skipTest("this toolkit has no batch copy")

    def refined(self, path, **environment):
        plan = self.folder / "finer.plan"
        plan.write_text(self.call("thresholds", path, "--format", "plan").stdout)
        return self.measure("", "--plan", plan, *ONCE, **environment)

    def test_refining_closes_in_on_a_cliff_and_the_crossover_that_it_makes(self):
        path = self.measure("small-copies count=16 size=4K..256Kx4 direction=h2d,d2h method=loop,batch", *ONCE, XFERLAB_SIM_CLIFF=CLIFF)
        self.needs_batches(path)
        for below, above in (16384, 65536), (24576, 32768), (26624, 27648):
            cliff, crossover = self.found(path)
            for row in cliff, crossover:
                self.assertEqual((int(row["below_bytes"]), int(row["above_bytes"])), (below, above), row)
                self.assertIn("direction=h2d", row["where"])
            self.assertEqual((cliff["kind"], "method=batch" in cliff["where"], float(cliff["ratio"]) < 0.2), ("cliff", True, True))
            self.assertEqual([crossover[key] for key in ("kind", "axis", "best_below", "best_above")], ["crossover", "method", "loop", "batch"])
            last, path = path, above > 28000 and self.refined(path, XFERLAB_SIM_CLIFF=CLIFF)
        self.assertEqual(self.call("thresholds", last, "--format", "plan").stdout, "")
        self.assertRegex(self.words("thresholds", last), r"^SIMULATED.* 26 KiB 27 KiB cliff: the time falls 1\d\.\d×")

    def test_refining_ends_where_the_choices_tie_and_keeps_what_is_narrow(self):
        path = self.measure("small-copies count=16 size=4K..1Mx4 direction=d2h method=loop,batch,kernel", "--launches", 6, "--budget", "0.001s")
        self.needs_batches(path)
        for _ in range(3):
            if not self.call("thresholds", path, "--format", "plan").stdout:
                break
            plan = self.folder / "finer.plan"
            plan.write_text(self.call("thresholds", path, "--format", "plan").stdout)
            path = self.measure("", "--plan", plan, "--launches", 6, "--budget", "0.001s")
        self.assertEqual(self.call("thresholds", path, "--format", "plan").stdout, "")
        self.assertEqual([(row["best_below"], row["tie_between"], row["metric"]) for row in self.found(path)], [("kernel", "true", "time")])

    def test_smooth_curves_have_none(self):
        path = self.measure("copy size=4..1Mx16 memory=pageable,pinned direction=h2d")
        self.assertIn("No clear crossover or cliff", self.words("thresholds", path))
        self.assertEqual(self.call("thresholds", path, "--format", "csv").stdout, self.call("thresholds", REFERENCE[0], "--format", "csv").stdout.splitlines(True)[0])
        self.assertEqual(json.loads(self.call("thresholds", path, "--format", "json").stdout), {"thresholds": []})

    def test_a_rate_that_drops_in_a_log(self):
        rows = "".join(f" {size << 20} {rate}\n" for size, rate in ((1, 10.0), (2, 10.0), (4, 2.5), (8, 2.5)))
        (self.folder / "log").write_text(f" Host to Device Bandwidth, 1 Device(s)\n PINNED Memory Transfers\n Transfer Size (Bytes) Bandwidth(GB/s)\n{rows}Result = PASS\n")
        self.call("import", "log", "-o", "log.h5")
        self.assertEqual([(row["below_bytes"], row["ratio"]) for row in self.found("log.h5")], [(str(2 << 20), "8")])

    def test_times_that_jump_in_real_runs(self):
        (row,) = self.found(REFERENCE[0], experiment="pinning", kind="cliff")
        times = [self.figure(REFERENCE[0], "cost", method="allocate", size=row[side]) for side in ("below_bytes", "above_bytes")]
        self.assertAlmostEqual(float(row["ratio"]), times[1] / times[0], places=3)
        slow = FIXTURES / "slow-h100.h5"
        (row,) = (row for row in self.found(slow, experiment="copy", kind="cliff") if "pageable" in row["where"])
        cell = dict(word.split("=") for word in row["where"].split())
        times = [self.figure(slow, "latency", experiment="copy", size=row[side], **cell) for side in ("below_bytes", "above_bytes")]
        self.assertAlmostEqual(float(row["ratio"]), times[1] / times[0], places=3)
        for path in REFERENCE:
            plan = self.folder / "finer.plan"
            plan.write_text(self.call("thresholds", path, "--format", "plan").stdout)
            self.assertIn("small-copies count=16 size=26KiB direction=h2d method=batch", self.call("run", "--plan", plan, "--dry-run").stdout)


unittest.main()
