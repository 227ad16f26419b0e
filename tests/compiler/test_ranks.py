"""Programs under mpirun: how they fail, what they send, and what they report."""

import json
import sys
import unittest

from test_spratc import HERE, Case

sys.path.append(str(HERE.parent / "language"))
from launchers import MPI_SETTINGS, has_mpi, mpirun

TROUBLE = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
kernel map add(int amount, gather stream<int> from, out stream<int> s) { s = from[1][0] + amount; }
kernel reduce total(in stream<int> s, reduce(+) int sum) { sum = s; }
typedef struct { char flag; int amount; } Padded;
kernel map set(Padded how, out stream<int> s) { s = how.amount; }
int main(int argc, char **argv) {
    const char *odd = spratRank() == 1 ? argv[1] : "";
    stream<int> s(strcmp(odd, "shape") ? 2 : 3, 10);
    int sum = 0;
    int input[30] = {!strcmp(odd, "input")};
    streamRead(s, input);
    Padded how;
    memset(&how, spratRank(), sizeof how);
    how.flag = 0, how.amount = !strcmp(odd, "member");
    set(how, s);
    if (!strcmp(odd, "exit")) exit(7);
    if (!strcmp(odd, "crash")) abort();
    if (!strcmp(odd, "error")) streamGet(s, 5, 5);
    if (!strcmp(odd, "call")) total(s, &sum);
    add(strcmp(odd, "value") ? 1 : 2, s, s);
    total(s, &sum);
    if (!strcmp(argv[1], "all")) streamGet(s, 9, 9);
    printf("%d from rank %d of %d\\n", sum, spratRank(), spratRanks());
}
"""
LOOKUPS = """#include <stdio.h>
#include <string.h>
enum { N = 512 };
typedef struct { double weight; int row; } Choice;
kernel map number(out stream<int> s) { s = indexof(0) * N + indexof(1); }
kernel map choose(out stream<Choice> c) { c = (Choice){1, 300}; }
kernel map turn(gather stream<int> s, out stream<int> t) { t = s[[indexof(1)]][[indexof(0)]]; }
kernel map pick(Choice c, gather stream<int> s, out stream<int> t) { t = s[[c.row]][[indexof(1)]]; }
kernel map blur(int radius, gather(zero) stream<int> s, out stream<int> t) {
    t = 0;
    for (int k = -radius; k <= radius; k++) t += s[k][0];
}
kernel map chase(gather stream<int> s, out stream<int> t) { t = s[[s % 509]][[s / N]]; }
kernel reduce total(in stream<int> s, reduce(+) unsigned sum) { sum = s * (unsigned)(indexof(0) + 3 * indexof(1)); }
int main(int argc, char **argv) {
    stream<int> s(N, N), t(N, N);
    stream<Choice> c(1);
    number(s), choose(c);
    if (!strcmp(argv[1], "turn")) turn(s, t);
    if (!strcmp(argv[1], "pick")) pick(c, s, t);
    if (!strcmp(argv[1], "blur")) blur(3, s, t);
    if (!strcmp(argv[1], "chase")) chase(s, t), chase(s, t);
    unsigned sum;
    total(t, &sum);
    printf("%u\\n", sum);
}
"""


@unittest.skipUnless(has_mpi(), "there is no Open MPI")
class RanksCase(Case):
    def build(self, source):
        self.write("program.sprat", source)
        self.spratc("--mpi", "program.sprat", "-o", "program")

    def launch(self, ranks, argument, status=0, **settings):
        return self.execute(*mpirun(ranks), "./program", argument, status=status, **MPI_SETTINGS, **settings)

    def report_of(self, ranks, argument, **settings):
        done = self.launch(ranks, argument, SPRAT_REPORT="report.json", **settings)
        return done.stdout, json.loads((self.folder / "report.json").read_text())


class RankTrouble(RanksCase):
    def test_every_way_to_part_ends_all_ranks_with_its_cause(self):
        self.build(TROUBLE)
        self.assertEqual(self.execute("./program", "none").stdout, "20 from rank 0 of 1\n")
        self.assertEqual(self.launch(5, "none").stdout, "20 from rank 0 of 5\n")  # more ranks than rows
        cases = {
            "shape": (1, "the ranks disagree", "(2, 10)", "(3, 10)"),
            "call": (1, "the ranks disagree", "add", "total", "program.sprat:21"),
            "value": (1, "the ranks disagree", "add", "program.sprat:22"),
            "input": (1, "the ranks disagree", "streamRead"),
            "member": (1, "the ranks disagree", "calls set"),
            "error": (1, "program.sprat:20: error"),
            "all": (1, "program.sprat:24: error"),
            "exit": (7, "rank 1", "status 7"),
            "crash": (134, "Abort"),
        }
        for trouble, (status, *parts) in cases.items():
            with self.subTest(trouble):
                done = self.launch(3, trouble, status)
                self.assertEqual(done.stdout, "")
                for part in parts:
                    self.assertIn(part, done.stderr)
                self.assertLessEqual(done.stderr.count(": error: "), 1, done.stderr)

    def test_only_the_flag_brings_in_mpi(self):
        self.spratc("one.sprat", "-o", "plain")
        self.assertNotIn("libmpi", self.execute("ldd", "plain").stdout)
        done = self.spratc("--mpi", "one.sprat", status=1, MPICC="absent-mpicc")
        self.assertIn("--mpi needs 'absent-mpicc'", done.stderr)
        self.assertIn("error: --mpi is for programs", self.spratc("--mpi", "-shared", "one.sprat", status=1).stderr)


class RankTraffic(RanksCase):
    def test_gathers_fetch_only_what_they_read_and_one_report_tells(self):
        self.build(LOOKUPS)
        row, whole = 4 * 512, 4 * 512 * 512
        # Each of four ranks lacks three quarters of what it reads. The blur's counter ends one beyond its radius.
        sent = {"turn": whole * 3 // 4, "pick": 3 * row, "blur": 3 * (3 + 4) * row, "chase": 3 * whole}
        for kernel, expected in sent.items():
            with self.subTest(kernel):
                output, report = self.report_of(4, kernel)
                self.assertEqual(output, self.execute("./program", kernel).stdout)
                self.assertAlmostEqual(sum(rank["bytes_sent"] for rank in report["ranks"]), expected, delta=100)

        two_gpus = str(HERE.parent / "language/even-trio.toml")
        _, report = self.report_of(2, "turn", SPRAT_POLICY="gpu", SPRAT_PROFILE=two_gpus)
        self.assertEqual([rank["gpus"] for rank in report["ranks"]], [["gpu0"], ["gpu1"]])


if __name__ == "__main__":
    unittest.main()
