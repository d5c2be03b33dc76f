"""The notices that the licences of the crates in a binary want in every copy of it."""

from __future__ import annotations

import functools
import json
import re
import subprocess
from pathlib import Path
from typing import Any

MANIFEST = Path(__file__).resolve().parent.parent / "engine" / "Cargo.toml"
TARGETS = {
    "linux-x64": "x86_64-unknown-linux-gnu",
    "linux-arm64": "aarch64-unknown-linux-gnu",
    "darwin-x64": "x86_64-apple-darwin",
    "darwin-arm64": "aarch64-apple-darwin",
    "win32-x64": "x86_64-pc-windows-msvc",
}
NOTICE_FILE = re.compile(
    r"(licen[sc]e|copying|copyright|notice|unlicense)(?!.*\.rs$)", re.IGNORECASE
)
RULE = "=" * 79


def linked_crates(platform: str) -> list[dict[str, Any]]:
    """The crates from a registry that goesred depends on, other than for its tests."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", f"--manifest-path={MANIFEST}"]
    printed = subprocess.check_output([*command, f"--filter-platform={TARGETS[platform]}"])
    metadata = json.loads(printed)
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    found: set[str] = set()
    waiting = [metadata["resolve"]["root"]]
    while waiting:
        for dependency in nodes[waiting.pop()]["deps"]:
            is_linked = any(use["kind"] is None for use in dependency["dep_kinds"])
            if is_linked and dependency["pkg"] not in found:
                found.add(dependency["pkg"])
                waiting.append(dependency["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in found and crate["source"]]


@functools.cache
def notices(platform: str) -> bytes:
    """Each crate with its licence and authors, and then each distinct text that they ship."""
    lines = ["goesred holds these crates. The texts of their licences follow.", ""]
    holders: dict[str, list[str]] = {}
    for crate in linked_crates(platform):
        authors = ", ".join(crate["authors"]) or f"the authors of {crate['name']}"
        lines.append(f"{crate['name']} {crate['version']}: {crate['license']}; copyright {authors}")
        for path in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if NOTICE_FILE.match(path.name) and path.is_file():
                text = path.read_text(encoding="utf-8", errors="replace").strip()
                holders.setdefault(text, []).append(crate["name"])
    for text, names in holders.items():
        lines += ["", RULE, ", ".join(dict.fromkeys(names)), RULE, text]
    return "\n".join([*lines, ""]).encode()
