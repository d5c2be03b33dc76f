"""A pytest plugin that runs the tests which goesred asks for, and says how each one ended."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import goesred_forks
import goesred_plain
import goesred_trace
import pytest
from goesred_report import WORKSPACE, Run, describe, failures, status_of

Wrapper = Generator[None, Any, None]

# None until the point at which this process forks.
run: Run | None = None
files_of_pytest: set[tuple[int, int]] = set()
collection_errors: list[str] = []
failures.append(pytest.fail.Exception)


def id_of(item: pytest.Item) -> str:
    """Its node id from the workspace's root, without parameters."""
    path = str(item.path)[len(WORKSPACE) :].replace(os.sep, "/")
    return f"{path}::{item.nodeid.partition('::')[2].partition('[')[0]}"


def start_run(config: pytest.Config, point: str) -> Run:
    """Fork if this is the point for it, and read what is wanted."""
    global run
    can_fork = True
    if goesred_forks.POINT == point:
        # A fork must not end the session, and the project would miss that.
        ends = [config.hook.pytest_sessionfinish, config.hook.pytest_unconfigure]
        plugins = [hook.plugin_name for end in ends for hook in end.get_hookimpls()]
        tidies_up = any(name.endswith("conftest.py") for name in plugins)
        can_fork = not tidies_up and goesred_forks.holds_only_memory(files_of_pytest)
        goesred_forks.serve(can_fork)
    goesred_trace.obey()
    run = Run()
    if not can_fork:
        run.emit("unforked")
    return run


def call_plain_tests(run: Run, module_at: Callable[[str], ModuleType]) -> NoReturn:
    tests = run.ids or []
    try:
        modules = {path: module_at(path) for path in dict.fromkeys(map(path_of, tests))}
    except BaseException as error:  # noqa: BLE001
        run.emit("broken", detail=describe(error))
        goesred_forks.leave(1)
    for test in tests:
        if not run.is_settled(test):
            goesred_plain.call(run, test, modules[path_of(test)])
    run.emit("finished")
    goesred_forks.leave(0)


def path_of(test: str) -> str:
    return test.partition("::")[0]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    """Undo the options that would stop early, or run tests in other processes."""
    config.option.maxfail = 0
    config.option.usepdb = False
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses, config.option.dist = 0, "no"
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_load_initial_conftests")
def pytest_keep_coverage_off(early_config: pytest.Config) -> Wrapper:
    early_config.known_args_namespace.no_cov = True
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    """pytest has opened its own files by now, and none of the project has run."""
    files_of_pytest.update(goesred_forks.shared_files())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection(session: pytest.Session) -> Wrapper:
    def imported(path: str) -> ModuleType:
        module: ModuleType = pytest.Module.from_parent(session, path=Path(WORKSPACE, path)).obj
        return module

    goesred_trace.begin(goesred_trace.IMPORT)
    if goesred_forks.POINT != "tests":
        started = start_run(session.config, "collection")
        if started.is_plain and goesred_forks.is_fork:
            call_plain_tests(started, imported)
        session.config.args = started.paths
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(name: str) -> list[pytest.Item] | None:
    """Spare the expansion of parameters for tests that will not run."""
    return [] if run and run.ids is not None and name not in run.names else None


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        collection_errors.append(report.longreprtext)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> Wrapper:
    tests: dict[str, list[pytest.Item]] = {}
    for item in session.items:
        tests.setdefault(id_of(item), []).append(item)
    modules = {path_of(test): getattr(items[0], "module", None) for test, items in tests.items()}
    is_collected_for_all = run is None
    current = run or start_run(session.config, "tests")
    goesred_trace.begin("")
    if current.is_plain and goesred_forks.is_fork:
        call_plain_tests(current, modules.__getitem__)  # type: ignore[arg-type]

    if current.ids is not None:
        tests = {test: tests[test] for test in current.ids if test in tests}
        wanted = {item for items in tests.values() for item in items}
        session.items[:] = [item for item in session.items if item in wanted]
    if collection_errors and not (is_collected_for_all and current.ids is not None):
        current.emit("broken", detail=collection_errors[-1])
    can_be_plain = current.ids is None and goesred_plain.are_possible(session.config)
    for test, items in tests.items():
        is_plain = can_be_plain and goesred_plain.is_plain(items)
        current.emit("collected", id=test, cases=len(items), is_plain=is_plain)

    outcome = yield
    if not outcome.excinfo:
        current.emit("finished")
        if goesred_forks.is_fork and goesred_forks.POINT != "start":
            goesred_forks.leave(0)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    assert run
    test = id_of(item)
    if run.is_settled(test):
        # The fixtures that were kept for this item must make way for the next one's.
        item.session._setupstate.teardown_exact(nextitem)
        return True
    if not run.is_replay:
        # Formatting a traceback costs more than most tests, and nobody reads this one.
        item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]
    return None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> Wrapper:
    assert run
    run.emit("started", id=id_of(item))
    goesred_trace.begin(id_of(item))
    yield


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
    if report.failed and call.when == "setup":
        status = "unprepared"
    elif report.failed:
        status = status_of(error) if error else "failed"
    elif report.skipped and hasattr(report, "wasxfail") and is_strict(item):
        status = "passed"
    else:
        has_passed = report.passed and call.when == "call" and not hasattr(report, "wasxfail")
        status = "passed" if has_passed else "skipped"
    assert run
    run.end(id_of(item), status, error, call.duration)


def is_strict(item: pytest.Item) -> bool:
    """Whether its expected failure is a check: it goes red if it passes."""
    return any(mark.kwargs.get("strict") for mark in item.iter_markers("xfail"))
