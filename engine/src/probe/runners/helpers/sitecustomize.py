"""Makes every import of the original project load the copy, in child processes too.

An editable install leads to the original through a path, a link or a finder of its own.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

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
            from importlib.util import spec_from_file_location

            return spec_from_file_location(name, in_copy(spec.origin))
        return spec


def run_shadowed_module() -> None:
    """Run the environment's own `sitecustomize`, which this one hides."""
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [it for it in sys.path if it != here])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


run_shadowed_module()
if ORIGINAL and WORKSPACE:
    sys.path[:] = map(in_copy, sys.path)
    sys.meta_path.insert(0, CopyFinder())
