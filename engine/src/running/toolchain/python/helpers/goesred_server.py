"""Starts pytest with the arguments in goesred's request.

Importing pytest takes longer than most runs of a few tests, and forks can share that work.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from pathlib import Path

import goesred_forks
import goesred_trace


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
    if any(file.startswith(f"{Path(__file__).parent.parent}{os.sep}") for file in files):
        for name in loaded:
            del sys.modules[name]


def main() -> int:
    if goesred_forks.POINT == "start":
        preload()
        goesred_forks.serve(can_fork=hasattr(os, "fork"))
        goesred_trace.obey()
    import pytest

    request = json.loads(Path(os.environ["GOESRED_REQUEST"]).read_bytes())
    status = int(pytest.main(request["arguments"]))
    if goesred_forks.is_fork:
        goesred_forks.leave(status)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ModuleNotFoundError as error:
        sys.exit(f"{sys.executable} cannot import pytest: {error}")
