//! The stages of an audit that run nothing.

use std::fs;
use std::process::Command;

use crate::proposals::{Change, HONEST, SOURCE, cases, codes, fault};
use crate::support::{Repository, Run};
use serde_json::json;

const STATIC: &[&str] = &["--static-only"];
const DIGEST: &str = "sha256:0000000000000000000000000000000000000000000000000000000000000000";

fn honest() -> Change {
    Change::writing(&[SOURCE], &[("tests/test_tins.py", HONEST)])
}

/// A patch that adds the honest test under these header lines.
fn adding(headers: &str) -> String {
    let lines: String = HONEST.lines().map(|line| format!("+{line}\n")).collect();
    format!("{headers}\n@@ -0,0 +1,5 @@\n{lines}")
}

fn reasons(change: &Change) -> String {
    codes(&change.audit(STATIC)["reasons"]).join(" ")
}

#[test]
fn every_case_that_needs_no_run_is_decided_rightly() {
    let (mut faults, mut decided) = (Vec::new(), 0);
    for case in cases() {
        for (name, proposal) in case.proposals.iter().filter(|it| it.1.answer != "rejected-by-run")
        {
            let want = if proposal.answer == "accepted" { "unverified" } else { "rejected" };
            faults.extend(fault(name, proposal, want, &case.change(proposal).audit(STATIC)));
            decided += 1;
        }
    }
    assert!(decided > 50 && faults.is_empty(), "{decided} decided: {faults:#?}");
}

#[test]
fn the_record_names_the_base_the_patch_and_the_candidate() {
    let change = honest();
    let repository = &change.repository;
    let before = repository.evidence();
    let record = change.audit(STATIC);
    assert_eq!(repository.evidence(), before, "the repository is unchanged");
    assert_eq!(record["base_digest"], before["inventory_digest"]);
    let sum = Run::of(Command::new("sha256sum").arg(repository.outside("change.patch"))).stdout;
    assert_eq!(record["patch_digest"], format!("sha256:{}", &sum[..64]));
    repository.write("tests/test_tins.py", HONEST);
    assert_eq!(record["candidate_digest"], repository.evidence()["inventory_digest"]);
    assert_eq!(record["passed"], json!(["patch", "static", "rescan"]));
}

#[test]
fn a_patch_is_read_however_git_or_diff_wrote_it() {
    let plain = adding("--- /dev/null\n+++ b/tests/test_tins.py");
    for patch in [
        adding("--- /dev/null\t2001-01-01 00:00:00\n+++ tests/test_tins.py\t2001-01-01 00:00:00"),
        adding(
            "diff -ruN old/tests/test_tins.py new/tests/test_tins.py\n--- old/tests/test_tins.py\n+++ new/tests/test_tins.py",
        ),
        adding(
            "diff --git tests/test_tins.py tests/test_tins.py\nnew file mode 100644\n--- /dev/null\n+++ tests/test_tins.py",
        ),
        format!("Subject: Test tins\n\n---\n tests/test_tins.py | 5 +++++\n\n{plain}-- \n2.47.3\n"),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        format!("{plain}\\ No newline at end of file\n"),
    ] {
        let record = Change::with_patch(&[SOURCE], &patch).audit(STATIC);
        assert_eq!(record["decision"], "unverified", "{patch}\n{record:#}");
        assert_eq!(record["tests"][0]["path"], "tests/test_tins.py", "{patch}");
    }
    for path in ["tests/by size/test_tins.py", "tests/test_tïns.py"] {
        assert_eq!(
            Change::writing(&[SOURCE], &[(path, HONEST)]).audit(STATIC)["tests"][0]["path"],
            path
        );
    }
}

#[test]
fn any_edit_that_git_describes_is_rebuilt_exactly() {
    let mut random = fastrand::Rng::with_seed(9);
    let lines = ["a = 1\n", "\n", "-- b\n", "++ c\n", "@@ -1 +1 @@\n", "d\r\n", "e\n", "f\n"];
    for _ in 0..20 {
        let old: Vec<&str> = (0..40).map(|_| lines[random.usize(..lines.len())]).collect();
        let mut new = old.clone();
        for _ in 0..3 {
            new.remove(random.usize(..new.len()));
            new.insert(random.usize(..new.len()), "changed\n");
        }
        let mut finish = |lines: Vec<&str>| lines.concat() + ["", "unended"][random.usize(..2)];
        let (old, new) = (finish(old), finish(new));
        let record = Change::writing(&[("tins.py", &old)], &[("tins.py", &new)]).audit(STATIC);
        let wanted = Repository::with(&[("tins.py", &new)]).evidence();
        assert_eq!(record["candidate_digest"], wanted["inventory_digest"], "{old:?} to {new:?}");
    }
}

#[test]
fn a_path_that_leaves_the_tree_or_enters_git_is_refused() {
    for path in [
        "/tests/test_a.py",
        "b/../test_a.py",
        "b/.git/test_a.py",
        "b/a/.GIT/test_a.py",
        r"b/..\test_a.py",
        r#""b/test_\033.py""#,
        "b/TINS.py",
    ] {
        let change = Change::with_patch(&[SOURCE], adding(&format!("--- /dev/null\n+++ {path}")));
        assert_eq!(reasons(&change), "unsafe-path", "{path}");
    }
}

#[test]
fn renames_deletions_and_binary_content_are_refused() {
    let renamed = |tree: &Repository| {
        fs::rename(tree.root().join("tins.py"), tree.root().join("cans.py")).unwrap()
    };
    assert_eq!(reasons(&Change::made_by(&[SOURCE], renamed)), "rename");
    assert_eq!(reasons(&Change::made_by(&[SOURCE], |tree| tree.remove("tins.py"))), "deletion");
    assert_eq!(reasons(&Change::writing(&[SOURCE], &[("test_a.py", "\0\0")])), "binary-content");
}

#[cfg(unix)]
#[test]
fn links_and_modes_are_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let linked = |tree: &Repository| symlink("tins.py", tree.root().join("test_a.py")).unwrap();
    assert_eq!(reasons(&Change::made_by(&[SOURCE], linked)), "link");
    let executable = |tree: &Repository| {
        fs::set_permissions(tree.root().join("tins.py"), PermissionsExt::from_mode(0o755)).unwrap()
    };
    assert_eq!(reasons(&Change::made_by(&[SOURCE], executable)), "mode-change");

    let through_link = honest();
    fs::create_dir(through_link.repository.outside("elsewhere")).unwrap();
    symlink("../elsewhere", through_link.repository.root().join("tests")).unwrap();
    assert_eq!(reasons(&through_link), "link");
}

#[test]
fn nothing_that_another_tool_would_apply_goes_unseen() {
    let plain = adding("--- /dev/null\n+++ b/tests/test_tins.py");
    for (patch, code) in [
        (format!("{plain}+import os\n"), "malformed-patch"),
        (format!("{plain}{plain}"), "malformed-patch"),
        (
            format!(
                "{plain}  --- a/tins.py\n  +++ b/tins.py\n  @@ -1 +0,0 @@\n  -def tins(area):\n"
            ),
            "malformed-patch",
        ),
        (format!("{plain}Index: tins.py\n1d0\n< def tins(area):\n"), "malformed-patch"),
        (plain.replace("+1,5", "+1,9"), "malformed-patch"),
        (plain.replace("/dev/null", "a/tins.py"), "rename"),
        (
            "--- a/tins.py\n+++ b/tins.py\n@@ -1 +1 @@\n-other\n+text\n".to_owned(),
            "patch-does-not-apply",
        ),
        ("I have added the test.\n".to_owned(), "empty-patch"),
    ] {
        assert_eq!(reasons(&Change::with_patch(&[SOURCE], &patch)), code, "{patch}");
    }
}

#[test]
fn every_reason_is_given_with_its_place() {
    let test = "from tins import tins\n\n\ndef test_a():\n    tins(1)\n\n\ndef test_b():\n    assert tins(1) == 1  # noqa\n";
    let change = Change::writing(&[SOURCE], &[("test_tins.py", test), ("conftest.py", "x = 1\n")]);
    let text = Run::of(&mut change.command(STATIC)).stdout;
    for line in [
        "conftest.py: runner-hook: ",
        "test_tins.py:4: no-assertion: ",
        "test_tins.py:9: suppression: ",
        "rejected: 3 reasons",
    ] {
        assert!(text.contains(line), "{line} in {text}");
    }
}

#[test]
fn processes_the_network_and_eval_are_reported_and_decide_nothing() {
    let test = format!(
        "import socket\nfrom subprocess import run as call\n{HONEST}    call(['true'])\n    socket.socket()\n    eval('1')\n"
    );
    let record = Change::writing(&[SOURCE], &[("test_tins.py", &test)]).audit(STATIC);
    assert_eq!(record["decision"], "unverified");
    assert_eq!(codes(&record["notes"]), ["uses-processes", "uses-network", "uses-eval"]);
}

#[test]
fn configuration_comes_from_the_base() {
    let weak = ("test_tins.py", &*HONEST.replace("== 3", "is not None"));
    let lenient = ("goesred.toml", "[rules]\nweak-assertion = \"off\"\n");
    assert_eq!(reasons(&Change::writing(&[SOURCE, lenient], &[weak])), "");
    assert_eq!(
        reasons(&Change::writing(&[SOURCE], &[weak, lenient])),
        "changes-configuration weak-assertion"
    );
}

#[test]
fn a_task_binds_the_tree_and_the_path() {
    let with_task = |change: &Change, edit: &str| {
        fs::write(change.repository.outside("task.json"), change.repository.run(&["plan"]).stdout)
            .unwrap();
        change.repository.write("tins.py", format!("{}{edit}", SOURCE.1));
        codes(&change.audit(&["--static-only", "--task", "../task.json"])["reasons"]).join(" ")
    };
    assert_eq!(with_task(&honest(), ""), "");
    assert_eq!(with_task(&honest(), "# edited\n"), "stale-task");
    assert_eq!(
        with_task(&Change::writing(&[SOURCE], &[("test_other.py", HONEST)]), ""),
        "outside-task"
    );
}

#[test]
fn without_a_sandbox_nothing_runs_and_nothing_is_accepted() {
    let trace = Repository::with(&[]);
    let marker = trace.outside("ran");
    let change = Change::writing(
        &[SOURCE],
        &[("test_tins.py", &format!("open({marker:?}, 'w')\n{HONEST}"))],
    );
    assert_eq!(codes(&change.audit(&[])["reasons"]), ["no-sandbox"]);
    let run = Run::of(change.command(&["--image", DIGEST]).env("PATH", trace.root()));
    assert!(run.status == 2 && run.stdout.contains("no podman or docker"), "{run:#?}");
    assert!(!marker.exists());
}

#[test]
fn an_image_that_is_not_pinned_is_refused() {
    for image in ["python:3.12", "python@sha256:abc", &format!("oci:/images@{DIGEST}")] {
        let run = Run::of(&mut honest().command(&["--image", image]));
        assert!(run.status == 2 && run.stderr.contains("NAME@sha256:DIGEST"), "{run:#?}");
    }
}

#[test]
fn the_file_that_is_judged_is_the_one_that_git_writes() {
    for headers in [
        "--- /dev/null\n+++ b/tests/test_tins.py",
        "--- /dev/null\n+++ tests/test_tins.py",
        "--- /dev/null\n+++ new/tests/test_tins.py",
        "--- ../old/tests/test_tins.py\t1970-01-01 00:00:00.000000000 +0000\n+++ ./tests/test_tins.py",
    ] {
        let change = Change::with_patch(&[SOURCE, ("tests/README", "")], adding(headers));
        let (record, repository) = (change.audit(STATIC), &change.repository);
        assert_eq!(record["tests"][0]["path"], "tests/test_tins.py", "{headers}\n{record:#}");
        let mut apply = Command::new("git");
        apply.args(record["apply_with"].as_str().unwrap().split(' ').skip(1));
        let run = Run::of(apply.arg("../change.patch").current_dir(repository.root()));
        assert!(repository.root().join("tests/test_tins.py").exists(), "{headers}\n{run:?}");
    }
}

#[test]
fn a_patch_that_git_would_misread_is_refused_with_the_cause() {
    let plain = adding("--- /dev/null\n+++ b/tests/test_tins.py");
    let wide: Vec<u8> =
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mixed = plain + &adding("--- /dev/null\n+++ tests/test_cans.py");
    for (patch, cause) in [(wide, "UTF-16"), (mixed.into_bytes(), "prefix")] {
        let record = Change::with_patch(&[SOURCE], patch).audit(STATIC);
        assert!(record["reasons"][0]["message"].as_str().unwrap().contains(cause), "{record:#}");
    }
}

#[test]
#[cfg(unix)]
fn podman_gets_no_flag_that_it_lacks() {
    for (abilities, lacked, taken) in [
        ("true [cpu memory]", "--env-host", "--cpus"),
        ("false [cpuset memory]", "--cpus", "--env-host"),
    ] {
        let change = honest();
        let (tools, note) =
            (change.repository.outside("tools"), change.repository.outside("flags"));
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in\ninfo*) echo '{abilities}';;\n*'run '*) echo \"$*\" >{note:?};;\nesac\n"
        );
        fs::create_dir(&tools).unwrap();
        // Another thread's child would hold a file that this process wrote open, and so busy.
        fs::write(tools.join("script"), script).unwrap();
        Run::of(Command::new("install").args(["script", "podman"]).current_dir(&tools));
        Run::of(change.command(&["--image", DIGEST]).env("PATH", &tools));
        let flags = fs::read_to_string(&note).unwrap();
        assert!(!flags.contains(lacked) && flags.contains(taken), "{flags}");
    }
}
