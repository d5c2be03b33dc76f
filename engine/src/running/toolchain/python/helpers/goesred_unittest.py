"""Runs the tests which goesred asks for in place of unittest's own runner, which Django's uses too."""

from __future__ import annotations

import sys
import time
import unittest
from collections.abc import Iterator
from typing import Any

import goesred_forks
import goesred_trace
from goesred_report import WORKSPACE, Run, status_of

FILES_AT_START = goesred_forks.shared_files()


def cases_of(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from cases_of(member)
    else:
        yield suite


def id_of(case: unittest.TestCase) -> str:
    """Its id as pytest would spell it, from the workspace's root."""
    path = getattr(sys.modules.get(type(case).__module__), "__file__", None) or ""
    names = [*type(case).__qualname__.split("."), case._testMethodName]
    return "::".join([path[len(WORKSPACE) :].replace("\\", "/"), *names])


class Result(unittest.TestResult):
    def __init__(self, run: Run, cases: list[unittest.TestCase]) -> None:
        super().__init__()
        self.run, self.unstarted = run, {id(case): case for case in cases}
        self.test, self.start = "", 0.0

    def startTest(self, test: unittest.TestCase) -> None:
        self.unstarted.pop(id(test), None)
        self.test, self.start = id_of(test), time.perf_counter()
        self.run.emit("started", id=self.test)
        goesred_trace.begin(self.test)

    def stopTest(self, test: unittest.TestCase) -> None:
        goesred_trace.begin("")
        self.test = ""
        if all(self.run.is_settled(id_of(case)) for case in self.unstarted.values()):
            self.stop()

    def end(self, test: Any, status: str, error: BaseException | None = None) -> None:
        if error and self.run.is_replay:
            sys.excepthook(type(error), error, error.__traceback__)
        if self.test:
            self.run.end(self.test, status, error, time.perf_counter() - self.start)
            return
        # Such as `setUpClass (shop.tests.CartTests)`, whose tests will not start.
        owner = str(test).partition("(")[2].rstrip(")")
        for case in list(self.unstarted.values()):
            if case is test or (
                str(test).startswith("setUp") and f"{case.id()}.".startswith(f"{owner}.")
            ):
                del self.unstarted[id(case)]
                self.run.emit("started", id=id_of(case))
                self.run.end(id_of(case), "unprepared" if error else status, error, 0)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.end(test, "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.end(test, status_of(err[1]), err[1])

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.end(test, "skipped")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.end(test, "passed")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.end(test, "failed")


def run_suite(_runner: unittest.TextTestRunner, suite: Any) -> unittest.TestResult:
    """By now the tests are loaded, and Django has made its database."""
    can_fork = True
    if goesred_forks.POINT == "tests":
        can_fork = goesred_forks.holds_only_memory(FILES_AT_START)
        goesred_forks.serve(can_fork)
    goesred_trace.obey()
    goesred_trace.begin("")
    run = Run()
    if not can_fork:
        run.emit("unforked")

    cases = []
    for case in cases_of(suite):
        # unittest makes a test of its own for a module that it could not import.
        failure = getattr(case, "_exception", None)
        if failure and (run.ids is None or not goesred_forks.is_fork):
            run.emit("broken", detail=str(failure))
        elif not failure and (run.ids is None or id_of(case) in run.ids):
            cases.append(case)
            run.emit("collected", id=id_of(case), cases=1)
    result = Result(run, cases)
    unittest.TestSuite(cases).run(result)
    run.emit("finished")
    if goesred_forks.is_fork:
        goesred_forks.leave(0)
    return result


unittest.TextTestRunner.run = run_suite  # type: ignore[method-assign, assignment]
