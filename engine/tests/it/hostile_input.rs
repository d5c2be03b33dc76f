//! One bad file costs that file alone.

use std::process::Stdio;

use crate::support::{Repository, verdict};
use serde_json::Value;

const FAKE: (&str, &str) = ("test_beside.py", "def test_beside():\n    assert True\n");

/// Scans a fake test and the file beside it. Gives the reason why that was not read, if so.
fn scan_beside(path: &str, contents: impl AsRef<[u8]>) -> (Value, Option<String>) {
    let repository = Repository::with(&[FAKE]);
    repository.write(path, contents);
    let evidence = repository.evidence();
    assert_eq!(verdict(&evidence, "test_beside"), "hollow", "beside {path}");
    let reason = evidence["unread"][0]["reason"].as_str().map(String::from);
    (evidence, reason)
}

fn is_accounted_for(evidence: &Value, path: &str) -> bool {
    ["files", "unread"]
        .iter()
        .any(|list| evidence[list].as_array().unwrap().iter().any(|it| it["path"] == path))
}

#[test]
fn no_test_is_called_uncollected_for_want_of_a_file_that_was_not_read() {
    let repository = Repository::with(&[
        ("Cargo.toml", "[package]\nname = \"quay\"\n"),
        ("src/berths.rs", "#[test]\nfn counts() { assert_eq!(crate::count(), 4); }\n"),
        (
            "src/test/java/StackContract.java",
            "abstract class StackContract { @org.junit.Test public void pops() { assert pop(); } }",
        ),
    ]);
    let past_the_limit = "\n".repeat(3 << 20);
    // The cache is warm from the second scan on.
    for (text, expected) in [("", "uncollected"), (&past_the_limit, "checked"), ("", "uncollected")]
    {
        repository.write("src/lib.rs", text);
        repository.write("src/test/java/StackTest.java", text);
        let evidence = repository.evidence();
        assert_eq!([verdict(&evidence, "counts"), verdict(&evidence, "pops")], [expected; 2]);
    }
}

#[test]
fn input_that_defeats_a_grammar_is_accounted_for() {
    let indented: String = (0..600).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
    let heredoc = "A".repeat(300);
    let mut chance = fastrand::Rng::with_seed(1);
    let inputs: [(&str, Vec<u8>); 6] = [
        ("a_spec.rb", format!("x = <<{heredoc}\ntext\n{heredoc}\n").into()),
        ("test_deep.py", format!("{indented}{}pass\n", " ".repeat(600)).into()),
        (
            "src/test/ATest.kt",
            format!("val x = {}1{}", "\"${".repeat(600), "}\"".repeat(600)).into(),
        ),
        ("src/test/BTest.kt", "class BTest {\n@Test".into()),
        ("src/test/ATest.java", "([{".repeat(350_000).into()),
        ("a.test.js", std::iter::repeat_with(|| chance.u8(..)).take(100_000).collect()),
    ];
    for (path, contents) in inputs {
        assert!(is_accounted_for(&scan_beside(path, contents).0, path), "{path}");
    }
}

#[test]
fn input_past_a_limit_is_refused_with_that_limit() {
    let sum = format!("def test_sum():\n    assert f() == {}\n", vec!["1"; 50_000].join(" + "));
    assert!(scan_beside("test_sum.py", sum).1.unwrap().contains("2000 levels"));
    assert!(scan_beside("big.test.js", "f();".repeat(2_500_000)).1.unwrap().contains("2 MiB"));
    let endless = "macro_rules! more { ($($t:tt)*) => { #[test] fn a() {} more!($($t)* $($t)*); } }\nmore!(x);";
    assert!(scan_beside("tests/endless.rs", endless).1.unwrap().contains("macros expand"));
}

#[test]
fn long_but_valid_input_is_judged() {
    let commented =
        format!("def test_it():\n    x = f()\n{}    assert x\n", "    # note\n".repeat(20_000));
    let chain: String =
        (0..5_000).map(|n| format!("def step{n}(x):\n    step{}(x)\n", n + 1)).collect();
    let chained =
        format!("{chain}def step5000(x):\n    assert x\ndef test_it():\n    step0(f())\n");
    let cycle = "def a(x):\n    b(x)\ndef b(x):\n    a(x)\nclass TestA(TestB): pass\nclass TestB(TestA): pass\ndef test_it():\n    a(1)\n";
    for (text, expected) in
        [(commented.as_str(), "checked"), (&chained, "checked"), (cycle, "hollow")]
    {
        assert_eq!(verdict(&scan_beside("test_it.py", text).0, "test_it"), expected);
    }
}

#[test]
fn an_unread_test_file_is_not_clean_but_an_oversized_bundle_is() {
    let oversized = "f();".repeat(600_000);
    let repository = Repository::with(&[("index.js", ""), ("test/bundle.js", &oversized)]);
    assert_eq!(repository.run(&[]).status, 0);
    repository.write("big.test.js", &oversized);
    let run = repository.run(&[]);
    assert_eq!(run.status, 2);
    assert!(run.stdout.contains("unread: big.test.js"), "{run:?}");
    assert_eq!(repository.evidence()["checks"][0]["assessment"], "unknown");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let source = "test('\\x1b[2J\\x07', () => { expect('\u{1b}]0;x\u{7}\u{9b}\u{202e}'); });\n";
    let repository = Repository::with(&[("a.test.js", source)]);
    for arguments in [&["scan"][..], &["list"], &["check"]] {
        let run = crate::support::Run::of(repository.command(arguments).env("CLICOLOR_FORCE", "1"));
        assert!(run.stdout.contains("␛[2J"), "{run:?}");
        assert!(!run.stdout.contains(['\u{7}', '\u{9b}', '\u{202e}']), "{run:?}");
    }
}

#[test]
fn a_closed_output_pipe_keeps_the_exit_status() {
    let many: String = (0..2_000).map(|n| format!("def test_{n}():\n    assert True\n")).collect();
    let repository = Repository::with(&[("test_many.py", &many)]);
    let mut child =
        repository.command(&[]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn pipes_links_and_odd_names_are_reported_and_never_opened() {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    let repository = Repository::with(&[FAKE]);
    let root = repository.root();
    std::fs::write(repository.outside("secret.py"), "def test_secret():\n    pass\n").unwrap();
    symlink(repository.outside("secret.py"), root.join("test_out.py")).unwrap();
    symlink("test_loop.py", root.join("test_loop.py")).unwrap();
    symlink(".", root.join("again")).unwrap();
    std::fs::write(root.join(std::ffi::OsStr::from_bytes(b"test_\xff.py")), "").unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(root.join("test_pipe.py"))
            .status()
            .unwrap()
            .success()
    );

    let evidence = repository.evidence();
    let unread: Vec<&Value> =
        evidence["unread"].as_array().unwrap().iter().map(|it| &it["path"]).collect();
    assert_eq!(unread, ["test_loop.py", "test_out.py", "test_pipe.py", "test_\u{fffd}.py"]);
    assert_eq!(crate::support::tests(&evidence).count(), 1);
}

#[cfg(unix)]
#[test]
fn no_text_from_a_repository_is_a_workflow_command() {
    let fake = "def test_a():\n    assert True  # ##[error]\n";
    let repository = Repository::with(&[("::notice::x/test_a.py", fake)]);
    let mut runs = [&["--format", "concise"][..], &["list"], &[]]
        .map(|it| repository.run(it))
        .into_iter()
        .collect::<Vec<_>>();
    repository.write("goesred.toml", "\"key\\n::notice::x\" = 1");
    runs.push(repository.run(&[]));

    for text in runs.into_iter().map(|run| run.stdout + &run.stderr) {
        assert!(text.contains(":notice::x") && !text.contains("##["), "{text}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}

#[test]
fn writing_a_baseline_names_the_files_that_it_could_not_read() {
    let deep = format!("TABLE = {}1\ndef test_a():\n    pass\n", "1 + ".repeat(2100));
    let run = Repository::with(&[("test_a.py", &deep)]).run(&["--write-baseline"]);
    assert!(run.stdout.contains("unread: test_a.py"), "{run:#?}");
}
