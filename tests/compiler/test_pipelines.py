"""Pipelines under the compiler's options, in libraries, and in the report."""

import json
import unittest
from pathlib import Path

from test_spratc import CLANG, HERE, SPRATC, Case

PROGRAMS = HERE.parent / "language/pipelines"
SLOW_END = """#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
kernel map set(int value, out stream<int> s) { s = value; }
int main(int argc, char **argv) {
    long sum = 0;
    pipeline for (int t = 0; t < atoi(argv[1]); t++) {
        stream<int> s(1000);
        stage(batch = atoi(argv[3])) { set(t, s); }
        stage { sum += streamGet(s, 999); if (t % atoi(argv[2]) == 0) usleep(2000); }
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %ld", sum, usage.ru_maxrss);
}
"""


class Pipelines(Case):
    def test_the_loop_means_the_same_under_each_option(self):
        expected = "0x 1x 4y 5y 6y 3 1 2 |\n2 13 1 3\n"
        for flags in (["-O0", "-g"], ["-fsanitize=address,undefined", "-fexceptions"], ["-fsanitize=thread"]):
            with self.subTest(flags):
                done = self.spratc("--run", "-Wall", "-Wshadow", *flags, PROGRAMS / "headers.sprat")
                self.assertEqual((done.stdout, done.stderr), (expected, ""))

    def test_the_thread_sanitizer_finds_no_race_in_batches(self):
        done = self.spratc("--run", "-fsanitize=thread", PROGRAMS / "batches.sprat")
        self.assertEqual((done.stdout, done.stderr), ("0 1\n", ""))

    def test_memory_stays_flat_over_a_million_items(self):
        self.write("one.sprat", SLOW_END)
        self.spratc("one.sprat")
        (_, few), (total, many) = (self.execute("./a.out", count, "10000", "1").stdout.split()
                                   for count in ("20000", "1000000"))
        self.assertEqual(int(total), sum(range(1000000)))
        self.assertLess(int(many), int(few) + 4096)

    def test_the_report_names_the_bottleneck(self):
        self.write("one.sprat", SLOW_END)
        self.spratc("one.sprat")
        self.execute("./a.out", "100", "1", "2", SPRAT_REPORT="run.json", SPRAT_TRACE="trace.json")
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        self.assertGreater(sum(event["dur"] for event in events if event["name"] == "stage at line 11"), 200_000)
        (pipeline,) = json.loads((self.folder / "run.json").read_text())["pipelines"]
        self.assertEqual([(stage["line"], stage["width"], stage["batched_calls"]) for stage in pipeline["stages"]],
                         [(8, 1, 0), (10, 2, 100), (11, 1, 0)])
        self.assertEqual((pipeline["items"], pipeline["bottleneck"]), (100, 2))
        self.assertLessEqual(pipeline["stages"][2]["items_per_second"], 500)
        self.assertTrue(0.002 <= pipeline["median_latency"] <= pipeline["worst_latency"])
        table = self.execute(Path(SPRATC).with_name("sprat"), "report", "run.json", "--html", "run.html").stdout
        self.assertRegex(table + (self.folder / "run.html").read_text(), "stage at line 11.*bottleneck")

    def test_a_loop_that_exit_cuts_short_is_reported(self):
        self.write("one.sprat", """#include <stdlib.h>
            int main(void) { pipeline for (int t = 0;; t++) { stage { if (t == 7) exit(0); } } }""")
        self.spratc("one.sprat")
        self.execute("./a.out", SPRAT_REPORT="run.json")
        self.assertEqual(json.loads((self.folder / "run.json").read_text())["pipelines"][0]["items"], 7)

    def test_earlier_items_keep_what_the_header_wrapped_when_the_first_worker_fails(self):
        self.write("lib.sprat", """#include <unistd.h>
            void fill(int *to) {
                int t = 0;
                pipeline for (stream<int> s = streamWrap(int, to, 9); t < 9; t++) {
                    int own = t;
                    stage(replicate = 2) { if (own == 1) usleep(100000); else if (own == 0) usleep(20000); }
                    stage(replicate = 2) { streamSet(s, own < 2 ? own : 99, 5); }
                }
            }""")
        self.spratc("-shared", "--header=lib.h", "lib.sprat", "-o", "liblib.so")
        self.write("main.c", r"""#include "lib.h"
            #include <stdio.h>
            int main(void) { int to[9] = {0}; fill(to); printf("%d %d %s", to[0], to[1], spratMessage()); }""")
        self.execute(CLANG, f"-I{Path(SPRATC).parents[1] / 'include'}", "main.c", "-L.", "-llib", "-Wl,-rpath,$ORIGIN")
        self.assertRegex(self.output_of("a.out"), r"^5 5 .*index 99")

    def test_a_librarys_function_gives_the_first_error_as_a_status(self):
        self.write("lib.sprat", """void count(int failing, int *finished) {
            pipeline for (int t = 0; t < 50; t++) {
                stream<int> s(2);
                stage(replicate = 4) { streamSet(s, t < failing ? 0 : t, 1); }
                stage { *finished += streamGet(s, 0); }
            }
        }""")
        self.spratc("-shared", "--header=lib.h", "lib.sprat", "-o", "liblib.so")
        self.write("main.c", r"""#include "lib.h"
            #include <stdio.h>
            int main(void) {
                for (int failing = 20; failing < 100; failing += 50) {
                    int finished = 0;
                    count(failing, &finished);
                    printf("%d %s\n", finished, spratStatus() ? spratMessage() : "fine");
                }
            }""")
        self.execute(CLANG, f"-I{Path(SPRATC).parents[1] / 'include'}", "main.c", "-L.", "-llib", "-Wl,-rpath,$ORIGIN")
        self.assertRegex(self.output_of("a.out"), r"^20 lib.sprat:4: error: streamSet: index 20 .*\n50 fine\n$")


if __name__ == "__main__":
    unittest.main()
