//! Evidence of a commit: `--rev`, `--before`, bare mirrors, `--config` and in-toto statements.

use serde_json::{Value, json};

use crate::history::{CHECKED, FAKE, assert_fits_schema, assert_refused};
use crate::support::{Repository, Run, verdict};

const MIRROR: &str = "../mirror.git";
const STORED: &str = "../stored.json";

/// `main` has a fake test, which `HEAD` has replaced by a checked one. There is a mirror of both.
fn mended() -> Repository {
    let repository = Repository::committed(&[("cart.py", ""), ("old/test_a.py", FAKE)]);
    repository.git(&["rm", "-r", "old"]);
    repository.write("tests/test_b.py", CHECKED);
    repository.commit();
    repository.git(&["clone", "--mirror", ".", MIRROR]);
    repository
}

fn json(repository: &Repository, arguments: &[&str]) -> Value {
    repository.run(&[arguments, &["--format", "json"]].concat()).json()
}

#[test]
fn a_revision_is_read_alike_from_a_checkout_and_a_mirror_and_is_named() {
    let repository = mended();
    repository.write("tests/test_uncommitted.py", FAKE);

    let evidence = json(&repository, &["scan", "--rev", "main"]);

    assert_eq!(evidence, json(&repository, &["scan", MIRROR, "--rev", "main"]));
    assert_eq!(evidence["commit"], repository.git(&["rev-parse", "main"]));
    assert_eq!(evidence["tool"]["version"], env!("CARGO_PKG_VERSION"));
    assert!(evidence["checks"][0]["version"].is_u64());
    assert_eq!(evidence["files"].as_array().unwrap().len(), 1);
    assert_fits_schema("evidence", &evidence);
    let gone_from_disk = json(&repository, &["list", "old/test_a.py", "--rev", "main"]);
    assert_eq!(gone_from_disk["tests"][0]["path"], "old/test_a.py");
}

#[test]
fn every_command_that_reads_takes_a_mirror_at_its_head() {
    let repository = mended();
    let head = repository.git(&["rev-parse", "HEAD"]);

    for command in ["scan", "list", "check"] {
        assert_eq!(json(&repository, &[command, MIRROR])["commit"], head, "{command}");
    }
    assert_eq!(json(&repository, &["check", MIRROR])["checks"][0]["assessment"], "pass");
    assert_eq!(repository.run(&["check", MIRROR, "--strict", "--rev", "main"]).status, 1);
    assert_refused(&repository.run(&["scan", MIRROR, "--write-baseline"]), "bare repository");
}

#[test]
fn a_package_at_a_commit_is_judged_as_it_is_on_disk() {
    let repository = Repository::committed(&[
        ("shop/goesred.toml", "assertions = [\"total\"]"),
        ("shop/tests/test_a.py", "def test_a():\n    total([])\n"),
    ]);
    for path in [".", "shop", "shop/tests", "shop/tests/test_a.py"] {
        let mut committed = json(&repository, &["scan", path, "--rev", "HEAD"]);
        committed.as_object_mut().unwrap().remove("commit").unwrap();
        assert_eq!(committed, json(&repository, &["scan", path]), "{path}");
    }
}

#[test]
fn what_is_not_in_the_repository_is_named() {
    let repository = mended();
    for command in ["scan", "list", "check"] {
        assert_refused(&repository.run(&[command, "--rev", "v9"]), "unknown revision `v9`");
    }
    assert_refused(&repository.run(&["scan", "tests", "--rev", "main"]), "has no `tests`");
    assert_refused(&repository.run(&["scan", "--before", "1999-01-01"]), "before 1999-01-01");
    assert_refused(&repository.run(&["scan", "--before", "last week"]), "YYYY-MM-DD");
    assert_refused(&Repository::with(&[]).run(&["scan", "--rev", "main"]), "not in a git repo");
    let batch = repository.run(&["batch", MIRROR, "--rev", "v9"]);
    assert!(batch.status == 2 && batch.stdout.contains("unknown revision `v9`"), "{batch:#?}");
}

#[test]
fn before_takes_the_last_commit_of_the_day_before() {
    let repository = Repository::committed(&[]);
    let commit_on = |time: &str| {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        git.args(["commit", "--allow-empty", "--message=Change"]).current_dir(repository.root());
        assert_eq!(Run::of(git.env("GIT_COMMITTER_DATE", time)).status, 0);
        repository.git(&["rev-parse", "HEAD"])
    };
    let wanted = commit_on("2026-09-30T23:30:00Z");
    commit_on("2026-10-01T00:30:00Z");

    assert_eq!(json(&repository, &["scan", "--before", "2026-10-01"])["commit"], wanted);
}

#[test]
fn verify_goes_back_to_the_commit_or_names_the_one_that_is_lost() {
    let repository = mended();
    repository.write(STORED, json(&repository, &["scan", "--rev", "main"]).to_string());

    for folder in [".", MIRROR] {
        let run = repository.run(&["verify", STORED, folder]);
        assert!(run.status == 0 && run.stdout.contains("compared: "), "{run:#?}");
    }
    for other in [Repository::committed(&[("other.py", "")]), Repository::with(&[])] {
        let run = repository.run(&["verify", STORED, other.root().to_str().unwrap()]);
        assert_refused(&run, &repository.git(&["rev-parse", "main"]));
    }
}

#[test]
fn the_origin_is_named_without_its_password() {
    let repository = mended();
    repository.git(&["remote", "add", "origin", "https://me:secret@example.com/shop.git"]);

    let evidence = json(&repository, &["check", "--rev", "HEAD"]);

    assert_eq!(evidence["repository"], "https://example.com/shop.git");
    assert!(!json(&repository, &["batch", "."]).to_string().contains("secret"));
}

#[test]
fn a_given_configuration_replaces_the_own_one_and_verify_can_demand_it() {
    let repository = Repository::with(&[
        ("goesred.toml", "assertions = [\"show\"]"),
        ("test_a.py", "def test_a():\n    show(total([]))\n"),
        ("../org.toml", "[rules]\nno-assertion = \"error\"\n"),
        ("../other.toml", ""),
    ]);
    assert_eq!(repository.run(&["check", "--strict"]).status, 0);

    let evidence = json(&repository, &["scan", "--config", "../org.toml"]);

    assert_eq!(verdict(&evidence, "test_a"), "hollow");
    repository.write(STORED, evidence.to_string());
    let verify = |flags: &[&str]| repository.run(&[&["verify", STORED], flags].concat());
    assert!(verify(&[]).stdout.contains("not compared: the configuration"));
    let statuses = [&[][..], &["--config", "../org.toml"], &["--config", "../other.toml"]];
    assert_eq!(statuses.map(|flags| verify(flags).status), [0, 0, 1]);
    assert_refused(&repository.run(&["check", "--config", "absent.toml"]), "absent.toml");
}

#[test]
fn a_statement_wraps_the_check_and_can_be_verified() {
    let repository = mended();
    let check = json(&repository, &["check", MIRROR]);

    let mut statement = repository.run(&["check", MIRROR, "--format", "in-toto"]).json();

    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(statement["predicate"], check);
    let sha256 = &check["inventory_digest"].as_str().unwrap()["sha256:".len()..];
    let digest = json!({ "gitCommit": check["commit"], "sha256": sha256 });
    assert_eq!(statement["subject"], json!([{ "name": "mirror.git", "digest": digest }]));
    repository.write(STORED, statement.to_string());
    assert_eq!(repository.run(&["verify", STORED]).status, 0);
    statement["subject"][0]["digest"]["gitCommit"] = repository.git(&["rev-parse", "main"]).into();
    repository.write(STORED, statement.to_string());
    assert_eq!(repository.run(&["verify", STORED]).status, 1);
}

#[test]
fn a_pass_cites_first_a_checked_test_that_a_plain_build_includes() {
    let test = "package cart\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\
                \tif Total() != 3 {\n\t\tt.Fatal()\n\t}\n}\n";
    let repository = Repository::with(&[
        ("go.mod", "module cart\n"),
        ("a/hollow_test.go", &test.replace("t.Fatal()", "")),
        ("b/tagged_test.go", &format!("//go:build nightly\n\n{test}")),
        ("examples/shown_test.go", test),
        ("z/plain_test.go", test),
    ]);

    let cited = &json(&repository, &["check"])["checks"][0]["evidence"];

    assert_eq!(cited[0]["path"], "z/plain_test.go");
}
