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
    says("history", &["0% → 66.67%", "Became fake (1)", "test_total", "New and fake (1)"]);
    says("suppressed", &["Suppressed: it only has to start"]);
    says("linked", &["test_a.py:5", "Line 4", "return total([])"]);
    assert_eq!(seen["part"], json!([0, "This covers only test_a.py."]));
    assert_eq!(seen["backgrounds"], json!(["rgb(245, 246, 248)", "rgb(20, 23, 28)"]));
    assert_eq!(seen["surprises"], json!([]));
}
