"""The guard that the switches ask. It turns one mutant on, or records who asks in which test."""

import builtins
import os
from collections.abc import Callable

# Labels of what runs before pytest collects, and while it does.
STARTUP, IMPORT = "(startup)", "(import)"

# Bound now, since a test may replace them.
_open, _write, _close = os.open, os.write, os.close
_SETTING, _TRACE = os.environ["GOESRED_SETTING"], os.environ["GOESRED_TRACE"]
# By the last flag the confinement knows the trace, and lets the call through at once.
_APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_ASYNC", 0)
# A process that a test starts inherits the test's label.
_LABEL = "GOESRED_TEST"

_label = os.environ.get(_LABEL, STARTUP)
_asked: "set[int]" = set()


def begin(test: str) -> str:
    """Credit what runs from now on to `test`, or to all if it is empty. Gives the test before."""
    global _label
    earlier, _label = _label, test
    if earlier != test:
        _asked.clear()
    os.environ[_LABEL] = test
    return earlier


def record(probe: int) -> bool:
    if probe not in _asked:
        _asked.add(probe)
        trace = _open(_TRACE, _APPENDING, 0o600)
        _write(trace, f"{probe}\t{_label.partition('::')[0]}\t{_label}\n".encode())
        _close(trace)
    return False


def together(chosen: "set[int]") -> "Callable[[int], bool]":
    """A guard that turns all these on, and records the ones that are asked."""
    return lambda probe: probe in chosen and not record(probe)


def obey(may_mutate: bool = True) -> None:
    """Take up the current setting, which is `trace`, a probe's number, or a list like `3,7,`."""
    with open(_SETTING, "rb") as file:
        setting = file.read()
    guard: Callable[[int], bool]
    if setting == b"trace":
        guard = record
    elif may_mutate and b"," in setting:
        guard = together({int(probe) for probe in setting.split(b",")[:-1]})
    else:
        guard = (int(setting) if may_mutate else 0).__eq__
    vars(builtins)["_goesred_on"] = guard


# What a process that stays does before it forks is shared by all later mutants.
obey(may_mutate="GOESRED_STAY" not in os.environ)
