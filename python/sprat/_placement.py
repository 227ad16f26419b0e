"""Where calls run, and the account of where they ran."""

import ctypes
import json
from typing import Any

from ._errors import SettingError
from ._runtime import runtime

_JSON, _TABLE = range(2)


def _set(call: str, value: str) -> None:
    if not isinstance(value, str):
        raise TypeError(f"a policy or an objective is a str, not {type(value).__name__}")
    if "\0" in value:
        raise SettingError(f"{value!r} holds a null character")
    runtime().call(call, value.encode())


def set_policy(policy: str) -> None:
    """Overrides SPRAT_POLICY for later calls: "auto", "aed", "cpu", "gpu", "split" or "heft"."""
    _set("spratSetPolicy", policy)


def set_objective(objective: str) -> None:
    """Overrides SPRAT_OBJECTIVE for later calls: "energy", "time" or "edp"."""
    _set("spratSetObjective", objective)


def sync() -> None:
    """Waits for all earlier calls."""
    runtime().call("spratSync")


def _report(form: int) -> str:
    text = ctypes.c_char_p()
    runtime().call("spratReport", form, text)
    return (text.value or b"").decode(errors="replace")


def report() -> dict[str, Any]:
    """Waits for earlier calls, and gives the run so far with the fields of the JSON report."""
    fields: dict[str, Any] = json.loads(_report(_JSON))
    return fields


def report_table() -> str:
    """The same report, as the table that SPRAT_REPORT=stderr prints."""
    return _report(_TABLE)
