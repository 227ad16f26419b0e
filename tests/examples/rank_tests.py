"""The fluid and LU samples under mpirun."""

import os
import shutil
import subprocess

from sample_case import SampleCase

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1"
FLUID = "--size 96 --steps 6 --max-sweeps 24"


class RanksCase(SampleCase):
    def setUp(self):
        super().setUp()
        if not (shutil.which("mpirun") and (self.options.bin / "fluid-mpi").exists()):
            self.skipTest("there is no Open MPI")

    def on_ranks(self, ranks, program, arguments):
        return self.succeed(f"{program}-mpi {arguments}", launcher=f"{MPIRUN} --mca btl self,vader -n {ranks}".split())


class SamplesOnRanks(RanksCase):
    def test_the_bits_are_those_of_one_process(self):
        for program, arguments in ("fluid", FLUID), ("lu", "--size 150"):
            expected = self.succeed(f"{program} {arguments}").summary["checksum"]
            for ranks in 1, 2, 4:
                with self.subTest(f"{program} {arguments}", ranks=ranks):
                    self.assertEqual(self.on_ranks(ranks, program, arguments).summary["checksum"], expected)

    def test_tasks_solve_too(self):
        # Their bits are Eigen's, which depend on how a block is aligned.
        self.assertLess(float(self.on_ranks(3, "lu", "--size 150 --block 32").summary["residual"]), 1e-14)

    def test_files_are_written_once(self):
        self.succeed(f"fluid {FLUID} --centerline alone.csv")
        self.on_ranks(3, "fluid", f"{FLUID} --centerline joint.csv")
        self.assertEqual((self.folder / "joint.csv").read_bytes(), (self.folder / "alone.csv").read_bytes())

    def test_each_of_four_ranks_holds_little_more_than_a_quarter(self):
        arguments = "--size 4096 --steps 1 --max-sweeps 8"
        alone = self.succeed(f"fluid {arguments}", policy="cpu", fusion="off").report["devices"][0]["peak_bytes"]
        peaks = [rank["peak_bytes"] for rank in self.on_ranks(4, "fluid", arguments).report["ranks"]]
        print(f"shares of {alone} bytes:", [round(peak / alone, 3) for peak in peaks])
        self.assertEqual([0.2 < peak / alone <= 0.3 for peak in peaks], [True] * 4, (peaks, alone))


# Inside fresh namespaces of its own: a second network namespace, joined by a cable, stands for another machine.
TWO_MACHINES = f"""set -e
mount -t tmpfs none /run
ip link set lo up
ip netns add far
ip link add near type veth peer name cable netns far
ip addr add 192.0.2.1/24 dev near && ip link set near up
ip -n far addr add 192.0.2.2/24 dev cable && ip -n far link set cable up && ip -n far link set lo up
printf '#!/bin/sh\\nshift\\nexec ip netns exec far unshare --uts sh -c "hostname far; $*"\\n' >enter-far
chmod +x enter-far
{MPIRUN} --mca btl self,tcp --mca plm_rsh_agent "$PWD/enter-far" -x SPRAT_CACHE \\
    --host 192.0.2.1,192.0.2.2 -n 2 "$@"
ip -s link show near | awk '/RX:/ {{ getline; print "received", $1 }}'
"""


class SamplesAcrossNetworks(RanksCase):
    def test_fluid_in_two_network_namespaces(self):
        apart = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.getuid() else [])]
        probe = [*apart, "ip", "link", "add", "near", "type", "veth", "peer", "name", "cable"]
        if not shutil.which("ip") or subprocess.run(probe, capture_output=True, check=False).returncode:
            self.skipTest("network namespaces cannot be made here")
        joint = self.succeed(f"fluid-mpi {FLUID}", launcher=[*apart, "sh", "-c", TWO_MACHINES, "sh"])
        self.assertEqual(joint.summary["checksum"], self.succeed(f"fluid {FLUID}").summary["checksum"])
        self.assertEqual(joint.report["ranks"][1]["node"], "far")
        self.assertGreater(int(joint.summary["received"]), joint.report["ranks"][1]["bytes_sent"])
