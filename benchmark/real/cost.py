"""What one run of a command costs, its worker processes included."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = list[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float
    wall: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.3f} s CPU, {self.wall:.3f} s wall, {self.mebibytes:.0f} MiB"


def resident_kibibytes(process: int, parent_command: bytes = b"") -> int:
    """The proportional memory of a process and its children, so shared pages count once."""
    try:
        command = Path(f"/proc/{process}/cmdline").read_bytes()
        # Until it starts its own program, a child has its parent's very memory.
        if command == parent_command:
            return 0
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        children = [
            int(child)
            for task in Path(f"/proc/{process}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
    except OSError:  # it has just ended
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(resident_kibibytes(child, command) for child in children)


def once(
    command: Command,
    folder: Path,
    text: str = "",
    watch_memory: bool = False,
    output: IO[bytes] | int = subprocess.DEVNULL,
) -> Cost:
    """Run `command` in `folder`, with `text` as its input."""
    with tempfile.TemporaryFile("w+") as given:
        given.write(text)
        given.seek(0)
        started, peak, quiet = time.perf_counter(), 0, subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=folder, stdin=given, stdout=output, stderr=quiet)
        while not (ended := os.wait4(process.pid, os.WNOHANG if watch_memory else 0))[0]:
            peak = max(peak, resident_kibibytes(process.pid))
            time.sleep(0.02)
    usage = ended[2]
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak / 1024)
