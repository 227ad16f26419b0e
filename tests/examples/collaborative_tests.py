"""The collaborative examples. Each run also compares itself with a sequential version, and fails if they differ."""

import collections
import random
import resource
import struct
import subprocess
import sys
import zlib
from pathlib import Path

from placement_tests import simulated, watts
from sample_case import SampleCase

# The least size of each, and one that fills no vector or tile evenly.
SIZES = {"bezier": (2, 131), "canny": (1, 203), "histogram": (1, 517), "pad": (1, 301), "compact": (1, 100_003),
         "transpose": (1, 301), "ransac": (1, 515), "tasks": (1, 2_001), "bfs": (1, 20_011), "sssp": (1, 15_013)}
POLICIES = ("gpu", "split", "auto")


def result(run):
    return {name: value for name, value in run.summary.items() if name != "seconds"}


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(rows, channels=1, size=None):
    width, height = size or (len(rows[0]) // channels, len(rows))
    header = struct.pack(">IIBBBBB", width, height, 8, {1: 0, 2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
    pixels = zlib.compress(b"".join(bytes([0, *row]) for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def lit_pixels(data):
    """The places that are not black in a grey PNG file of one data chunk."""
    width, height = struct.unpack(">II", data[16:24])
    packed = zlib.decompress(data[data.index(b"IDAT") + 4:])
    shade = collections.defaultdict(int)
    for row in range(height):
        method, *line = packed[row * (width + 1):(row + 1) * (width + 1)]
        for column, value in enumerate(line):
            left, above, corner = shade[row, column - 1], shade[row - 1, column], shade[row - 1, column - 1]
            nearest = min((abs(left + above - corner - v), rank, v) for rank, v in enumerate((left, above, corner)))[2]
            shade[row, column] = (value + (0, left, above, (left + above) // 2, nearest)[method]) % 256
    return {place for place, value in shade.items() if value}


class SameEverywhere:
    def test_every_policy_thread_count_and_repeat_gives_the_checked_result(self):
        for name, (_, size) in SIZES.items():
            with self.subTest(name):
                command = f"collaborative {name} --size {size}"
                expected = self.succeed(command, policy="cpu", threads="1")
                self.assertEqual(expected.summary["check"], "passed")
                self.assertGreater(float(expected.summary["seconds"]), 0)
                repeated = self.succeed(command + " --repeat 2", policy="cpu", threads="3")
                self.assertEqual(result(repeated), result(expected))
                self.assertGreater(repeated.calls("cpu"), expected.calls("cpu"))
                for policy in POLICIES:
                    run = self.succeed(command + " --repeat 2", self.machine(), policy=policy)
                    self.assertEqual(result(run), result(expected), policy)
                    if policy == "gpu":
                        self.assertEqual(run.calls("cpu"), 0)

    def test_the_least_sizes(self):
        for name, (size, _) in SIZES.items():
            for policy in ("cpu", *POLICIES):
                with self.subTest(name, policy=policy):
                    run = self.succeed(f"collaborative {name} --size {size}", self.machine(), policy=policy)
                    self.assertEqual(run.summary["check"], "passed")


class CollaborativeResults(SameEverywhere, SampleCase):
    machine = staticmethod(simulated)

    def test_ransac_finds_the_planted_plane(self):
        plane = [float(word) for word in self.succeed("collaborative ransac --size 1000").summary["plane"].split()]
        for found, planted in zip(plane, (2 / 3, -1 / 3, 2 / 3, 0.3)):
            self.assertAlmostEqual(found if plane[0] > 0 else -found, planted, delta=0.02)

    def test_a_histogram_of_a_file(self):
        generator = random.Random(1)
        rows = [[generator.randrange(256) for _ in range(37)] for _ in range(23)]
        counts = collections.Counter(shade for row in rows for shade in row)
        for channels, pixel in [(1, lambda s: [s]), (3, lambda s: [s, s, s]), (4, lambda s: [0, 0, 0, 255 - s])]:
            with self.subTest(channels=channels):
                samples = [[value for shade in row for value in pixel(shade)] for row in rows]
                (self.folder / "in.png").write_bytes(png(samples, channels))
                self.succeed("collaborative histogram in.png --output counts")
                self.assertEqual((self.folder / "counts").read_text().splitlines(),
                                 [f"{shade} {counts[shade]}" for shade in range(256)])

    def edges(self, rows, options=""):
        (self.folder / "in.png").write_bytes(png(rows))
        self.succeed(f"collaborative canny in.png --output out.png {options}")
        return lit_pixels((self.folder / "out.png").read_bytes())

    def test_canny_draws_a_thin_ring_round_a_disc(self):
        ring = self.edges([[200 * (abs(complex(y - 25, x - 40)) < 18) for x in range(70)] for y in range(50)])
        for row, column in ring:
            self.assertAlmostEqual(abs(complex(row - 25, column - 40)), 18, delta=1.5)
        self.assertTrue(5.5 * 18 < len(ring) < 8.5 * 18, len(ring))

    def test_canny_follows_a_weak_edge_only_from_a_strong_one(self):
        # The step after column 9 fades from 100 shades to 22. The one after column 29 is 22 all along.
        rows = [[100 - max(100 - 2 * row, 22)] * 10 + [100] * 20 + [122] * 10 for row in range(60)]
        self.assertEqual({row for row, _ in self.edges(rows)}, set(range(1, 59)))
        self.assertLessEqual({column for _, column in self.edges(rows)}, {9, 10})
        self.assertLess(max(row for row, _ in self.edges(rows, "--low 100")), 40)
        self.assertIn((30, 29), self.edges(rows, "--high 40"))

    def test_canny_on_random_pictures(self):
        generator = random.Random(2)
        for height, width in [(1, 40), (40, 1), (2, 2), (3, 67), (45, 33)]:
            edges = self.edges([[generator.randrange(256) for _ in range(width)] for _ in range(height)])
            self.assertEqual(bool(edges), min(height, width) > 2)


class CollaborativeCommand(SampleCase):
    def test_bad_options(self):
        for arguments, expected in [
            ("", "name an example"), ("sobel", "no example 'sobel'"), ("bezier --size 1", "from 2 to"),
            ("pad --size 1e3", "'1e3'"), ("pad --repeat 0", "--repeat"), ("pad --fast", "--fast"),
            ("pad a.png", "unexpected argument 'a.png'"), ("pad --output a", "pad has no option --output"),
            ("canny --source 2", "no option --source"), ("canny --low 200", "above --high"), ("canny a b", "'b'"),
            ("bfs a.gr --size 9", "not both"), ("bfs --size 9 --source 10", "1 to 9"), ("sssp --source 0", "--source"),
        ]:
            with self.subTest(arguments):
                self.refuse(f"collaborative {arguments}", expected, status=2)

    def test_help_names_every_example(self):
        listing = self.start("collaborative --help").stdout
        self.assertEqual({line.split()[0] for line in listing.splitlines() if line.startswith("  ")}, set(SIZES))
        self.assertIn("--source", self.start("collaborative bfs --help").stdout)

    def test_the_check_can_be_skipped(self):
        checked, skipped = (self.succeed(f"collaborative pad --size 50 {option}") for option in ("", "--no-check"))
        self.assertEqual(result(skipped), result(checked) | {"check": "skipped"})

    def test_bad_pictures_leave_the_output_as_it_was(self):
        whole = png([[i * j % 256 for i in range(40)] for j in range(40)])
        (self.folder / "out.png").write_text("older")
        for content, reason in [(b"", "not a PNG"), (b"P5 1 1 255 x", "not a PNG"), (whole[:20], "truncated"),
                                (whole[:200], "truncated"), (png([[0]], size=(9000, 9000)), "truncated"),
                                (whole[:90] + bytes([whole[90] ^ 1]) + whole[91:], "checksum"),
                                (whole.replace(b"\r\n", b"\n"), "line ends"),
                                (png([[0]], size=(1, 10**9)), "16384 pixels")]:
            with self.subTest(reason):
                (self.folder / "in.png").write_bytes(content)
                self.refuse("collaborative canny in.png --output out.png", "in.png: error: ", reason)
        self.refuse("collaborative canny absent.png", "absent.png", "No such file")
        self.refuse("collaborative canny .", "Is a directory")
        self.assertEqual((self.folder / "out.png").read_text(), "older")

    def test_an_output_never_replaces_the_input(self):
        picture = self.folder / "in.png"
        picture.write_bytes(png([[7]]))
        (self.folder / "link.png").symlink_to(picture)
        for name in ("in.png", "./in.png", "link.png"):
            self.refuse(f"collaborative canny in.png --output {name}", "overwrite the input", status=2)
        self.assertEqual(picture.read_bytes(), png([[7]]))

    def test_outputs_that_cannot_be_written(self):
        self.refuse("collaborative bfs --size 9 --output absent/out", "absent/out", "No such file")
        self.refuse("collaborative bfs --size 9 --output .", "Is a directory")

    def test_a_write_that_fails_leaves_no_part_behind(self):
        (self.folder / "out").write_text("older")
        done = subprocess.run([self.options.bin.resolve() / "collaborative", "bfs", "--size=5000", "--output=out"],
                              cwd=self.folder, env={"SPRAT_POLICY": "cpu"}, capture_output=True, text=True, check=False,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("cannot write 'out'", done.stderr)
        self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()}, {"out": "older"})


class CollaborativeBenchmark(SampleCase):
    def test_its_tables_on_a_simulated_machine(self):
        (self.folder / "sprat.toml").write_text(simulated())
        script = Path(__file__).resolve().parents[2] / "benchmarks/collaborative.py"
        done = subprocess.run([sys.executable, "-B", script, "--bin", self.options.bin.resolve(), "--scale=0.001",
                               "--seconds=0.001", "pad", "bfs"],
                              cwd=self.folder, env={}, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("The machine is simulated", done.stdout)
        rows = [line.strip("| ").split(" | ") for line in done.stdout.splitlines() if line.startswith("| `")]
        self.assertEqual([row[0] for row in rows], ["`pad`", "`bfs`"] * 3)
        self.assertEqual(rows[-1][2:], ["0", "0"], "so small a graph stays on the CPU")


class CollaborativeGpu(SameEverywhere, SampleCase):
    machine = staticmethod(watts)

    def setUp(self):
        super().setUp()
        trial = self.start("collaborative pad --size 8", policy="gpu")
        if trial.returncode != 0 or trial.stderr:  # a build without GPU code only warns
            (self.fail if self.options.gpu else self.skipTest)(f"no usable GPU: {trial.stderr.strip()}")
