"""Sets up every Python process of a probe, and so the children of tests too.

It brings in the guard, and makes every import of the original project load the copy. An editable
install leads to the original through a path, a link or a finder of its own.
"""

from __future__ import annotations

import marshal
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, source_hash, spec_from_file_location
from io import FileIO
from os import getpid, replace

# Importing `typing` would slow every process down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ORIGINAL = os.environ.get("GOESRED_ORIGINAL", "")
WORKSPACE = os.environ.get("GOESRED_WORKSPACE", "")


def in_copy(path: str) -> str:
    """The copy's counterpart of `path`, if it has one. An environment in the project has none."""
    real = os.path.realpath(path)
    if real != ORIGINAL and not real.startswith(ORIGINAL + os.sep):
        return path
    copied = WORKSPACE + real[len(ORIGINAL) :]
    return copied if os.path.exists(copied) else path


class CopyFinder:
    """Asks the other finders, and moves their answer into the copy."""

    def __init__(self) -> None:
        self.asking: set[str] = set()

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        # Another finder may ask all the others too.
        if name in self.asking:
            return None
        self.asking.add(name)
        try:
            finders = [getattr(finder, "find_spec", None) for finder in sys.meta_path]
            answers = (find(name, *where) for find in finders if find)
            spec: ModuleSpec | None = next(filter(None, answers), None)
        finally:
            self.asking.discard(name)
        if spec and spec.has_location and spec.origin and in_copy(spec.origin) != spec.origin:
            return spec_from_file_location(name, in_copy(spec.origin))
        return spec


def run_shadowed_module() -> None:
    """Run the environment's own `sitecustomize`, which this one hides."""
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [it for it in sys.path if it != here])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


def cache_bytecode(folder: str) -> None:
    """Keep bytecode under its source's text. Python goes by size and second, which mutants share."""
    compile_source = SourceFileLoader.source_to_code

    def source_to_code(loader: SourceFileLoader, *arguments: Any, **options: Any) -> Any:
        if options or len(arguments) < 2 or not isinstance(arguments[0], bytes):
            return compile_source(loader, *arguments, **options)
        key = source_hash(ascii((sys.flags.optimize, arguments[1:])).encode() + arguments[0])
        cached = f"{folder}/{key.hex()}"
        with suppress(OSError, EOFError, ValueError), FileIO(cached) as file:
            return marshal.loads(file.readall())
        code = compile_source(loader, *arguments)
        with suppress(OSError):
            with FileIO(f"{cached}.{getpid()}", "w") as file:
                file.write(marshal.dumps(code))
            replace(f"{cached}.{getpid()}", cached)
        return code

    os.makedirs(folder, exist_ok=True)
    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]


# Without the guard, a process whose environment was cleared fails, and its test is then noticed.
if "GOESRED_SETTING" in os.environ:
    import goesred_trace  # noqa: F401

    cache_bytecode(os.environ["GOESRED_BYTECODE"])
run_shadowed_module()
if ORIGINAL and WORKSPACE:
    sys.path[:] = map(in_copy, sys.path)
    sys.meta_path.insert(0, CopyFinder())
if os.environ.pop("GOESRED_UNITTEST", ""):
    import goesred_unittest  # noqa: F401
