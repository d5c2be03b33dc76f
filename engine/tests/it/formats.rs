//! The formats that other programs take.

use crate::history::FAKE;
use crate::support::Repository;
use serde_json::Value;

/// A test whose path and title are made of what each format gives a meaning to.
fn awkward() -> Repository {
    let test = "test('a|b\\n::error::[x](y) <img> @all 100% \\x1b[2J', () => {\n  expect(true).toBe(true);\n});\n";
    Repository::with(&[("a b,c#.test.js", test)])
}

fn print(repository: &Repository, format: &str) -> String {
    let run = repository.run(&["--format", format]);
    assert_eq!(run.status, 1, "{run:#?}");
    run.stdout
}

#[test]
fn line_formats_give_one_line_a_finding() {
    let (concise, github) = (print(&awkward(), "concise"), print(&awkward(), "github"));

    assert_eq!((concise.lines().count(), github.lines().count()), (1, 1));
    assert!(concise.starts_with("a b,c#.test.js:2:3: error[constant-assertion]: "), "{concise}");
    assert!(github.starts_with("::error file=a b%2Cc#.test.js,line=2,col=3,"), "{github}");
    assert!(github.contains("a|b%0A") && github.contains("100%25"), "{github}");
}

#[test]
fn markdown_keeps_a_title_in_its_cell() {
    let page = print(&awkward(), "markdown");
    let row = page.lines().last().unwrap();

    assert!(page.starts_with("## goesred: 1 error"));
    assert_eq!(row.replace("\\|", "").matches('|').count(), 6);
    // The message quotes the title in backticks, so its own span needs two.
    let outside_code: String = row.split("``").step_by(2).collect();
    assert!(row.contains("<img> @all") && !outside_code.contains(['<', '[', '@']), "{row}");
}

#[test]
fn no_format_prints_a_command_of_a_ci_system() {
    let title = "##[error]a ##vso[task.debug]b ##teamcity[message] #\u{200d}#[c]";
    let test = format!("test('{title}', () => {{ expect(1).toBe(1); }});\n");
    let repository = Repository::with(&[("a.test.js", &test)]);

    for format in ["text", "json", "concise", "sarif", "github", "gitlab", "markdown", "html"] {
        let text = print(&repository, format);
        assert!(text.contains("task.debug"), "{format}: {text}");
        for start in ["##[", "##vso[", "##teamcity["] {
            assert!(!text.contains(start), "{format}: {text}");
        }
    }
    assert_eq!(repository.evidence()["files"][0]["tests"][0]["name"], title);
    assert!(print(&repository, "html").contains("\n:root {"));
}

#[test]
fn a_forge_gets_paths_from_the_top_of_the_repository() {
    let repository = Repository::with(&[(".git/HEAD", ""), ("tests/test_a.py", FAKE)]);
    for path in [".", ".."] {
        let mut command = repository.command(&[path, "--format", "github"]);
        let run = crate::support::Run::of(command.current_dir(repository.root().join("tests")));
        assert!(run.stdout.starts_with("::error file=tests/test_a.py,"), "{run:#?}");
    }
}

#[test]
fn sarif_escapes_paths_and_links() {
    let log: Value = serde_json::from_str(&print(&awkward(), "sarif")).unwrap();
    let result = &log["runs"][0]["results"][0];

    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%20b%2Cc%23.test.js"
    );
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[x\](y)"));
}

#[test]
fn sarif_doubles_braces_and_leaves_the_line_hash_to_the_uploader() {
    let repository = Repository::with(&[("a.test.js", "test('formats {0}', () => {});\n")]);
    let log: Value = serde_json::from_str(&print(&repository, "sarif")).unwrap();
    let result = &log["runs"][0]["results"][0];

    assert!(result["message"]["text"].as_str().unwrap().contains("formats {{0}}"), "{result}");
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_null());
}

#[test]
fn github_is_told_of_the_annotations_that_it_drops() {
    let tests: String = (0..11).map(|it| FAKE.replace("fake", &it.to_string())).collect();
    let commands = print(&Repository::with(&[("test_a.py", &tests)]), "github");

    assert!(
        commands.starts_with("::notice ") && commands.contains("All 11 findings"),
        "{commands}"
    );
}

#[test]
fn fingerprints_are_distinct_and_outlast_shifted_lines() {
    let twice = format!("{FAKE}    assert True\n");
    let fingerprints = |text: &str| {
        let report = print(&Repository::with(&[("test_a.py", text)]), "gitlab");
        let issues: Vec<Value> = serde_json::from_str(&report).unwrap();
        assert_eq!(issues[0]["location"]["path"], "test_a.py");
        issues.iter().map(|it| it["fingerprint"].clone()).collect::<Vec<_>>()
    };

    let before = fingerprints(&twice);
    assert_ne!(before[0], before[1]);
    assert_eq!(before, fingerprints(&format!("import cart\n\n{twice}")));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Repository::with(&[]).run(&["completions", shell]).stdout.contains("since"));
    }
}

#[test]
fn the_summary_counts_what_protects_nothing_and_shows_a_whole_file_s_finding_once() {
    let fakes: String = (0..3).map(|it| format!("def test_{it}():\n    assert True\n")).collect();
    let mixed = "from cart import total\ndef test_a():\n    assert total() == 1\ndef test_b():\n    assert total() is not None\ndef test_does_not_raise():\n    total()\n";
    let repository = Repository::with(&[("test_fakes.py", &fakes), ("test_cart.py", mixed)]);

    let text = repository.run(&[]).stdout;

    assert_eq!(text.matches("[constant-assertion]").count(), 1, "{text}");
    assert!(text.contains("all 3 tests of this file have this finding"), "{text}");
    assert!(text.contains("Of 6 tests, 3 protect nothing, 1 is weak and 1 only must not crash."));
    assert!(text.contains("3     0      3  test_fakes.py\n        0     1      3  test_cart.py"));
    assert_eq!(repository.run(&["--format", "concise"]).stdout.lines().count(), 3);
}
