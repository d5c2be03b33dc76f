"""Time each command that only reads, in each of its formats, on a warm cache.

It prints figures and judges nothing. Give it clones with at least two commits.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from cost import Command, once

FORMATS = {
    "scan": ["text", "json", "concise", "sarif", "github", "gitlab", "markdown", "html"],
    "scan --since HEAD~": ["text", "json", "markdown"],
    "scan --statistics": ["text", "json"],
    "scan --rev HEAD": ["text"],
    "list": ["text", "json"],
    "check": ["text", "json", "in-toto"],
    "batch .": ["text", "jsonl", "json", "csv", "html"],
}


def commands(binary: Path, root: Path, evidence: Path) -> list[list[str]]:
    scan = subprocess.run([binary, "--format", "json"], cwd=root, capture_output=True, check=False)
    evidence.write_bytes(scan.stdout)
    file = max(json.loads(scan.stdout)["files"], key=lambda file: len(file["tests"]))
    listed = [
        [*words.split(), "--format", name] for words, names in FORMATS.items() for name in names
    ]
    return [
        *listed,
        ["scan", "--diff", "--unsafe-fixes"],
        ["why", f"{file['path']}:{file['tests'][0]['line']}"],
        ["verify", str(evidence)],
        ["plan"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=3, help="each figure is the least of these")
    args = parser.parse_args()
    binary = args.binary.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for root in args.clones:
            for words in commands(binary, root, Path(scratch, "evidence.json")):
                command: Command = [binary, *words]
                cost = min(once(command, root) for _ in range(args.runs))
                print(f"{root.name}, {' '.join(words)}: {cost.cpu:.3f} s CPU", flush=True)


if __name__ == "__main__":
    main()
