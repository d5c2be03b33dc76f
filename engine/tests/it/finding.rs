//! No test vanishes in silence: which files are looked at, and what is said of those that hide tests.

use crate::support::{Repository, Run, verdict};

fn hollow(name: &str) -> String {
    format!("def {name}():\n    assert True\n")
}

#[test]
fn a_tracked_file_is_scanned_although_a_pattern_ignores_it() {
    let repository = Repository::with(&[
        (".gitignore", "data/\ntest_local*\n"),
        (".ignore", "attic/\n"),
        ("tests/data/test_kept.py", &hollow("test_in_a_tracked_folder")),
        ("tests/test_locale.py", &hollow("test_in_a_tracked_file")),
        ("attic/test_old.py", &hollow("test_in_the_attic")),
    ]);
    for arguments in [&["init"][..], &["add", "--all", "--force"]] {
        let mut git = std::process::Command::new("git");
        assert_eq!(Run::of(git.args(arguments).current_dir(repository.root())).status, 0);
    }
    repository.write("tests/data/test_scratch.py", hollow("test_beside_a_tracked_file"));
    let evidence = repository.evidence();
    assert_eq!(verdict(&evidence, "test_in_a_tracked_folder"), "hollow");
    assert_eq!(verdict(&evidence, "test_in_a_tracked_file"), "hollow");
    assert_eq!(verdict(&evidence, "test_beside_a_tracked_file"), "absent");
    assert_eq!(verdict(&evidence, "test_in_the_attic"), "absent");
}

#[test]
fn a_vendor_folder_is_passed_over_only_where_it_holds_copies() {
    let repository = Repository::with(&[
        ("vendor/test_a.py", &hollow("test_at_the_top")),
        ("api/pyproject.toml", ""),
        ("api/vendor/test_a.py", &hollow("test_beside_a_manifest")),
        ("shop/core/vendor/six/LICENSE.txt", ""),
        ("shop/core/vendor/six/test_a.py", &hollow("test_with_a_licence")),
        ("shop/views/vendor/test_a.py", &hollow("test_of_suppliers")),
    ]);
    let evidence = repository.evidence();
    for name in ["test_at_the_top", "test_beside_a_manifest", "test_with_a_licence"] {
        assert_eq!(verdict(&evidence, name), "absent");
    }
    assert_eq!(verdict(&evidence, "test_of_suppliers"), "hollow");
}

#[test]
fn a_syntax_error_that_hides_a_test_makes_its_file_unread() {
    let honest = "it('sums', () => { expect(total()).toBe(3) })\n";
    let hidden = "const odd = <<a>> `\nit('is lost', () => { expect(1).toBe(1) })\n";
    let repository = Repository::with(&[("cart.test.ts", &format!("{honest}{hidden}"))]);
    let run = repository.run(&["scan", "--format", "json"]);
    let unread = &run.json()["unread"][0];
    assert_eq!((run.status, &unread["may_hold_tests"]), (2, &true.into()), "{run:?}");
    assert!(unread["reason"].as_str().unwrap().ends_with("hides the test at line 3"));
}

#[test]
fn a_misspelt_keyword_that_hides_a_go_test_does_not_pass() {
    let text = "package shop\n\nimport \"testing\"\n\nfun TestFake(t *testing.T) {\n\tTotal()\n}\n";
    let repository = Repository::with(&[("go.mod", "module shop\n"), ("cart_test.go", text)]);
    let run = repository.run(&["scan"]);
    assert!(run.status != 0 && run.stdout.contains("cart_test.go"), "{run:?}");
}

#[test]
fn a_nul_in_a_string_hides_no_test() {
    let text = "it('pads', () => {\n  const label = 'a\0b';\n  expect(true).toBe(true);\n});\n";
    let evidence = Repository::with(&[("label.test.js", text)]).evidence();
    assert_eq!(evidence["files"][0]["tests"][0]["findings"][0]["rule"], "constant-assertion");
}

#[test]
fn a_syntax_error_that_hides_nothing_costs_nothing() {
    let text = "it('sums', () => { total(3 4) })\nit('adds', () => { expect(add()).toBe(3) })\n";
    let run = Repository::with(&[("cart.test.ts", text)]).run(&["scan", "--format", "json"]);
    assert_eq!((run.status, run.json()["unread"].as_array().unwrap().len()), (0, 0));
}

#[test]
fn a_comment_that_never_ends_is_malformed() {
    let text = "class CartTest {\n  /* Never closed.\n  @Test void sums() { }\n}\n";
    let evidence = Repository::with(&[("src/test/java/CartTest.java", text)]).evidence();
    assert_eq!(evidence["files"][0]["class"], "malformed");
}

#[test]
fn tests_of_an_unknown_framework_get_a_note_and_a_helper_does_not() {
    let repository = Repository::with(&[
        ("test/cart.test.js", "Scenario('sums', ({ I }) => { I.see(require('./total.test')) })\n"),
        ("test/total.test.js", "module.exports = (cart) => expect(cart).toBe(3)\n"),
    ]);
    let evidence = repository.evidence();
    assert_eq!(evidence["files"][0]["findings"][0]["rule"], "unrecognised-tests");
    assert_eq!(evidence["files"][1]["findings"], serde_json::json!([]));
    assert_eq!(evidence["checks"][0]["assessment"], "unknown");
}

#[test]
fn a_vitest_id_has_the_joint_of_its_version() {
    let test = "describe('cart', () => { it('sums', () => { expect(total()).toBe(3) }) })\n";
    for (version, id) in [("^4.1.0", "cart sums"), ("^5.0.0", "cart > sums")] {
        let manifest = format!(r#"{{"devDependencies": {{"vitest": "{version}"}}}}"#);
        let repository = Repository::with(&[("package.json", &manifest), ("cart.test.js", test)]);
        assert_eq!(repository.evidence()["files"][0]["tests"][0]["ids"][0], id);
    }
}
