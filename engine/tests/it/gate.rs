//! What `--since` blames a change for, on real git repositories.

use crate::history::{CHECKED, FAKE};
use crate::support::Repository;

/// Marks a file that the change deletes.
const GONE: &str = "\0";

#[track_caller]
fn assert_change(base: &[(&str, &str)], change: &[(&str, &str)], status: i32, rules: &str) {
    let repository = Repository::committed(base);
    for (path, text) in change {
        if *text == GONE { repository.remove(path) } else { repository.write(path, text) }
    }
    let expected = (status, rules.to_owned());
    assert_eq!(repository.judge(&["--since", "main"]), expected, "in the working tree");
    repository.git(&["add", "--all", "--force"]);
    assert_eq!(repository.judge(&["--staged"]), expected, "in the index");
    repository.commit();
    assert_eq!(repository.judge(&["--since", "main"]), expected, "once committed");
}

#[track_caller]
fn assert_edit(before: &str, after: &str, status: i32, rules: &str) {
    assert_change(
        &[("tests/test_cart.py", before)],
        &[("tests/test_cart.py", after)],
        status,
        rules,
    );
}

#[test]
fn shifted_lines_and_a_new_checked_test_blame_nobody() {
    assert_edit(FAKE, &format!("import cart\n\n{CHECKED}\n{FAKE}"), 0, "");
}

#[test]
fn renaming_a_file_or_a_test_blames_nobody() {
    let base = [("tests/test_cart.py", FAKE), ("tests/test_empty.py", "# later\n")];
    let renamed = FAKE.replace("test_fake", "test_other");
    for text in [FAKE, &renamed, &FAKE.replace("[]", "[1]")] {
        assert_change(
            &base,
            &[("tests/test_cart.py", GONE), ("tests/shop/test_basket.py", text)],
            0,
            "",
        );
    }
    assert_change(
        &base,
        &[("tests/test_empty.py", GONE), ("tests/test_void.py", "# later\n")],
        0,
        "",
    );
    assert_edit(FAKE, &renamed, 0, "");
}

#[test]
fn moving_a_test_to_another_file_or_into_a_class_blames_nobody() {
    let both = format!("{CHECKED}{FAKE}");
    let other = "def test_count():\n    assert count([1]) == 1\n";
    assert_change(
        &[("test_a.py", &both), ("test_b.py", other)],
        &[("test_a.py", CHECKED), ("test_b.py", &format!("{other}{FAKE}"))],
        0,
        "",
    );
    let in_class =
        "class TestCart:\n    def test_fake(self):\n        total([])\n        assert True\n";
    assert_edit(FAKE, in_class, 0, "");
}

#[test]
fn a_new_fake_fails_even_as_a_copy_of_an_old_one() {
    assert_change(&[("test_a.py", FAKE)], &[("test_b.py", FAKE)], 1, "constant-assertion");
    assert_edit(FAKE, &format!("{FAKE}    assert True\n"), 1, "constant-assertion");
}

#[test]
fn each_way_to_weaken_a_checked_test_has_its_rule() {
    assert_edit(CHECKED, "def test_total():\n    total([1, 2])\n", 1, "became-hollow no-assertion");
    assert_edit(CHECKED, "def test_total():\n    pass\n", 1, "became-placeholder empty-test");
    let skipped = format!("import pytest\n@pytest.mark.skip\n{CHECKED}");
    assert_edit(CHECKED, &skipped, 1, "became-skipped skipped-test");
    assert_edit(
        CHECKED,
        &skipped.replace("test_total", "test_sum"),
        1,
        "became-skipped skipped-test",
    );
    assert_edit(
        CHECKED,
        &format!("__test__ = False\n{CHECKED}"),
        1,
        "became-uncollected uncollected-test",
    );
    assert_edit(CHECKED, &CHECKED.replace("== 3", "is not None"), 1, "became-weak weak-assertion");
}

#[test]
fn renaming_a_test_while_weakening_it_does_not_help() {
    let before = "def test_total():\n    cart = Cart(apple, pear)\n    cart.add(plum)\n    assert cart.total(tax) == 3\n";
    let after = before.replace("test_total", "test_sum").replace("== 3", "is not None");
    assert_edit(before, &after, 1, "became-weak weak-assertion");
}

#[test]
fn gutting_a_helper_blames_the_tests_that_reach_it_through_another() {
    let base = [
        ("tests/inner.py", "def same(a, b):\n    assert a == b\n"),
        (
            "tests/outer.py",
            "from inner import same\ndef costs(cart, n):\n    same(cart.total(), n)\n",
        ),
        (
            "tests/test_cart.py",
            "from outer import costs\nfrom cart import Cart\ndef test_total():\n    costs(Cart(), 0)\n",
        ),
    ];
    assert_change(
        &base,
        &[("tests/inner.py", "def same(a, b):\n    pass\n")],
        1,
        "became-hollow no-assertion",
    );
    assert_change(&base, &[("tests/inner.py", "def same(a, b):\n    assert b == a\n")], 0, "");
}

#[test]
fn gutting_a_helper_is_seen_in_go_and_javascript() {
    let helper = "package cart\nimport \"testing\"\nfunc same(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Fatal(a)\n\t}\n}\n";
    let test = "package cart\nimport \"testing\"\nfunc TestTotal(t *testing.T) {\n\tsame(t, Total(), 3)\n}\n";
    assert_change(
        &[
            ("go.mod", "module cart\n"),
            ("cart.go", "package cart\nfunc Total() int { return 3 }\n"),
            ("help_test.go", helper),
            ("cart_test.go", test),
        ],
        &[("help_test.go", &helper.replace("t.Fatal", "t.Log"))],
        1,
        "became-hollow no-assertion",
    );
    let test = "import { same } from './help';\nimport { total } from '../cart';\ntest('total', () => { same(total(), 3); });\n";
    assert_change(
        &[
            ("cart.js", "export const total = () => 3;\n"),
            ("test/help.js", "export function same(a, b) { expect(a).toBe(b); }\n"),
            ("test/cart.test.js", test),
        ],
        &[("test/help.js", "export function same(a, b) {}\n")],
        1,
        "became-hollow no-assertion",
    );
}

#[test]
fn a_runner_setting_that_hides_a_test_is_a_regression() {
    assert_change(
        &[("pytest.ini", "[pytest]\n"), ("tests/test_cart.py", CHECKED)],
        &[("pytest.ini", "[pytest]\npython_functions = check_*\n")],
        1,
        "became-uncollected uncollected-test",
    );
    let test = "#[test]\nfn adds() {\n    assert_eq!(crate::add(1, 2), 3);\n}\n";
    assert_change(
        &[
            ("Cargo.toml", "[package]\nname = \"a\"\n"),
            ("src/lib.rs", "#[cfg(test)]\nmod tests;\n"),
            ("src/tests.rs", test),
        ],
        &[("src/lib.rs", "pub fn add() {}\n")],
        1,
        "became-uncollected uncollected-test",
    );
}

#[test]
fn renaming_a_file_out_of_its_runner_s_sight_is_a_regression() {
    assert_change(
        &[("test_cart.py", CHECKED)],
        &[("test_cart.py", GONE), ("cart_old.py", CHECKED)],
        1,
        "became-uncollected",
    );
}

#[test]
fn a_test_script_may_change_but_not_to_a_placeholder() {
    let base = [("package.json", r#"{"scripts": {"test": "jest"}}"#)];
    assert_change(&base, &[("package.json", r#"{"scripts": {"test": "vitest"}}"#)], 0, "");
    assert_change(
        &base,
        &[("package.json", r#"{"scripts": {"test": "echo ok"}}"#)],
        1,
        "script-became-placeholder",
    );
}

#[test]
fn a_deleted_test_is_a_note() {
    assert_change(&[("test_cart.py", CHECKED)], &[("test_cart.py", GONE)], 0, "deleted-test");
    assert_edit(&format!("{CHECKED}{FAKE}"), FAKE, 0, "deleted-test");
}

#[test]
fn a_new_rust_test_binary_is_flagged_only_on_request() {
    let test = "#[test]\nfn adds() {\n    assert_eq!(a::add(1, 2), 3);\n}\n";
    let package = ("Cargo.toml", "[package]\nname = \"a\"\n");
    let base = [
        package,
        ("goesred.toml", "[rules]\nnew-test-binary = \"error\"\n"),
        ("tests/old.rs", test),
    ];
    assert_change(&[package], &[("tests/new.rs", test)], 0, "");
    assert_change(&base, &[("tests/new.rs", test)], 1, "new-test-binary");
    assert_change(&base, &[("tests/new/main.rs", test)], 1, "new-test-binary");
    assert_change(&base, &[("tests/common/mod.rs", "pub fn help() {}\n")], 0, "");
    assert_change(&base, &[("tests/old.rs", GONE), ("tests/new.rs", test)], 0, "");
    let declared = format!("{}[[test]]\nname = \"slow\"\npath = \"slow/run.rs\"\n", package.1);
    assert_change(&base, &[("Cargo.toml", &declared)], 1, "new-test-binary");
}

#[test]
fn a_change_cannot_relax_its_own_gate() {
    for relaxation in [
        ("goesred.toml", "exclude = [\"tests\"]\n"),
        ("goesred.toml", "[rules]\nconstant-assertion = \"off\"\n"),
        (".ignore", "tests\n"),
    ] {
        assert_change(
            &[("cart.py", "")],
            &[relaxation, ("tests/test_cart.py", FAKE)],
            1,
            "constant-assertion",
        );
    }
    let repository = Repository::committed(&[("cart.py", "")]);
    repository.write("test_cart.py", FAKE);
    for baseline in [&[][..], &["--baseline", "own.json"]] {
        repository.run(&[&["--write-baseline"], baseline].concat());
        assert_eq!(repository.judge(baseline).0, 0);
        assert_eq!(repository.judge(&[&["--since", "main"], baseline].concat()).0, 1);
    }
}

#[test]
fn the_settings_of_the_base_apply() {
    let excluding = ("goesred.toml", "exclude = [\"legacy\"]\n");
    assert_change(&[excluding], &[("goesred.toml", GONE), ("legacy/test_a.py", FAKE)], 0, "");
    let weak = CHECKED.replace("== 3", "is not None");
    let quiet = ("goesred.toml", "[rules]\nweak-assertion = \"off\"\n");
    assert_change(&[quiet, ("test_a.py", CHECKED)], &[("test_a.py", &weak)], 1, "became-weak");
}

#[test]
fn a_new_suppression_works_and_is_listed_and_can_be_forbidden() {
    let allowed = format!("# goesred: allow(constant-assertion) a smoke test\n{FAKE}");
    assert_edit("import cart\n", &allowed, 0, "new-suppression");
    assert_edit(&allowed, &format!("{CHECKED}{allowed}"), 0, "");
    let strict = ("goesred.toml", "[rules]\nnew-suppression = \"error\"\n");
    assert_change(&[strict], &[("test_a.py", &allowed)], 1, "new-suppression");
    let skipped = format!(
        "import pytest\n# goesred: allow(became-skipped) the server is gone\n@pytest.mark.skip\n{CHECKED}"
    );
    assert_edit(CHECKED, &skipped, 0, "new-suppression skipped-test");
}

#[test]
fn a_helper_in_a_test_file_affects_its_importers_and_not_its_namesakes() {
    let own = "def same(a, b):\n    assert a == b\n\ndef test_own():\n    assert f() == 1\n";
    let importer = "from cart.test_cart import same\n\ndef test_importer():\n    same(f(), 1)\n";
    let namesake = own.replace("test_own", "test_namesake");
    let repository = Repository::committed(&[
        ("cart/test_cart.py", own),
        ("tax/test_tax.py", importer),
        ("fee/test_fee.py", &namesake),
    ]);
    repository.write("cart/test_cart.py", own.replace("assert a == b", "print(a, b)"));

    let evidence = repository.run(&["--since", "main", "--format", "json"]).json();

    let judged: Vec<_> = crate::support::tests(&evidence).map(|it| &it["name"]).collect();
    assert_eq!(judged, ["test_own", "test_importer"]);
    assert_eq!(crate::support::verdict(&evidence, "test_importer"), "hollow");
}

#[test]
fn only_the_files_that_a_change_affects_are_judged() {
    let repository =
        Repository::committed(&[("test_a.py", CHECKED), ("test_b.py", FAKE), ("cart.py", "")]);
    repository.write("test_a.py", CHECKED.replace("1, 2", "2, 1"));
    repository.write("cart.py", "def total(prices):\n    return sum(prices)\n");

    let evidence = repository.run(&["--since", "main", "--format", "json"]).json();

    assert_eq!(
        crate::support::tests(&evidence).map(|it| &it["name"]).collect::<Vec<_>>(),
        ["test_total"]
    );
    assert_eq!(evidence["change"]["base"], repository.git(&["rev-parse", "main"]));
    crate::history::assert_fits_schema("evidence", &evidence);
}

#[test]
fn a_syntax_error_that_hides_a_test_is_no_deletion() {
    let both = format!("{CHECKED}\ndef test_tax():\n    assert tax() == 2\n");
    let repository = Repository::committed(&[("test_a.py", &both)]);
    // A scan sees the first by itself. The second shows only beside the base.
    let breaks = [
        ("de test_tax()", "hides the test at line"),
        ("def () test_tax", "hides the test `test_tax`"),
    ];
    for (broken, reason) in breaks {
        repository.write("test_a.py", both.replace("def test_tax()", broken));

        let run = repository.run(&["--since", "main"]);

        assert!(run.status == 2 && run.stdout.contains(reason), "{run:#?}");
        assert!(run.stdout.contains("In the files that were read, this change"), "{run:#?}");
        assert!(!run.stdout.contains("deleted-test"), "{run:#?}");
    }
}

/// 60 files of 10 tests, each of which makes the 40 checks of one helper.
fn callers_of_one_helper(call: &str) -> Vec<(String, String)> {
    let checks = String::from_iter((0..40).map(|at| format!("    assert cart[{at}] == 1\n")));
    let mut files = vec![("helpers.py".to_owned(), format!("def is_sound(cart):\n{checks}"))];
    for part in 0..60 {
        let test = |at| format!("def test_{at}():\n    is_sound({call}({part}, {at}))\n");
        let imports = format!("from cart import {call}, total\nfrom helpers import is_sound\n");
        files.push((
            format!("tests/test_{part:02}.py"),
            imports + &String::from_iter((0..10).map(test)),
        ));
    }
    files
}

#[test]
fn a_check_may_move_between_the_batches_of_a_large_change() {
    let moving = |name: &str| format!("def test_{name}():\n    assert total(0) == 0\n");
    let check = "    assert total(1) == 7\n";
    let [mut base, mut changed] = ["fill", "stock"].map(callers_of_one_helper);
    for (files, holder) in [(&mut base, 1), (&mut changed, 60)] {
        files[1].1 += &moving("first");
        files[60].1 += &moving("last");
        files[holder].1 += check;
    }
    base[2].1 += "    assert total(2) == 9\n";
    changed[2].1 += "    assert total(2) > 0\n";
    let repository = Repository::committed(&Vec::from_iter(
        base.iter().map(|(path, text)| (path.as_str(), text.as_str())),
    ));
    changed.iter().for_each(|(path, text)| repository.write(path, text));

    assert_eq!(repository.judge(&["--since", "main"]), (1, "weakened-check".to_owned()));
}

#[test]
fn a_helper_is_compared_though_only_a_late_file_reaches_it_through_another() {
    let same = "def same(got, wanted):\n    assert got == wanted\n";
    let costs =
        "from tests.base import same\n\ndef costs(cart, price):\n    same(cart.total, price)\n";
    let user = "from cart import fill\nfrom tests.prices import costs\n\n\
        def test_fill():\n    assert fill(0) == []\n    costs(fill(1), 7)\n";
    let others = Vec::from_iter((0..20).map(|at| format!("tests/test_{at}.py")));
    let mut base = Vec::from_iter(others.iter().map(|path| (path.as_str(), CHECKED)));
    base.extend([("tests/base.py", same), ("tests/prices.py", costs), ("tests/test_z.py", user)]);

    assert_change(&base, &[("tests/base.py", &same.replace("==", ">="))], 1, "weakened-check");
}

#[test]
fn a_new_file_of_tests_or_a_new_dependency_has_no_other_file_judged_again() {
    let settings = "[tool.pytest.ini_options]\ntestpaths = [\"tests\"]\n";
    let repository =
        Repository::committed(&[("pyproject.toml", settings), ("tests/test_a.py", CHECKED)]);
    repository.write("tests/test_b.py", CHECKED);
    repository
        .write("pyproject.toml", format!("{settings}\n[project]\ndependencies = [\"six\"]\n"));

    let evidence = repository.run(&["--since", "main", "--format", "json"]).json();

    let judged: Vec<_> =
        evidence["files"].as_array().unwrap().iter().map(|file| &file["path"]).collect();
    assert_eq!(judged, ["tests/test_b.py"]);
}
