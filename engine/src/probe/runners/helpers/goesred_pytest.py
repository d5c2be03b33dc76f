"""A pytest plugin that runs the tests which goesred asks for, and says how each one ended."""

from __future__ import annotations

import dis
import json
import os
import signal
from collections.abc import Generator
from json import dumps
from os import write
from pathlib import Path
from types import TracebackType
from typing import Any

import goesred_trace
import pytest

WORKSPACE = f"{Path(__file__).parent.parent}{os.sep}"
REQUEST = json.loads(Path(__file__).with_name("request.json").read_bytes())
WANTED = None if REQUEST["ids"] is None else set(REQUEST["ids"])
WANTED_NAMES = {name for test in WANTED or () for name in test.split("::")}
PRODUCTION = {WORKSPACE + path for path in REQUEST["production"]}
REPORT = os.open(REQUEST["report"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

Wrapper = Generator[None, Any, None]

# The tests whose remaining parameters can teach nothing more.
settled: set[str] = set()


class OutOfTime(BaseException):
    """No `except Exception` in a loop swallows this."""


def emit(event: str, **fields: object) -> None:
    write(REPORT, f"{dumps({'event': event, **fields})}\n".encode())


def id_of(item: pytest.Item) -> str:
    """Its node id from the workspace's root, without parameters."""
    path = str(item.path)[len(WORKSPACE) :].replace(os.sep, "/")
    return f"{path}::{item.nodeid.partition('::')[2].partition('[')[0]}"


def frames(error: BaseException) -> Generator[TracebackType, None, None]:
    entry = error.__traceback__
    while entry:
        yield entry
        entry = entry.tb_next


def status_of(error: BaseException) -> str:
    """Tell a failed check from a crash, by what was raised and by whose code."""
    if isinstance(error, OutOfTime):
        return "timed-out"
    entries = list(frames(error))
    files = [entry.tb_frame.f_code.co_filename for entry in entries]
    own = [file for file in files if file.startswith(WORKSPACE) and file != __file__]
    if not own or own[-1] not in PRODUCTION:
        if isinstance(error, (AssertionError, pytest.fail.Exception)):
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


def interrupt(*_: object) -> None:
    raise OutOfTime


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    """Undo the options that would stop early, or run tests in other processes."""
    config.option.maxfail = 0
    config.option.usepdb = False
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses, config.option.dist = 0, "no"
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Wrapper:
    """Keep pytest-cov from measuring."""
    early_config.known_args_namespace.no_cov = True
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(name: str) -> list[pytest.Item] | None:
    """Spare the expansion of parameters for tests that will not run."""
    return [] if WANTED is not None and name not in WANTED_NAMES else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if WANTED is None or id_of(item) in WANTED]
    for test in dict.fromkeys(map(id_of, items)):
        emit("collected", id=test)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        emit("broken", detail=report.longreprtext)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    test = id_of(item)
    if test in settled:
        # The fixtures that were kept for this item must make way for the next one's.
        item.session._setupstate.teardown_exact(nextitem)
        return True
    # Formatting a traceback costs more than most tests, and nobody reads this one.
    item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]
    goesred_trace.begin(test)
    return None


def run_phase(item: pytest.Item) -> Wrapper:
    emit("started", id=id_of(item))
    is_timed = REQUEST["seconds"] and hasattr(signal, "setitimer")
    if is_timed:
        signal.signal(signal.SIGPROF, interrupt)
        signal.setitimer(signal.ITIMER_PROF, REQUEST["seconds"], REQUEST["seconds"])
    yield
    if is_timed:
        signal.setitimer(signal.ITIMER_PROF, 0)


pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = pytest.hookimpl(
    hookwrapper=True
)(run_phase)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Wrapper:
    """What a shared fixture runs is within reach of every test."""
    if fixturedef.scope == "function":
        yield
        return
    test = goesred_trace.begin("")
    yield
    goesred_trace.begin(test)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
    report = (yield).get_result()
    error = call.excinfo.value if call.excinfo else None
    if report.failed and error:
        status = status_of(error)
        if is_from_import(error):
            emit("broken", detail=describe(error))
    elif report.failed:
        status = "failed"
    elif report.skipped and hasattr(report, "wasxfail") and is_strict(item):
        status = "passed"
    else:
        has_passed = report.passed and call.when == "call" and not hasattr(report, "wasxfail")
        status = "passed" if has_passed else "skipped"
    if status in ("failed", "timed-out") and WANTED is not None:
        settled.add(id_of(item))
    detail = describe(error) if error else ""
    emit("ended", id=id_of(item), status=status, detail=detail, seconds=call.duration)


def is_strict(item: pytest.Item) -> bool:
    """Whether its expected failure is a check: it goes red if it passes."""
    return any(mark.kwargs.get("strict") for mark in item.iter_markers("xfail"))


def pytest_sessionfinish() -> None:
    emit("finished")
