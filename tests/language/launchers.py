"""What lets a test run on several ranks, or through OpenCL."""

import shutil
from pathlib import Path

POCL = "portable"
# PoCL then compiles a kernel once for all group sizes, unvectorised. Tests run too briefly to repay more.
POCL_SETTINGS = {"POCL_WORK_GROUP_METHOD": "loops", "POCL_WORK_GROUP_SPECIALIZATION": "0"}
# Open MPI then looks for no network cards, and lets tests run as root, on more ranks than cores.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def has_mpi():
    return bool(shutil.which("mpirun") and shutil.which("mpicc"))


def has_pocl():
    return any("pocl" in path.name for path in Path("/etc/OpenCL/vendors").glob("*.icd"))


def mpirun(ranks):
    return ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
