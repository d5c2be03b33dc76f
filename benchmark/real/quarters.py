"""Inventory mirrors at an earlier day and at their heads, verify the first, and print the costs."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from cost import Command, once


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("list", type=Path, help="a file with one mirror a line")
    parser.add_argument("day", help="YYYY-MM-DD")
    parser.add_argument("out", type=Path, help="a new folder for the evidence and the page")
    args = parser.parse_args()
    args.out.mkdir()
    binary, then, now = args.binary.resolve(), args.out / "then", args.out / "now"
    batch: Command = [binary, "batch", "--no-cache", "--list", args.list]
    steps: dict[str, Command] = {
        "then": [*batch, "--before", args.day, "--out", then],
        "now": [*batch, "--out", now, "--previous", then / "inventory.jsonl"],
        "verify": [binary, "verify", "--no-cache", then],
    }
    for name, command in steps.items():
        with (args.out / f"{name}.txt").open("w+b") as output:
            cost = once(command, Path.cwd(), watch_memory=True, output=output)
            output.seek(0)
            print(f"{name}: {cost}\n  {output.read().decode().splitlines()[-1]}", flush=True)
    merge: Command = [binary, "merge", now / "inventory.jsonl", "--format", "html"]
    with (args.out / "fleet.html").open("wb") as page:
        subprocess.run([*merge, "--previous", then / "inventory.jsonl"], stdout=page, check=False)
    return 0


if __name__ == "__main__":
    sys.exit(main())
