"""Runs pytest as goesred's request says: once, or in a fresh fork for each line of input.

Importing pytest takes longer than most runs of a few tests, and forks share that work.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import json
import os
import signal
import sys
from pathlib import Path

HELPERS = Path(__file__).parent


def run() -> int:
    import pytest

    return int(pytest.main(json.loads((HELPERS / "request.json").read_bytes())["arguments"]))


def preload() -> None:
    """Import pytest, unless that imports the project, whose mutants would then never load."""
    before = set(sys.modules)
    from _pytest.config import default_plugins

    for plugin in default_plugins:
        importlib.import_module(f"_pytest.{plugin}")
    # pytest imports these once it runs.
    for name in ("pdb", "unittest", "faulthandler"):
        importlib.import_module(name)
    loaded = set(sys.modules) - before
    files = (getattr(sys.modules[name], "__file__", None) or "" for name in loaded)
    if any(file.startswith(f"{HELPERS.parent}{os.sep}") for file in files):
        for name in loaded:
            del sys.modules[name]
    gc.freeze()


def run_in_fork() -> int:
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        status = 3
        try:
            status = run()
            atexit._run_exitfuncs()
            sys.stdout.flush()
        except BaseException:  # noqa: BLE001
            sys.excepthook(*sys.exc_info())
        finally:
            # A thread that a mutant left running must not hold the process.
            os._exit(status)
    _, status = os.waitpid(child, 0)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -1


def main() -> int:
    if not (os.environ.pop("GOESRED_STAY", "") and hasattr(os, "fork")):
        return run()
    preload()
    while os.read(0, 1):
        print(f"\ngoesred: the run ended with {run_in_fork()}", flush=True)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ModuleNotFoundError as error:
        sys.exit(f"{sys.executable} cannot import pytest: {error}")
