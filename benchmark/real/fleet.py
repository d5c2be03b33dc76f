"""Compare `goesred batch` with single scans: its results, its CPU time and its memory."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import suites
from cost import Command, once

SMALL_SUITES = ["cachetools", "once_cell", "pflag", "qs", "logrus"]
REPOSITORIES = 1000


def differing(binary: Path, roots: list[Path], scratch: Path) -> list[str]:
    """The suites whose evidence from a batch is not byte for byte that of a scan."""
    batch: Command = [binary, "batch", "--format", "jsonl", "--out", scratch, *roots]
    lines = subprocess.run(batch, capture_output=True, check=False).stdout.splitlines()
    names = []
    for root, line in zip(roots, lines, strict=True):
        scan = subprocess.run([binary, "--format", "json", root], capture_output=True, check=False)
        if scan.stdout != (scratch / json.loads(line)["evidence"]).read_bytes():
            names.append(root.name)
    return names


def main() -> int:
    args = suites.argument_parser(__doc__).parse_args()
    folder, binary, chosen = args.dir.resolve(), args.bin.resolve(), suites.load(args.names)
    suites.fetch(chosen + suites.load(SMALL_SUITES), folder)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        unequal = differing(binary, [folder / it["name"] for it in chosen], Path(scratch, "out"))
        print(f"{len(chosen)} suites, of which these differ in a batch: {unequal}")
        copies = [Path(scratch, str(number)) for number in range(REPOSITORIES)]
        for number, copy in enumerate(copies):
            suite = folder / SMALL_SUITES[number % len(SMALL_SUITES)]
            shutil.copytree(suite, copy, copy_function=os.link)
        scan: Command = [binary, "--no-cache", "--format", "json"]
        print(
            f"{REPOSITORIES} scans: {sum(once(scan, it, '', False).cpu for it in copies):.1f} s CPU"
        )
        for count in (REPOSITORIES // 10, REPOSITORIES):
            batch: Command = [binary, "batch", "--no-cache", "--format", "jsonl", *copies[:count]]
            print(f"a batch of {count}: {once(batch, folder, '', True)}")
    return int(bool(unequal))


if __name__ == "__main__":
    sys.exit(main())
