"""The samples that are pipelines."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from sample_case import SampleCase

SOURCES = Path(__file__).resolve().parents[2] / "examples/pipelines"
WIDTH, HEIGHT = 160, 120
HEADER = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 C420jpeg\n".encode()
FRAME_BYTES = len(b"FRAME\n") + WIDTH * HEIGHT * 3 // 2


def lane_edges(number, y):
    return 70 + number - (y - 60), 90 + number + (y - 60)


def road(frames):
    """A pale lane that widens towards the viewer, and drifts to the right."""
    def frame(number):
        grey = (bytes(150 if left <= x <= right else 40 for x in range(WIDTH))
                for left, right in (lane_edges(number, y) for y in range(HEIGHT)))
        return b"FRAME\n" + b"".join(grey) + bytes([128]) * (WIDTH * HEIGHT // 2)
    return HEADER + b"".join(frame(number) for number in range(frames))


class PipelineCase(SampleCase):
    RUNS = (("mandelbrot --size 100 --batch 7", b""), ("rays --frames 7 --height 36", b""), ("lanes", road(7)))

    def pipe(self, command, given=b"", status=0, folder=None, **settings):
        program, *arguments = command.split()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
        environment |= {f"SPRAT_{name.upper()}": value for name, value in {"cache": "off", **settings}.items()}
        done = subprocess.run([(folder or self.options.bin.resolve()) / program, *arguments], input=given,
                              cwd=self.folder, env=environment, capture_output=True, timeout=300, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done


class PipelineResults(PipelineCase):
    def test_each_writes_what_its_serial_form_does(self):
        for command, given in self.RUNS:
            name = command.split()[0]
            source = (SOURCES / f"{name}.sprat").read_text()
            serial, marks = re.subn(r"\bpipeline (?=for)|\bstage(\(.*?\))? (?={)", "", source)
            self.assertEqual(marks, 3)
            (self.folder / "serial.sprat").write_text(serial)
            subprocess.run([self.options.bin.resolve() / "spratc", "--no-cuda", "--no-fusion", f"-I{SOURCES}",
                            "serial.sprat", SOURCES / "y4m.c", "-o", name], cwd=self.folder, check=True)
            self.assertEqual(self.pipe(command, given).stdout, self.pipe(command, given, folder=self.folder).stdout)

    def test_lanes_draws_on_the_lanes_edges(self):
        marked = self.pipe("lanes", road(5)).stdout
        for number in range(5):
            for y in (70, 110):
                start = len(HEADER) + number * FRAME_BYTES + len(b"FRAME\n") + y * WIDTH
                white = [x for x in range(WIDTH) if marked[start + x] == 255]
                near = [[x for x in white if abs(x - edge) <= 5] for edge in lane_edges(number, y)]
                self.assertTrue(all(near) and sum(map(len, near)) == len(white), (number, y, white))

    def test_lanes_keeps_the_frames_before_bad_input(self):
        self.assertEqual(self.pipe("lanes").stdout, b"")
        whole = self.pipe("lanes", road(6)).stdout
        for given, message in [(road(7)[:-1], b"frame 7 is cut off"), (road(6) + b"FRA", b"frame 7 is cut off"),
                               (road(6) + b"junk\n", b"frame 7 does not start")]:
            done = self.pipe("lanes", given, status=1)
            self.assertEqual(done.stdout, whole)
            self.assertIn(message, done.stderr)
        for given, message in [(b"RIFF\n", b"not Y4M"), (b"YUV4MPEG2 W0 H2\n", b"width"), (b"YUV4MPEG2 W2", b"cut"),
                               (b"YUV4MPEG2 W2 H2 C420p10\n", b"420p10"), (b"YUV4MPEG2 W2\n", b"height")]:
            self.assertIn(message, self.pipe("lanes", given, status=1).stderr)

    def test_a_closed_pipe_ends_an_endless_film(self):
        command = [self.options.bin.resolve() / "rays", "--frames", "1000000000", "--height", "36"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as film:
            film.stdout.read(100_000)
            film.stdout.close()
            self.assertEqual((film.wait(timeout=60), film.stderr.read()), (0, b""))


class PipelinesWithFfmpeg(PipelineCase):
    def test_lanes_sits_between_two_ffmpegs(self):
        if not shutil.which("ffmpeg"):
            self.skipTest("ffmpeg is not installed")
        script = """set -o pipefail; ffmpeg -v error -f lavfi -i testsrc=size=321x241 -frames:v 20 -pix_fmt yuv420p \\
            -f yuv4mpegpipe - | "$0" | ffmpeg -v error -i - -f rawvideo -pix_fmt gray -"""
        lanes = self.options.bin.resolve() / "lanes"
        done = subprocess.run(["bash", "-c", script, lanes], capture_output=True, check=True)
        self.assertEqual(len(done.stdout), 20 * 321 * 241)


class PipelinesOnGpu(PipelineCase):
    def test_the_gpu_writes_the_cpus_bytes(self):
        if not Path("/dev/nvidiactl").exists():
            (self.fail if self.options.gpu else self.skipTest)("this machine has no NVIDIA GPU")
        for command, given in self.RUNS:
            on_cpu, on_gpu = (self.pipe(command, given, policy=policy) for policy in ("cpu", "gpu"))
            self.assertEqual((on_gpu.stdout, on_gpu.stderr), (on_cpu.stdout, b""))
