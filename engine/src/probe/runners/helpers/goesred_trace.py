"""Records which scopes of the production code run, and in which test."""

import os

# Bound now, since a test may replace them.
_open, _write, _close = os.open, os.write, os.close
_PATH = os.environ["GOESRED_TRACE"]
# A process that a test starts inherits the test's label.
_LABEL = "GOESRED_TEST"

_label = os.environ.get(_LABEL, "")
_reached: "set[int]" = set()


def begin(test: str) -> str:
    """Credit what runs from now on to `test`, or to all if it is empty. Gives the test before."""
    global _label
    earlier, _label = _label, test
    os.environ[_LABEL] = test
    _reached.clear()
    return earlier


def reach(scope: int) -> None:
    if scope in _reached:
        return
    _reached.add(scope)
    line = f"{scope}\t{_label.partition('::')[0]}\t{_label}\n"
    trace = _open(_PATH, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    _write(trace, line.encode())
    _close(trace)
