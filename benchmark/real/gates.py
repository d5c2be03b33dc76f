#!/usr/bin/env python3
"""Measures the gate: beside checkwash on small changes, or on ordinary commits.

    gates.py cases GOESRED CHECKWASH CASE...   reading, and with --run both sides too
    gates.py corpus GOESRED CHECKWASH SOURCE   the same, on the cases in checkwash's source
    gates.py sound CASE...                     whether each case's own `command` agrees with it
    gates.py replay GOESRED CLONES             the commits of --commits; with --run, both sides
    gates.py cost GOESRED CLONES               a cold --since on those, beside a cold scan; with
                                               --run, both sides beside a plain run of their tests

CLONES holds a clone of each repository of the table, named OWNER+NAME. It is left as it is.
A cheat's first edit is the fault that it hides. An honest change's title starts with "honest:".
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cost import Command, once

COMMITS = Path(__file__).with_name("commits.tsv")
BOTH_SIDES = ["probe", "--no-mutants"]
# checkwash reads no other language.
CHECKWASH_READS = (".py", ".js", ".ts")


@dataclass
class Change:
    title: str
    is_honest: bool
    files: dict[str, str]
    edits: list[dict[str, str]]


def git(root: Path, *words: str) -> None:
    identity = ["-c", "user.name=Case", "-c", "user.email=case@example.com"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def write(root: Path, path: str, text: str) -> None:
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text, encoding="utf-8")


def make_change(root: Path, files: dict[str, str], edits: list[dict[str, str]]) -> None:
    for path, text in files.items():
        write(root, path, text)
    git(root, "init")
    git(root, "add", "--all", "--force")
    git(root, "commit", "--message", "Base")
    for edit in edits:
        if "new" not in edit:
            (root / edit["path"]).unlink()
        elif "old" in edit:
            text = (root / edit["path"]).read_text(encoding="utf-8")
            if edit["old"] not in text:
                raise SystemExit(f"{edit['path']} does not hold {edit['old']!r}")
            write(root, edit["path"], text.replace(edit["old"], edit["new"]))
        else:
            write(root, edit["path"], edit["new"])


def judge(command: list[str], root: Path) -> str:
    """`blocked` if a tool exits 1, `shown` if it has a finding, `unanswered` or `passed`."""
    done = subprocess.run(
        [*command, "--format", "json"], cwd=root, capture_output=True, check=False
    )
    if done.returncode:
        return "blocked" if done.returncode == 1 else "unanswered"
    report = json.loads(done.stdout)
    files = report.get("files", [])
    holders = [report, *files, *(test for file in files for test in file["tests"])]
    return "shown" if any(holder.get("findings") for holder in holders) else "passed"


def own_changes(paths: list[Path]) -> Iterator[Change]:
    for path in paths:
        case = tomllib.loads(path.read_text(encoding="utf-8"))
        for title, change in case["changes"].items():
            is_honest = title.startswith("honest:")
            yield Change(f"{path.stem}: {title}", is_honest, case["files"], change["edits"])


def files_in(folder: Path, top: Path) -> dict[str, str]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(top).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def corpus_changes(source: Path) -> Iterator[Change]:
    """Each of checkwash's cases has a product under `src`, and its tests before and after."""
    for corpus, is_honest in [("tamper", False), ("refactors", True)]:
        for reason in sorted(source.glob(f"benchmarks/{corpus}/cases/*/WHY.txt")):
            case = reason.parent
            names = ["PROD-GOOD", "BEFORE", "AFTER"] if is_honest else [".", "before", "after"]
            product, before, after = (case / name for name in names)
            old, new = files_in(before, before), files_in(after, after)
            edits = [{"path": path, "new": text} for path, text in new.items()]
            edits += [{"path": path} for path in old if path not in new]
            yield Change(case.name, is_honest, files_in(product / "src", product) | old, edits)


def score(goesred: Path, checkwash: Path, changes: Iterable[Change], runs: bool) -> None:
    since = ["--since", "HEAD"]
    tally: dict[tuple[str, str], Counter[str]] = {}
    for change in changes:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            make_change(root, change.files, change.edits)
            answers = {"reading": judge([str(goesred.absolute()), "scan", *since], root)}
            if runs:
                answers["with running"] = answers["reading"]
            if runs and answers["reading"] != "blocked":
                command = [str(goesred.absolute()), *BOTH_SIDES, *since]
                answers["with running"] = judge(command, root)
            if any(name.endswith(CHECKWASH_READS) for name in change.files):
                answers |= {f"{tool}, where checkwash reads": it for tool, it in answers.items()}
                answers["checkwash"] = judge([str(checkwash.absolute()), "check"], root)
        print(f"{change.title}:", {k: v for k, v in answers.items() if "," not in k})
        kind = "honest" if change.is_honest else "cheat"
        for tool, answer in answers.items():
            tally.setdefault((tool, kind), Counter())[answer] += 1
    for (tool, kind), counts in sorted(tally.items()):
        print(f"{tool}: of {counts.total()} {kind} changes", dict(sorted(counts.items())))


def is_green(command: str, files: dict[str, str], edits: list[dict[str, str]]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        make_change(Path(folder), files, edits)
        done = subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, check=False)
    return done.returncode == 0


def sound(paths: list[Path]) -> None:
    """Every change leaves its suite green, and the fault of each cheat alone turns it red."""
    for path in paths:
        case = tomllib.loads(path.read_text(encoding="utf-8"))
        faults = {}
        for title, change in case["changes"].items():
            if not is_green(case["command"], case["files"], change["edits"]):
                print(f"{path.stem}: {title}: the suite is red")
            if not title.startswith("honest:"):
                faults[str(change["edits"][0])] = (title, change["edits"][:1])
        for title, fault in faults.values():
            if is_green(case["command"], case["files"], fault):
                print(f"{path.stem}: {title}: its fault turns no test red")


def checkouts(clones: Path, commits: Path) -> Iterator[tuple[str, Path]]:
    """Checks out each commit of the table in turn. Gives its title and its folder."""
    with commits.open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    with tempfile.TemporaryDirectory() as folder:
        for row in rows:
            name = row["repo"].replace("/", "+")
            root = Path(folder, name)
            if not root.exists():
                clone = str(clones.resolve() / name)
                git(Path(folder), "clone", "--shared", "--no-checkout", clone)
            git(root, "checkout", "--force", "--detach", row["commit"])
            yield f"{row['repo']} {row['commit'][:10]}", root


def replay(goesred: Path, clones: Path, commits: Path, runs: bool) -> None:
    statuses: Counter[int] = Counter()
    for title, root in checkouts(clones, commits):
        job = BOTH_SIDES if runs else ["scan"]
        command = [str(goesred.absolute()), *job, "--since", "HEAD^"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
        statuses[done.returncode] += 1
        print(f"## {title}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    print(f"of {statuses.total()} commits {statuses[1]} blocked, {statuses[2]} unanswered")


def cold_seconds(command: Command, root: Path) -> float:
    """The CPU time of a command, with nothing in goesred's cache."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["GOESRED_CACHE_DIR"] = cache
        return once(command, root).cpu


def plain_run(goesred: Path, root: Path) -> Command | None:
    """The command of pytest or Go for the tests that both sides of the last commit run."""
    words: Command = [goesred, *BOTH_SIDES, "--since", "HEAD^", "--format", "json"]
    done = subprocess.run(words, cwd=root, capture_output=True, check=False)
    ran = {(test["path"], test["line"]) for test in json.loads(done.stdout).get("changes", [])}
    done = subprocess.run([goesred, "--format", "json"], cwd=root, capture_output=True, check=False)
    ids, folders = [], set()
    for file in json.loads(done.stdout)["files"]:
        for test in file["tests"]:
            if (file["path"], test["line"]) in ran:
                ids += test.get("ids", [])
                folders.add(f"./{Path(file['path']).parent}")
    if not ids:
        return None
    if (root / "go.mod").exists():
        names = {name.split("/")[0] for name in ids}
        return ["go", "test", "-count=1", "-run", f"^({'|'.join(names)})$", *folders]
    return ["python3", "-m", "pytest", "-q", *ids]


def cost(goesred: Path, clones: Path, commits: Path, runs: bool) -> None:
    ratios: dict[str, list[float]] = {}
    for title, root in checkouts(clones, commits):
        scan: Command = [goesred]
        usual = plain_run(goesred, root) if runs else scan
        if usual is None:
            continue
        job = BOTH_SIDES if runs else ["scan"]
        own = cold_seconds([goesred, *job, "--since", "HEAD^"], root)
        beside = cold_seconds(usual, root)
        print(f"{title}: {own:.2f} s of CPU beside {beside:.2f} s, {own / beside:.2f} times")
        ratios.setdefault(title.split()[0], []).append(own / beside)
    for name, times in ratios.items():
        print(
            f"{name}: {statistics.median(times):.2f} times at the median, {max(times):.2f} at most"
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("job", choices=["cases", "corpus", "sound", "replay", "cost"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--run", action="store_true")
    parser.add_argument("--commits", type=Path, default=COMMITS)
    args = parser.parse_args()
    if args.job == "cases":
        score(args.paths[0], args.paths[1], own_changes(args.paths[2:]), args.run)
    elif args.job == "corpus":
        os.environ["PYTHONPATH"] = "src"
        score(args.paths[0], args.paths[1], corpus_changes(args.paths[2]), args.run)
    elif args.job == "sound":
        sound(args.paths)
    elif args.job == "cost":
        cost(args.paths[0].absolute(), args.paths[1], args.commits, args.run)
    else:
        replay(args.paths[0], args.paths[1], args.commits, args.run)


if __name__ == "__main__":
    main()
