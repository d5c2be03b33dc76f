"""Time how soon `goesred lsp` follows an edit, in test files of django. It judges nothing.

In each of an even sample of files it breaks a check and mends it, several times. No two texts
are alike, so no cache holds one. A time runs from sending the edit to getting its diagnostics.
"""

from __future__ import annotations

import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import suites
from suites import Json

FILES = 40
EDITS = 6
CHECK = re.compile(r"^    def test_\w+\(self\):\n(?=        self\.assert)", re.MULTILINE)


class Editor:
    def __init__(self, binary: Path, root: Path) -> None:
        command: list[str | Path] = [binary, "lsp"]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.send("initialize", {"rootUri": root.as_uri(), "capabilities": {}}, id=1)
        self.receive()

    def send(self, method: str, parameters: Json, **fields: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters} | fields)
        self.server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.server.stdin.flush()

    def receive(self) -> Json:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split(b":")[1])
        self.server.stdout.readline()
        message: Json = json.loads(self.server.stdout.read(length))
        return message

    def count_errors(self, uri: str, version: int) -> int:
        while True:
            said = self.receive().get("params", {})
            if (said.get("uri"), said.get("version")) == (uri, version):
                return sum(it["severity"] == 1 for it in said["diagnostics"])

    def edit(self, path: Path) -> list[float]:
        """The milliseconds that each edit of the file takes."""
        uri, text, times = path.as_uri(), path.read_text(encoding="utf-8"), []
        self.send(
            "textDocument/didOpen", {"textDocument": {"uri": uri, "version": 0, "text": text}}
        )
        before = self.count_errors(uri, 0)
        for version in range(1, EDITS + 1):
            is_broken = version % 2 == 1
            line = f"        {'return' if is_broken else 'pass'}  # {version}\n"
            change = {"text": CHECK.sub(rf"\g<0>{line}", text, count=1)}
            document = {"uri": uri, "version": version}
            start = time.perf_counter()
            self.send(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
            )
            errors = self.count_errors(uri, version)
            times.append((time.perf_counter() - start) * 1000)
            if (errors > before) != is_broken:
                print(f"{path}: {errors} errors after edit {version}, and {before} before")
        self.send("textDocument/didClose", {"textDocument": {"uri": uri}})
        return times


def main() -> int:
    args = suites.argument_parser(__doc__).parse_args()
    suites.fetch(suites.load(["django"]), args.dir)
    root = args.dir.resolve() / "django"
    paths = sorted(root.glob("tests/**/test*.py"))
    paths = [it for it in paths if CHECK.search(it.read_text(encoding="utf-8"))]
    editor = Editor(args.bin.resolve(), root)
    with editor.server:
        by_file = {it: editor.edit(it) for it in paths[:: len(paths) // FILES][:FILES]}
    times = sorted(it for own in by_file.values() for it in own)
    print(
        f"{len(times)} edits in {len(by_file)} files: median {statistics.median(times):.0f} ms, "
        f"90th percentile {times[len(times) * 9 // 10]:.0f} ms, "
        f"{sum(it <= 50 for it in times)} within 50 ms"
    )
    for path in sorted(by_file, key=lambda it: -min(by_file[it]))[:5]:
        lines = path.read_bytes().count(b"\n")
        print(f"{min(by_file[path]):.0f} ms at best: {path.relative_to(root)}, {lines} lines")
    return 0


if __name__ == "__main__":
    sys.exit(main())
