"""SPRAT's kernels, called on NumPy arrays or on streams that stay on their processor.

heat = sprat.load("heat.sprat")
change = heat.relax(p, source, p)
"""

from ._errors import (
    CallError,
    CompileError,
    CompileWarning,
    DeviceError,
    Error,
    InternalError,
    LoadError,
    OutOfMemoryError,
    SettingError,
    VariantError,
)
from ._function import Function
from ._kernel import Kernel
from ._library import Library, load
from ._placement import report, report_table, set_objective, set_policy, sync
from ._stream import Stream, zeros

__all__ = [
    "CallError",
    "CompileError",
    "CompileWarning",
    "DeviceError",
    "Error",
    "Function",
    "InternalError",
    "Kernel",
    "Library",
    "LoadError",
    "OutOfMemoryError",
    "SettingError",
    "Stream",
    "VariantError",
    "load",
    "report",
    "report_table",
    "set_objective",
    "set_policy",
    "sync",
    "zeros",
]

for _public in map(globals().__getitem__, __all__):
    _public.__module__ = __name__  # as tracebacks, help and pickles name it
