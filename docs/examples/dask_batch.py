"""Runs the shards of `goesred batch` on a Dask cluster, and prints the merged inventory.

Every worker needs `goesred` on its PATH, and must be able to reach what the list names.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client


def scan_shard(number: int, count: int, repositories: bytes) -> bytes:
    """Gives one shard's JSON lines. A shard that dies is named by `goesred merge`."""
    command = ["goesred", "batch", "-", "--shard", f"{number}/{count}", "--format", "jsonl"]
    return subprocess.run(command, input=repositories, stdout=subprocess.PIPE, check=False).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, help="a file with one repository a line")
    parser.add_argument("--shards", type=int, default=8)
    parser.add_argument("--scheduler", help="its address; the default is two local workers")
    arguments = parser.parse_args()

    # goesred uses every core itself, so a worker should run one shard at a time.
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    options = {"address": arguments.scheduler} if arguments.scheduler else local
    with Client(**options) as client, tempfile.TemporaryDirectory() as scratch:  # type: ignore[no-untyped-call, unused-ignore]
        numbers = range(1, arguments.shards + 1)
        repositories = arguments.list.read_bytes()
        shards = client.map(scan_shard, numbers, count=len(numbers), repositories=repositories)
        files = [Path(scratch, f"{number}.jsonl") for number in numbers]
        for file, shard in zip(files, shards, strict=True):
            file.write_bytes(shard.result())
        merge = ["goesred", "merge", "--format", "jsonl", *map(str, files)]
        return subprocess.run(merge, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
