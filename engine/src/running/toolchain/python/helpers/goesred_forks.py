"""Makes a fresh fork for each run, so that the work done until then is done once.

goesred names the point at which to fork: `start`, `collection` or `tests`. The later the point,
the less a run costs, and the fewer mutants it is early enough for.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import select
import shutil
import signal
import stat
import sys
from pathlib import Path
from typing import NoReturn

IS_STAYING = bool(os.environ.pop("GOESRED_STAY", ""))
POINT = os.environ.pop("GOESRED_FORK_AT", "") if IS_STAYING else ""

if IS_STAYING:
    # pytest is about to take over the standard streams.
    ORDERS, ANSWERS = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    TEMPORARY = Path(os.environ["TMPDIR"])
    EARLY_FILES = set(TEMPORARY.iterdir())

is_fork = False


def shared_files() -> set[tuple[int, int]]:
    """The open sockets and files that forks would share, other than logs."""
    if sys.platform != "linux":
        return set()
    import fcntl

    found = set()
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            is_log = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND
            if stat.S_ISSOCK(status.st_mode) or (stat.S_ISREG(status.st_mode) and not is_log):
                found.add((status.st_dev, status.st_ino))
    return found


def holds_only_memory(files_of_pytest: set[tuple[int, int]]) -> bool:
    """Whether a fork would get all that the project has set up, and share none of it."""
    if sys.platform != "linux" or shared_files() - files_of_pytest:
        return False
    # A library that can survive a fork, such as OpenBLAS, ends its threads at the first.
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) == 1 and set(TEMPORARY.iterdir()) == EARLY_FILES


def say(text: str) -> None:
    os.write(ANSWERS, f"\ngoesred: {text}\n".encode())


def read_order() -> bytes:
    """One line, and no byte more, so that `select` still sees the next."""
    line = b""
    while (byte := os.read(ORDERS, 1)) != b"\n":
        if not byte:
            os._exit(0)
        line += byte
    return line


def wait_for(child: int, sign_of_life: int) -> int:
    """The child's status, once it has ended or goesred has said to stop it."""
    # A process that the child forked holds the pipe open too, hence the polling.
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        ready, _, _ = select.select([ORDERS, sign_of_life], [], [], 0.05)
        if ORDERS in ready:
            read_order()
            os.kill(child, signal.SIGKILL)
        if ready:
            ended = os.waitpid(child, 0)
            break
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    return os.WEXITSTATUS(ended[1]) if os.WIFEXITED(ended[1]) else -1


def remove_temporary_files() -> None:
    for path in set(TEMPORARY.iterdir()) - EARLY_FILES:
        shutil.rmtree(path, ignore_errors=True)
        with contextlib.suppress(OSError):
            path.unlink()


def serve(can_fork: bool) -> None:
    """Return once for each run, in a fork of its own. If none can be made, return just once."""
    global is_fork
    if not can_fork:
        say("the last run began")
        return
    sys.stdout.flush()
    gc.freeze()
    while True:
        if read_order() != b"run":
            continue
        say("the run began")
        sign_of_life, held_by_child = os.pipe()
        if (child := os.fork()) == 0:
            os.setpgid(0, 0)
            # These would clean up what later forks need.
            atexit._clear()
            is_fork = True
            return
        os.close(held_by_child)
        status = wait_for(child, sign_of_life)
        os.close(sign_of_life)
        remove_temporary_files()
        say(f"the run ended with {status}")


def leave(status: int) -> NoReturn:
    """End a fork. A thread that a mutant left running must not hold it."""
    try:
        atexit._run_exitfuncs()
        sys.stdout.flush()
    finally:
        os._exit(status)
