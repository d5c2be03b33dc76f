"""Calls plain tests directly, since pytest's work on a case is twenty times a small test's.

A test is plain if pytest would do nothing but call it: it is a function of a module, with no
fixture, no mark but `parametrize`, no plugin that takes part, and no warning that is an error.
"""

from __future__ import annotations

import inspect
import itertools
import sys
import time
import unittest
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any

import goesred_trace
import pytest
from goesred_report import Run, status_of

HOOKS = (
    "pytest_fixture_setup",
    "pytest_generate_tests",
    "pytest_pyfunc_call",
    "pytest_runtest_call",
    "pytest_runtest_makereport",
    "pytest_runtest_protocol",
    "pytest_runtest_setup",
    "pytest_runtest_teardown",
)
SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
ParameterSet = type(pytest.param())


def are_possible(config: pytest.Config) -> bool:
    filters = [*config.getini("filterwarnings"), *(config.getoption("pythonwarnings") or ())]
    hooks = (hook for name in HOOKS for hook in getattr(config.hook, name).get_hookimpls())
    return all(
        hook.function.__module__.startswith(("_pytest.", "goesred_")) for hook in hooks
    ) and not any(it.strip().startswith("e") for it in filters + sys.warnoptions)


def is_plain(items: list[pytest.Item]) -> bool:
    """Whether `cases` gives just what pytest collected for one test."""
    first = items[0]
    if type(first) is not pytest.Function or type(first.parent) is not pytest.Module:
        return False
    function = getattr(first.module, first.originalname, None)
    if function is None or function is not first.obj or inspect.iscoroutinefunction(function):
        return False
    marks = (mark for item in items for mark in item.iter_markers())
    if any(mark.name != "parametrize" or set(mark.kwargs) - {"ids"} for mark in marks):
        return False
    collected: list[dict[str, Any]] = [
        item.callspec.params if hasattr(item, "callspec") else {} for item in items
    ]
    try:
        ours = list(cases(first.obj))
    except Exception:  # noqa: BLE001
        return False
    is_same = list(map(identities, ours)) == list(map(identities, collected))
    return is_same and set(first.fixturenames) == set(collected[0])


def identities(arguments: dict[str, Any]) -> dict[str, int]:
    return {name: id(value) for name, value in arguments.items()}


def cases(function: Callable[..., object]) -> Iterator[dict[str, Any]]:
    tables = (rows(*mark.args) for mark in getattr(function, "pytestmark", ()))
    return (dict(itertools.chain(*parts)) for parts in itertools.product(*tables))


def rows(names: str | list[str], table: Iterable[Any]) -> Iterator[list[tuple[str, Any]]]:
    is_single = isinstance(names, str) and "," not in names
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    for row in table:
        values = row.values if isinstance(row, ParameterSet) else [row] if is_single else row
        yield list(zip(names, values))


def call(run: Run, test: str, module: ModuleType) -> None:
    """Run the cases of one test until a check fails."""
    run.emit("collected", id=test, cases=1)
    run.emit("started", id=test)
    goesred_trace.begin(test)
    function, start = getattr(module, test.partition("::")[2]), time.perf_counter()
    status = "skipped"
    for arguments in cases(function):
        try:
            function(**arguments)
            status = "passed"
        except SKIPS:
            pass
        except BaseException as error:  # noqa: BLE001
            run.end(test, status_of(error), error, 0)
            if run.is_settled(test):
                break
    run.end(test, status, None, time.perf_counter() - start)
