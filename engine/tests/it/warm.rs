//! The cache on a real file system, and files that are hard to read or to link.

use std::fs;
use std::time::Duration;

use crate::history::{CHECKED, FAKE};
use crate::support::{Repository, verdict};

const HELPER: &str = "def same(a, b):\n    assert a == b\n";
const GUTTED: &str = "def same(a, b):\n    return a == b\n";
const CALLER: &str = "from helpers import same\ndef test_it():\n    same(total(), 1)\n";

/// Writes a file, and leaves it with the size and the time that it had.
fn edit_in_secret(repository: &Repository, path: &str, text: &str) {
    let file = fs::File::options().write(true).open(repository.root().join(path)).unwrap();
    let before = file.metadata().unwrap();
    repository.write(path, text);
    file.set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(file.metadata().unwrap().len(), before.len());
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen_at_once_and_later() {
    let repository =
        Repository::with(&[("tests/helpers.py", HELPER), ("tests/test_it.py", CALLER)]);
    // Only after the pause are the files old enough to be known by their times.
    for pause in [Duration::ZERO, Duration::from_millis(2100)] {
        std::thread::sleep(pause);
        assert_eq!(verdict(&repository.evidence(), "test_it"), "checked");
        edit_in_secret(&repository, "tests/helpers.py", GUTTED);
        std::thread::sleep(pause);
        assert_eq!(verdict(&repository.evidence(), "test_it"), "hollow");
        edit_in_secret(&repository, "tests/helpers.py", HELPER);
    }
}

#[test]
fn a_change_of_settings_or_a_damaged_session_changes_nothing_in_a_warm_scan() {
    let repository = Repository::with(&[("checks/cart.py", FAKE), ("test_it.py", CALLER)]);
    let is_as_cold = || {
        let cold = repository.run(&["--format", "json", "--no-cache"]).stdout;
        assert_eq!(repository.run(&["--format", "json"]).stdout, cold);
    };
    for settings in
        ["", "test-paths = ['checks/']", "assertions = ['same']", "exclude = ['test_*']"]
    {
        repository.write("goesred.toml", settings);
        is_as_cold();
    }
    for session in fs::read_dir(repository.outside("cache/sessions")).unwrap() {
        let path = session.unwrap().path();
        let bytes = fs::read(&path).unwrap();
        fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    }
    is_as_cold();
}

/// Scans `files` beside a fake test. Gives the reason why `path` is unread.
fn reason_for(path: &str, files: &[(&str, &[u8])]) -> String {
    let repository = Repository::with(&[("tests/test_fake.py", FAKE)]);
    files.iter().for_each(|(path, bytes)| repository.write(path, bytes));
    let [cold, warm] = [repository.evidence(), repository.evidence()];
    assert_eq!((verdict(&cold, "test_fake"), &cold), ("hollow", &warm));
    let mut unread = cold["unread"].as_array().unwrap().iter();
    let entry = unread.find(|it| it["path"] == path && it["may_hold_tests"] == true);
    entry.unwrap_or_else(|| panic!("{path} in {}", cold["unread"]))["reason"].to_string()
}

#[test]
fn a_file_that_cannot_be_read_as_it_was_saved_is_reported_with_the_cause() {
    let utf_16: Vec<u8> = CHECKED.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shift_jis = [b"TITLE = \"\"\"\x95\\\"\"\"\n", CHECKED.as_bytes()].concat();
    for (bytes, cause) in [
        (&utf_16[..], "UTF-8"),
        (&shift_jis, "UTF-8"),
        (b"def test_caf\xe9():\n    assert True\n", "UTF-8"),
        (CHECKED.replace('\n', "\r").as_bytes(), "CR alone"),
    ] {
        let reason = reason_for("test_new.py", &[("test_new.py", bytes)]);
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn tests_in_a_file_past_a_limit_are_not_passed_in_silence() {
    let class = "class Contract:\n    def test_a(self):\n        assert True\n";
    let deep = format!("TABLE = {}1\n{class}", "1 + ".repeat(2100));
    let heir = b"from base import Contract\nclass TestCart(Contract):\n    pass\n";
    let files = [("tests/base.py", deep.as_bytes()), ("tests/test_heir.py", heir)];
    assert!(reason_for("tests/base.py", &files).contains("2000 levels"));

    let large = class.to_owned() + &"# padding\n".repeat(220_000);
    assert!(reason_for("shop/tests.py", &[("shop/tests.py", large.as_bytes())]).contains("2 MiB"));
}

#[test]
fn a_limit_of_the_linker_costs_one_file() {
    let link = |n| (format!("tests/h{n}.py"), format!("from h{} import *\n", n + 1));
    let chain: Vec<_> = (0..600).map(link).collect();
    let mut files = Vec::from_iter(chain.iter().map(|(path, text)| (&**path, text.as_bytes())));
    files.push(("tests/test_it.py", b"from h0 import same\ndef test_it():\n    same(total())\n"));
    assert!(reason_for("tests/test_it.py", &files).contains("500 others"));

    let inner =
        String::from_iter((0..4).map(|n| format!("    class Test{n}(TestCart):\n        pass\n")));
    let nested = format!("class TestCart:\n    def test_a(self):\n        assert f()\n{inner}");
    assert!(
        reason_for("test_it.py", &[("test_it.py", nested.as_bytes())]).contains("nested classes")
    );
}

#[test]
fn a_long_chain_of_bases_is_out_of_sight_whichever_way_it_is_written() {
    let mut classes =
        Vec::from_iter((0..300).map(|n| format!("class C{n}(C{}.Inner):\n    pass\n", n + 1)));
    classes
        .push("class TestCart(C0):\n    def test_it(self):\n        self.same(total())\n".into());
    for _ in 0..2 {
        let evidence = Repository::with(&[("test_it.py", &classes.concat())]).evidence();
        assert_eq!(verdict(&evidence, "test_it"), "checked");
        classes.reverse();
    }
}

#[test]
fn a_lineage_does_not_depend_on_which_class_of_a_cycle_comes_first() {
    let base = "class Base { void same(int a) { org.junit.Assert.assertEquals(1, a); } }";
    let outer = "class Outer extends Outer.Inner { static class Inner extends Base {} }";
    let test = |name: &str, base: &str| {
        format!(
            "class {name}Test extends {base} {{ @Test void test{name}() {{ same(total()); }} }}\n"
        )
    };
    let (of_outer, of_inner) = (test("Outer", "Outer"), test("Inner", "Outer.Inner"));
    for classes in [[&*of_outer, &of_inner], [&of_inner, &of_outer]] {
        let text =
            format!("import org.junit.jupiter.api.Test;\n{}{outer}\n{base}", classes.concat());
        let evidence = Repository::with(&[("src/test/java/OuterTest.java", &text)]).evidence();
        assert_eq!(["testOuter", "testInner"].map(|it| verdict(&evidence, it)), ["checked"; 2]);
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_alone_is_named_like_a_test_is_reported() {
    let repository = Repository::with(&[("common/cases.py", FAKE), ("common/test_a.py", CHECKED)]);
    for (link, target) in [("test_new.py", "common/cases.py"), ("test_b.py", "common/test_a.py")] {
        std::os::unix::fs::symlink(target, repository.root().join(link)).unwrap();
    }
    let unread = repository.evidence()["unread"].clone();
    assert_eq!((unread[0]["path"].as_str(), unread.get(1)), (Some("test_new.py"), None));
}
