"""BFS and SSSP: their distances, their files, and where their levels run."""

import gzip
import math
import random
from pathlib import Path

from placement_tests import simulated
from sample_case import SampleCase

MARKET = "%%MatrixMarket matrix coordinate "


def desktop(seed):
    profile = Path(__file__).parent / "../../examples/collaborative/simulated-bfs.toml"
    return profile.read_text().replace("seed = 1", f"seed = {seed}")


def shortest(vertices, edges, source):
    distance = [0 if v == source else math.inf for v in range(1, vertices + 1)]
    for _ in range(vertices):
        for start, end, weight in edges:
            distance[end - 1] = min(distance[end - 1], distance[start - 1] + weight)
    return distance


def listing(head, edges, line):
    return head + "\n" + "".join(line.format(*edge) + "\n" for edge in edges)


class GraphFiles(SampleCase):
    def command(self, example, content):
        (self.folder / "graph").write_bytes(content if isinstance(content, bytes) else content.encode())
        return f"collaborative {example} graph --output distances"

    def distances(self, example, content, options="", **settings):
        self.succeed(f"{self.command(example, content)} {options}", simulated(), **settings)
        lines = [line.split() for line in (self.folder / "distances").read_text().splitlines()]
        self.assertEqual([int(vertex) for vertex, _ in lines], list(range(1, len(lines) + 1)))
        return [float(distance) for _, distance in lines]

    def test_random_graphs_in_every_format(self):
        """They have loops, repeated edges, weights of zero and vertices out of reach."""
        generator = random.Random(1)
        for n, m, policy in [(1, 0, "gpu"), (3, 0, "cpu"), (4, 12, "cpu"), (60, 110, "gpu")]:
            whole = [(generator.randint(1, n), generator.randint(1, n), generator.randrange(9)) for _ in range(m)]
            real = [(u, v, w * generator.random()) for u, v, w in whole]
            unit = [(u, v, 1) for u, v, _ in whole]
            lower = [(max(u, v), min(u, v), w) for u, v, w in real]
            source = generator.randint(1, n)
            for head, edges, line, two_way in [
                (f"c roads\np sp {n} {m}", whole, "a {} {} {}", False),
                (f"p edge {n} {m}", unit, "e {} {}", True),
                (f"p edge {n} {m}\nn 1 5", whole, "e {} {} {}", True),
                (f"{MARKET}integer general\n{n} {n} {m}", whole, "{} {} {}", False),
                (f"{MARKET}real general\n{n} {n} {m}", real, "{} {} {}", False),
                (f"{MARKET}pattern general\n{n} {n} {m}", unit, "{} {}", False),
                (f"{MARKET}real symmetric\n{n} {n} {m}", lower, "{} {} {}", True),
            ]:
                arcs = edges + [(v, u, w) for u, v, w in edges if two_way]
                for example, weighed in [("sssp", arcs), ("bfs", [(u, v, 1) for u, v, _ in arcs])]:
                    with self.subTest(head, example=example):
                        found = self.distances(example, listing(head, edges, line), f"--source {source}", policy=policy)
                        self.assertEqual(found, shortest(n, weighed, source))

    def test_files_as_people_save_them(self):
        for clean in ["c by Zoë\np sp 3 2\na 1 2 5\nc more\na 2 3 1.5\n",
                      MARKET + "real general\n% by Zoë\n3 3 2\n1 2 5\n2 3 1.5\n"]:
            for content in [clean.replace("\n", "\r\n").encode("utf-8-sig"), clean.replace("\n", "\r"),
                            "\n" + clean.replace("\n", " \n\n").replace(" ", "\t "), clean.upper().rstrip(),
                            clean.encode("utf-16")]:
                with self.subTest(content):
                    self.assertEqual(self.distances("sssp", content), [0, 5, 6.5])

    def test_bfs_takes_weights_that_sssp_refuses(self):
        for content, line in [("p sp 2 1\na 1 2 -3\n", 2), (MARKET + "real general\n2 2 1\n1 2 -0.5\n", 3),
                              (MARKET + "real skew-symmetric\n2 2 1\n2 1 4\n", 2)]:
            with self.subTest(content):
                self.assertEqual(self.distances("bfs", content), [0, 1])
                self.refuse(self.command("sssp", content), f"graph:{line}: error: ", "negative")

    def test_each_fault_names_its_line(self):
        general = MARKET + "real general\n"
        for content, line, reason in [
            ("1 2\n2 3\n", 1, "a graph starts with"),
            ("c\na 1 2 3\np sp 2 1\n", 2, "a graph starts with"),
            ("c only\nc remarks\n", 2, "truncated"),
            ("p sp 2\n", 1, "truncated"),
            ("p max 2 1\n", 1, "not 'max'"),
            ("p sp 0 0\n", 1, "number of vertices"),
            ("p sp 2 2\na 1 2 3\n", 2, "after 1 of 2 edges"),
            ("p sp 2 2\na 1 2 3\na 2 1", 3, "truncated"),
            ("p edge 2 1\ne 1", 2, "truncated"),
            ("p sp 2 1\na 1 2 3\na 2 1 3\n", 3, "more edges"),
            ("p sp 2 1\r\n\r\na 3 1 1\r\n", 3, "the first vertex is '3'"),
            ("p edge 2 1\ne 1 0\n", 2, "the second vertex is '0'"),
            ("p edge 2 1\ne 1 1.5\n", 2, "'1.5'"),
            ("p sp 2 1\ne 1 2\n", 2, "not 'e'"),
            ("p sp 2 1\np sp 2 1\n", 2, "not 'p'"),
            ("p sp 2 1\na 1 2 3 4\n", 2, "found 'a 1 2 3 4'"),
            ("p sp 2 1\na 1 2 2,5\n", 2, "decimal point"),
            ("p sp 2 1\na 1 2 nan\n", 2, "not a finite number"),
            ("p sp 2 1\na 1 2 1e300\n", 2, "too large"),
            ("p sp 99999999999999999999 1\n", 1, "number of vertices"),
            ("p sp 2000000000 1\na 1 2 3\n", 1, "too large"),
            ("p edge 2 2000000000\n", 1, "too large"),
            (general + "2 2 2\n1 2 5\n", 3, "after 1 of 2 entries"),
            (general + "2 2 1\n1 3 5\n", 3, "the column is '3'"),
            (general + "2 3 1\n", 2, "not square"),
            (general + "2 2 999999999999\n", 2, "too large"),
            (general + "2000000000 2000000000 1\n1 2 3\n", 2, "too large"),
            (general.replace("coordinate", "array") + "1 1\n5\n", 2, "coordinate format"),
        ]:
            with self.subTest(content):
                self.refuse(self.command("sssp", content), f"graph:{line}: error: ", reason)
        self.assertFalse((self.folder / "distances").exists())

    def test_files_that_cannot_be_read(self):
        self.refuse(self.command("bfs", ""), "graph: error: the file is empty")
        self.refuse(self.command("bfs", gzip.compress(b"p sp 1 0\n")), "compressed")
        self.refuse("collaborative bfs absent.gr", "absent.gr: error: ", "No such file")


class GraphPlacement(SampleCase):
    def test_bfs_moves_to_the_gpu_as_its_frontier_grows_and_back_as_it_shrinks(self):
        command = "collaborative bfs --size 500000"
        cpu, gpu = (self.succeed(command, desktop(seed=1), policy=policy) for policy in ("cpu", "gpu"))
        for seed, objective in [(1, "energy"), (2, "time")]:
            with self.subTest(objective):
                run = self.succeed(command, desktop(seed=seed), policy="auto", objective=objective)
                self.assertEqual(run.route(), ["cpu", "gpu0", "cpu"])
                self.assertEqual((run.summary["check"], run.summary["checksum"]), ("passed", cpu.summary["checksum"]))
                cost = "joules" if objective == "energy" else "seconds"
                self.assertLess(run.report[cost], min(cpu.report[cost], gpu.report[cost]))

    def test_a_level_moves_no_more_than_its_frontier(self):
        """There are 2,000 levels, so a graph that crossed the link for each would show."""
        for example, bytes_per_vertex in [("bfs", 60), ("sssp", 150)]:
            run = self.succeed(f"collaborative {example} --size 20000", simulated(), policy="gpu")
            gpu = run.report["devices"][1]
            self.assertLess(gpu["bytes_in"] + gpu["bytes_out"], 20000 * bytes_per_vertex)
