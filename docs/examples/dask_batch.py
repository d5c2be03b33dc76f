"""Runs the shards of `goesred batch` on a Dask cluster, and prints the merged inventory.

Every worker needs `goesred` on its PATH, and must be able to reach what the list and the options
name. Any option that is not listed here, such as --config or --before, goes to each shard.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client

RETRIES = 2
# These are about the whole inventory, and so go to the merge.
MERGE_OPTIONS = ("--format", "--previous", "--min-checked")


def scan_shard(number: int, count: int, repositories: bytes, options: list[str]) -> bytes:
    """Gives one shard's JSON lines. It raises if goesred dies, so that Dask tries it again."""
    shard = ["--shard", f"{number}/{count}", "--format", "jsonl"]
    command = ["goesred", "batch", "-", *options, *shard]
    done = subprocess.run(command, input=repositories, capture_output=True, check=False)
    # 1 and 2 are results: some repository fails, or is unknown.
    if done.returncode not in (0, 1, 2) or (done.returncode == 2 and not done.stdout):
        raise RuntimeError(f"shard {number}/{count}: {done.stderr.decode(errors='replace')}")
    return done.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("list", type=Path, help="a file with one repository a line")
    parser.add_argument("--shards", type=int, default=8)
    parser.add_argument("--scheduler", help="its address; the default is two local workers")
    for name in MERGE_OPTIONS:
        parser.add_argument(name, dest=name, default="jsonl" if name == "--format" else None)
    arguments, options = parser.parse_known_args()
    merge = [f"{name}={value}" for name in MERGE_OPTIONS if (value := vars(arguments)[name])]

    # goesred uses every core itself, so a worker should run one shard at a time.
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    cluster = {"address": arguments.scheduler} if arguments.scheduler else local
    with Client(**cluster) as client, tempfile.TemporaryDirectory() as scratch:  # type: ignore[no-untyped-call, unused-ignore]
        numbers = range(1, arguments.shards + 1)
        given = {"count": len(numbers), "repositories": arguments.list.read_bytes()}
        # Dask moves the shard of a worker that dies to another worker.
        shards = client.map(scan_shard, numbers, retries=RETRIES, options=options, **given)
        files = [Path(scratch, f"{number}.jsonl") for number in numbers]
        try:
            for file, shard in zip(files, shards, strict=True):
                file.write_bytes(shard.result())
        except RuntimeError as error:
            print(error, file=sys.stderr)
            return 2
        return subprocess.run(["goesred", "merge", *merge, *files], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
