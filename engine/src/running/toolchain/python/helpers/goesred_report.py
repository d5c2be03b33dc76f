"""One run as goesred asked for it, and its report: one line of JSON for each event."""

from __future__ import annotations

import dis
import os
from collections.abc import Iterator
from json import dumps, loads
from os import write
from pathlib import Path
from types import TracebackType

HELPERS = f"{Path(__file__).parent}{os.sep}"
WORKSPACE = f"{Path(__file__).parent.parent}{os.sep}"
PRODUCTION = {
    WORKSPACE + path.replace("/", os.sep)
    for path in loads(Path(HELPERS, "production.json").read_bytes())
}
REQUEST = Path(os.environ["GOESRED_REQUEST"])
# What a check raises. pytest adds its own.
failures: list[type[BaseException]] = [AssertionError]


class Run:
    def __init__(self) -> None:
        request = loads(REQUEST.read_bytes())
        self.paths: list[str] = request["paths"]
        # In the order of their collection. None asks for every test.
        self.ids: list[str] | None = request["ids"]
        self.names = {name for test in self.ids or () for name in test.split("::")}
        self.is_plain: bool = request["is_plain"]
        self.is_replay: bool = request["is_replay"]
        self._stops_at_kill: bool = request["stops_at_kill"]
        self._report = os.open(request["report"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        # The tests and files whose remaining cases can teach nothing more.
        self._settled: set[str] = set()

    def emit(self, event: str, **fields: object) -> None:
        write(self._report, f"{dumps({'event': event, **fields})}\n".encode())

    def is_settled(self, test: str) -> bool:
        return test in self._settled or test.partition("::")[0] in self._settled

    def end(self, test: str, status: str, error: BaseException | None, seconds: float) -> None:
        """Report one case, or one phase of it."""
        if status == "failed" and self.ids is not None:
            self._settled.add(test.partition("::")[0] if self._stops_at_kill else test)
        detail = describe(error) if error else ""
        if error and status in ("failed", "crashed", "unprepared") and is_from_import(error):
            self.emit("broken", detail=detail)
        self.emit("ended", id=test, status=status, detail=detail, seconds=seconds)


def frames(error: BaseException) -> Iterator[TracebackType]:
    entry = error.__traceback__
    while entry:
        yield entry
        entry = entry.tb_next


def status_of(error: BaseException) -> str:
    """Tell a failed check from a crash, by what was raised and by whose code."""
    entries = list(frames(error))
    if any(entry.tb_frame.f_code.co_name == "_callSetUp" for entry in entries):
        return "unprepared"
    files = [entry.tb_frame.f_code.co_filename for entry in entries]
    own = [file for file in files if file.startswith(WORKSPACE) and not file.startswith(HELPERS)]
    if not own or own[-1] not in PRODUCTION:
        if isinstance(error, tuple(failures)):
            return "timed-out" if str(error).startswith("Timeout") else "failed"
        if own and own[-1] == files[-1]:
            last = entries[-1]
            if dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS":
                return "failed"
    return "crashed"


def is_from_import(error: BaseException) -> bool:
    codes = (entry.tb_frame.f_code for entry in frames(error))
    return any(code.co_name == "<module>" and code.co_filename in PRODUCTION for code in codes)


def describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:500].rstrip(": ")
    except Exception:  # noqa: BLE001
        return type(error).__name__
