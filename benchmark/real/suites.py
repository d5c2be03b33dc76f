"""What the measuring scripts share: the manifest, the arguments, and a way to call goesred."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HERE = Path(__file__).resolve().parent
MANIFEST = HERE / "manifest.toml"


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("dir", type=Path, help="where the suites are, or are to be fetched")
    parser.add_argument("names", nargs="*", help="only these suites")
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "target/release/goesred")
    return parser


def load(names: list[str]) -> list[Json]:
    suites: list[Json] = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))["suite"]
    return [suite for suite in suites if not names or suite["name"] in names]


def fetch(suites: list[Json], folder: Path) -> None:
    missing = [suite["name"] for suite in suites if not (folder / suite["name"]).exists()]
    if missing:
        subprocess.run([sys.executable, HERE / "fetch.py", MANIFEST, folder, *missing], check=True)


def scan(binary: Path, root: Path) -> Json:
    command: list[str | Path] = [binary, "scan", root, "--format", "json"]
    done = subprocess.run(command, capture_output=True, check=False)
    if not done.stdout:
        sys.exit(f"{binary} gave no evidence for {root}: {done.stderr.decode(errors='replace')}")
    evidence: Json = json.loads(done.stdout)
    return evidence
