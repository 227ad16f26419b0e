"""OpenCL drivers that are broken or lack something, and the cache of built programs."""

import json
import sys
import unittest
from pathlib import Path

from test_spratc import CLANG, HERE, SPRATC, Case

sys.path.append(str(HERE.parent / "language"))
from launchers import POCL, has_pocl

SPRAT = str(Path(SPRATC).with_name("sprat"))
DRIVERS = {
    "crashes": "__attribute__((constructor)) static void start(void) { __builtin_trap(); }",
    "exits": "#include <stdlib.h>\n__attribute__((constructor)) static void start(void) { exit(0); }",
    "other": "int unrelated;",
}
TWO_KINDS = """#include <stdio.h>
kernel map whole(inout stream<int> s) { s += 3; }
kernel map real(inout stream<double> s) { s = (s + 1) / 3; }
int main(void) {
    stream<int> a(1000);
    stream<double> b(10);
    whole(a), real(b);
    printf("%d %a\\n", streamGet(a, 999), streamGet(b, 9));
}
"""
ANSWER = "3 0x1.5555555555555p-2\n"


class BrokenDrivers(Case):
    def test_each_is_skipped_with_its_reason(self):
        for name, source in DRIVERS.items():
            self.write(f"{name}.c", source)
            self.execute(str(CLANG), "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so")
            self.write(f"{name}.icd", f"\ufeff\r\n{self.folder}/{name}.so\r\n")
        self.write("missing.ICD", "libabsent-driver.so\n")
        self.write("empty.icd", "")
        lines = self.execute(SPRAT, "devices", OCL_ICD_VENDORS=str(self.folder)).stdout.splitlines()
        reasons = {"crashes.icd": "ends the process", "exits.icd": "ends the process", "missing.ICD": "does not load",
                   "other.icd": "not an OpenCL driver", "empty.icd": "is empty"}
        for name, reason in reasons.items():
            self.assertTrue(any(name in line and reason in line for line in lines), (name, lines))
        self.spratc("one.sprat", "-o", "one")
        self.assertEqual(self.output_of("one", OCL_ICD_VENDORS=str(self.folder)), "14\n")

    def test_a_program_that_stays_on_the_cpu_loads_none(self):
        self.write("marks.c", '#include <stdio.h>\n[[gnu::constructor]] void start(void) { fopen("loaded", "w"); }')
        self.execute(str(CLANG), "-std=c23", "-shared", "-fPIC", "marks.c", "-o", "marks.so")
        self.spratc("one.sprat", "-o", "one")
        self.assertEqual(self.output_of("one", OCL_ICD_FILENAMES=str(self.folder / "marks.so")), "14\n")
        self.assertFalse((self.folder / "loaded").exists())
        self.execute(SPRAT, "devices", OCL_ICD_FILENAMES=str(self.folder / "marks.so"))
        self.assertTrue((self.folder / "loaded").exists())


@unittest.skipUnless(has_pocl(), "there is no PoCL")
class OnPocl(Case):
    def calls_on_gpu(self, **settings):
        settings |= {"SPRAT_OPENCL": POCL, "SPRAT_POLICY": "gpu", "SPRAT_REPORT": "report.json",
                     "SPRAT_CACHE": str(self.folder / "cache")}
        self.assertEqual(self.output_of("two", **settings), ANSWER)
        report = json.loads((self.folder / "report.json").read_text())
        return {kernel["name"]: kernel["calls"].get("gpu0", 0) for kernel in report["kernels"]}, report

    def test_programs_are_cached_and_a_kernel_that_needs_too_much_runs_elsewhere(self):
        self.write("two.sprat", TWO_KINDS)
        self.spratc("two.sprat", "-o", "two")
        self.assertEqual(self.calls_on_gpu()[0], {"whole": 1, "real": 1})
        cached = {path: path.stat().st_mtime_ns for path in (self.folder / "cache/opencl").iterdir()}
        self.assertGreaterEqual(len(cached), 2)
        self.calls_on_gpu()
        self.assertEqual({path: path.stat().st_mtime_ns for path in cached}, cached)
        for path in cached:
            path.write_bytes(path.read_bytes()[:-100])
        self.assertEqual(self.calls_on_gpu()[0], {"whole": 1, "real": 1})

        self.execute(str(CLANG), "-shared", "-fPIC", str(HERE / "parts/no_doubles.c"), "-o", "no_doubles.so")
        self.write("modest.icd", str(self.folder / "no_doubles.so"))
        calls, report = self.calls_on_gpu(OCL_ICD_VENDORS=str(self.folder),
                                          REAL_DRIVER=Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip())
        self.assertEqual(calls, {"whole": 1, "real": 0})
        self.assertRegex(json.dumps(report["notes"]), "real.*double")


if __name__ == "__main__":
    unittest.main()
