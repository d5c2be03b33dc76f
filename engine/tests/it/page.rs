//! The HTML page, in a real browser.

use std::fs;

use serde_json::json;

use crate::history::{CHECKED, FAKE};
use crate::integrations::python;
use crate::support::{Repository, Run, in_project};

const SLID: &str = "def test_total():\n    return total([])\n    assert total([1]) == 1\n\n\n\
                    # goesred: allow(no-assertion) it only has to start\n\
                    def test_boot():\n    boot()\n";

#[test]
fn a_reader_can_sort_filter_link_and_reload() {
    let fleet = Repository::with(&[
        ("good/test_a.py", CHECKED),
        ("good/test_b.py", CHECKED),
        ("good/test_c.py", CHECKED),
        ("good/test_d.py", CHECKED),
        ("sly/test_a.py", CHECKED),
        ("slid/test_a.py", CHECKED),
        ("slid/test_b.py", CHECKED),
        ("bare\u{202e}txt/cart.py", ""),
    ]);
    let save = |name: &str, arguments: &[&str]| {
        fs::write(fleet.outside(name), fleet.run(arguments).stdout).unwrap();
        fleet.outside(name).display().to_string()
    };
    let previous = save("previous", &["batch", "--under", ".", "--format", "jsonl"]);
    fleet.remove("sly/test_a.py");
    fleet.write("sly/a.test.js", "test('<script>', () => {\n  expect(1).toBe(1); // </script><script>throw 1</script>\n});\n");
    fleet.write("slid/test_a.py", SLID);
    let everything = ["batch", "missing", "--under", ".", "--previous", &previous];
    let whole = save("fleet.html", &[&everything[..], &["--format", "html"]].concat());
    // The link to a finding must outlast a new finding before it, and lines above it.
    fleet.write("slid/test_0.py", FAKE);
    fleet.write("slid/test_a.py", format!("\n\n{SLID}"));
    let pages = [
        whole,
        save("shorter.html", &["batch", "slid", "good", "--format", "html"]),
        save("part.html", &["scan", "good/test_a.py", "--format", "html"]),
    ];

    let seen =
        Run::of(python(&fleet).arg(in_project("engine/tests/browser/drive.py")).args(pages)).json();

    let says = |name: &str, words: &[&str]| {
        let text = seen[name].to_string();
        assert!(words.iter().all(|it| text.contains(it)), "{name}: {text}");
    };
    assert_eq!(seen["answer"], "3 of 5 repositories pass");
    assert_eq!(
        seen["opening"],
        json!(["./bare⟨U+202E⟩txt", "missing", "./sly", "./slid", "./good"])
    );
    assert_eq!(seen["by Tests"], json!(["./good", "./slid"]));
    assert_eq!(seen["by Hollow"], json!(["./slid", "./sly"]));
    assert_eq!(seen["by Change"], json!(["./sly", "./slid"]));
    assert_eq!(seen["focus after sorting"], "sort-change");
    assert_eq!(seen["focus after filtering"], "show-worse");
    assert_eq!(seen["after a reload"], json!([["./sly"], "worse", "constant-assertion"]));
    assert_eq!(seen["after going back"], json!(["./sly"]));
    says("markup", &["`<script>`", "</script><script>throw 1"]);
    says("not scanned", &["[0,", "it was not scanned"]);
    says(
        "history",
        &["0% → 66.67%", "Since previous", "Became fake (1)", "test_total", "New and fake (1)"],
    );
    says("suppressed", &["Suppressed: it only has to start"]);
    says("linked", &["test_a.py:5", "Line 4", "return total([])"]);
    assert_eq!(seen["part"], json!([0, "This covers only test_a.py."]));
    assert_eq!(seen["backgrounds"], json!(["rgb(245, 246, 248)", "rgb(20, 23, 28)"]));
    assert_eq!(seen["surprises"], json!([]));
}

/// Three classes, each with a fake `test_init` unless it is among the first `mended`.
fn classes(mended: usize) -> String {
    let class = |(index, name)| {
        let check = if index < mended { "assert total([1]) == 1" } else { "assert True" };
        format!("class Test{name}:\n    def test_init(self):\n        {check}\n\n")
    };
    ["Cart", "Till", "Shelf"].into_iter().enumerate().map(class).collect()
}

#[test]
fn links_hold_and_long_lists_go_on() {
    let fleet =
        Repository::with(&[("all/Zoo/test_a.py", CHECKED), ("all/apple/test_a.py", CHECKED)]);
    let save = |name: &str, arguments: &[&str]| {
        fs::write(fleet.outside(name), fleet.run(arguments).stdout).unwrap();
        fleet.outside(name).display().to_string()
    };
    let shop = |path: &str, text: &str| fleet.write(&format!("all/shop/{path}"), text);
    let lost: String =
        (0..210).map(|n| CHECKED.replacen("total", &format!("lost_{n}"), 1)).collect();
    shop("test_lost.py", &lost);
    shop("test_init.py", &classes(0));
    let batch = |name: &str| save(name, &["batch", "--under", "all", "--format", "jsonl"]);
    let (first, second) = (batch("q1"), batch("q2"));
    let old = save("old.html", &["merge", &second, "--format", "html"]);

    shop("test_init.py", &classes(1));
    shop("test_lost.py", "def test_long():\n    assert (\n        1\n        == 1\n    )\n");
    shop(
        "test_many.py",
        &(0..210).map(|n| FAKE.replace("fake", &format!("{n}"))).collect::<String>(),
    );
    (0..4).for_each(|n| shop(&format!("test_unread_{n}.py"), "\0\0"));
    for (package, text) in [("a_strong", CHECKED), ("b_weak", FAKE), ("c_bare", "")] {
        shop(&format!("{package}/pyproject.toml"), "");
        shop(&format!("{package}/{}.py", if text.is_empty() { "cart" } else { "test_own" }), text);
    }
    (0..205).for_each(|n| fleet.write(&format!("all/more{n}/test_a.py"), CHECKED));
    let new =
        save("new.html", &["merge", "--series", &first, &second, &batch("q3"), "--format", "html"]);

    let script = in_project("engine/tests/browser/follow.py");
    let seen = Run::of(python(&fleet).arg(script).args([old, new])).json();

    let says = |name: &str, words: &[&str]| {
        let text = seen[name].to_string();
        assert!(words.iter().all(|word| text.contains(word)), "{name}: {text}");
    };
    says("old link 0", &["The linked finding is gone"]);
    says("old link 1", &["TestTill"]);
    says("old link 2", &["TestShelf"]);
    says("gone rule", &["Every rule", "no finding of some-rule"]);
    assert_eq!(seen["after a gone repository"], json!(["", ""]));
    says("heading", &["q3, compared with q2"]);
    says("tiles", &["205\\nnew", "0\\nunclear"]);
    says("series", &["q1", "3 of 3 pass", "q2", "q3", "208 of 208 pass"]);
    assert_eq!(seen["by name"], json!(["all/apple", "all/more0", "all/more1", "all/more2"]));
    assert_eq!(seen["focus after more rows"], "all/more199");
    assert_eq!(seen["focus after going back"], "all/shop");
    assert_eq!(seen["search"], json!([["all/shop"], []]));
    assert_eq!(seen["lost"], json!([200, 210, "test_lost_200 · test_lost.py"]));
    says(
        "packages",
        &[
            "c_bare · 1 source file",
            "Not read, and may hold tests (4)",
            "test_unread_3.py · its encoding",
        ],
    );
    says("weakest package", &["b_weak"]);
    says("from the trend", &["test_long", "assert (\\n    1\\n    == 1\\n)"]);
    assert_eq!(seen["focus after more findings"], 200);
    assert_eq!(seen["widths"], json!([320, 320]));
    assert_eq!(seen["surprises"], json!([]));
}
