"""Time a scan of each hostile input under a 2 GiB memory cap, with a fake test beside it."""

from __future__ import annotations

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

MEMORY_BYTES = 2 << 30
HEREDOC = "A" * 300
Maker = Callable[[Path], object]


def file(path: str, contents: str | bytes) -> Maker:
    def write(root: Path) -> None:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(contents.encode() if isinstance(contents, str) else contents)

    return write


INPUTS: dict[str, Maker] = {
    "a long heredoc name": file("a_spec.rb", f"x = <<{HEREDOC}\ntext\n{HEREDOC}\n"),
    "600 indent levels": file("test_a.py", "".join(f"{' ' * n}if x:\n" for n in range(600))),
    "600 nested templates": file("src/test/ATest.kt", "val x = " + '"${' * 600 + '}"' * 600),
    "a final annotation": file("src/test/ATest.kt", "class ATest {\n@Test"),
    "1 MB of open brackets": file("src/test/ATest.java", "([{" * 350_000),
    "50,000 terms": file("test_a.py", "def test_a():\n    assert " + " + ".join(["1"] * 50_000)),
    "20,000 comments": file("test_a.py", "def test_a():\n" + "    # a\n" * 20_000 + "    f()\n"),
    "a 10 MB line": file("a.test.js", "f();" * 2_500_000),
    "a 2 MB line": file("a.test.js", "f();" * 500_000),
    "random bytes": file("a.test.js", random.Random(1).randbytes(1 << 20)),
    "a helper cycle": file("test_a.py", "def a(): b()\ndef b(): a()\ndef test_a(): a()\n"),
    "an endless macro": file(
        "tests/a.rs",
        "macro_rules! m { ($($t:tt)*) => { #[test] fn a() {} m!($($t)* $($t)*); } }\nm!(x);",
    ),
    "a name that is not UTF-8": file(os.fsdecode(b"test_\xff.py"), ""),
    "a named pipe": lambda root: os.mkfifo(root / "test_a.py"),
    "a link loop": lambda root: (root / "test_a.py").symlink_to("test_a.py"),
    "a link out of the tree": lambda root: (root / "test_a.py").symlink_to(__file__),
}


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("target/release/goesred"))
    command = [parser.parse_args().bin.resolve(), "--no-cache", "--format", "json"]
    lost = 0
    for name, make in INPUTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            make(Path(scratch))
            file("test_fake.py", "def test_fake():\n    assert True\n")(Path(scratch))
            started = time.perf_counter()
            run = subprocess.run(
                command, cwd=scratch, capture_output=True, preexec_fn=cap_memory, check=False
            )
            seconds = time.perf_counter() - started
        evidence = json.loads(run.stdout)
        tests = [test for it in evidence["files"] for test in it["tests"]]
        is_kept = any(it["name"] == "test_fake" and it["verdict"] == "hollow" for it in tests)
        lost += not is_kept
        outcome = evidence["unread"][0]["reason"] if evidence["unread"] else "judged"
        print(f"{name}: {seconds:.2f} s, {outcome}{'' if is_kept else '; the fake test is LOST'}")
    return int(lost > 0)


if __name__ == "__main__":
    sys.exit(main())
