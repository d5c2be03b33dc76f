//! What a manager and an auditor read from a fleet: marks, shares, trends, and `verify` of it all.

use std::fs;

use serde_json::{Value, json};

use crate::history::{CHECKED, FAKE, assert_fits_schema, assert_refused};
use crate::support::{Repository, Run};

const PREVIOUS: &str = "../previous.json";

/// A file with a checked test for each of the first names, and a fake one for each of the others.
fn suite<T: ToString>(checked: impl IntoIterator<Item = T>, fake: &[&str]) -> String {
    let checked = checked.into_iter().map(|it| CHECKED.replacen("total", &it.to_string(), 1));
    checked.chain(fake.iter().map(|name| FAKE.replace("fake", name))).collect()
}

fn batch(fleet: &Repository, arguments: &[&str]) -> Value {
    let inventory = fleet.run(&[&["batch", "--format", "json"], arguments].concat()).json();
    assert_fits_schema("batch", &inventory);
    inventory
}

fn only(fleet: &Repository, arguments: &[&str]) -> Value {
    batch(fleet, arguments)["repositories"][0].take()
}

/// How `shop` compares after these files are written.
fn progress(before: &str, after: &[(&str, &str)]) -> Value {
    let fleet = Repository::with(&[("shop/test_a.py", before)]);
    fleet.write(PREVIOUS, batch(&fleet, &["shop"]).to_string());
    after.iter().for_each(|(path, text)| fleet.write(&format!("shop/{path}"), text));
    only(&fleet, &["shop", "--previous", PREVIOUS])["since_previous"].take()
}

fn names(tests: &Value) -> Vec<&str> {
    tests.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn the_trend_goes_by_share() {
    let trend =
        |before: String, after: String| progress(&before, &[("test_a.py", &after)])["trend"].take();

    assert_eq!(trend(suite(0..9, &["a"]), suite(0..98, &["a", "b"])), "better");
    assert_eq!(trend(suite(0..9, &["a"]), suite(0..4, &["a"])), "worse");
    assert_eq!(trend(suite(0..1, &[]), suite(0..5, &[])), "same");
    assert_eq!(trend(suite(0..200, &["a"]), suite(0..201, &["a"])), "same");
    assert_eq!(trend(suite(0..1200, &[]), suite(0..1200, &["a"])), "worse");
}

#[test]
fn the_tests_that_moved_are_listed() {
    let before = suite(["kept", "gutted"], &["mended", "deleted", "moved"]);
    let after = suite(["kept", "mended"], &["gutted", "added"]);

    let progress =
        progress(&before, &[("test_a.py", &after), ("test_b.py", &suite(0..0, &["moved"]))]);

    let lists =
        ["became_fake", "added_fake", "mended", "removed_fake"].map(|it| names(&progress[it]));
    assert_eq!(lists, [["test_gutted"], ["test_added"], ["test_mended"], ["test_deleted"]]);
}

#[test]
fn hiding_fake_tests_is_never_better() {
    let (before, huge) = (suite(0..3, &["a"]), "#".repeat(3 << 20));
    let unread = [("test_a.py", CHECKED), ("test_b.py", huge.as_str())];
    let excluded = [("test_b.py", CHECKED), ("goesred.toml", "exclude = [\"test_a.py\"]")];

    assert_eq!(progress(&before, &unread[..1])["trend"], "better");
    assert_eq!(progress(&before, &unread)["trend"], "unclear");
    assert_eq!(progress(&before, &excluded[1..])["trend"], "worse");
    let worse_within = [excluded[0], excluded[1], ("test_a.py", &suite(0..0, &["a", "b"]))];
    assert_eq!(progress(&before, &worse_within)["trend"], "unclear");
}

#[test]
fn what_only_another_release_or_configuration_changed_is_unclear() {
    let fleet = Repository::with(&[("shop/test_a.py", &suite(0..3, &["a"]))]);
    let trend = |field: &str, value: Value| {
        let mut previous = only(&fleet, &["shop"]);
        previous["verdicts"]["checked"] = 4.into();
        previous[field] = value;
        fleet.write(PREVIOUS, previous.to_string());
        only(&fleet, &["shop", "--previous", PREVIOUS])["since_previous"]["trend"].take()
    };

    assert_eq!(trend("reason", Value::Null), "worse");
    assert_eq!(trend("tool", Value::Null), "unclear");
    assert_eq!(trend("configuration_digest", "sha256:0".into()), "unclear");
}

#[test]
fn a_part_of_a_tree_says_so() {
    let fleet = Repository::with(&[("pyproject.toml", ""), ("unit/test_a.py", CHECKED)]);

    assert_eq!(only(&fleet, &["unit"])["part"], "the folder unit");
    assert_eq!(only(&fleet, &["."])["part"], Value::Null);
}

#[test]
fn a_repository_is_matched_by_what_it_is() {
    let origin = Repository::committed(&[("test_a.py", CHECKED)]);
    origin.git(&["clone", "--mirror", ".", "../q3/shop.git"]);
    origin.write(PREVIOUS, batch(&origin, &["../q3/shop.git"]).to_string());
    let trend = |name: &str| {
        only(&origin, &[name, "--previous", PREVIOUS])["since_previous"]["trend"].take()
    };

    assert_eq!(trend(origin.outside("q3/./shop.git/").to_str().unwrap()), "same");
    fs::rename(origin.outside("q3/shop.git"), origin.outside("store.git")).unwrap();
    assert_eq!(trend("../store.git"), "same");
    let stranger = Repository::committed(&[("test_b.py", CHECKED)]);
    stranger.git(&["clone", "--mirror", ".", origin.outside("q3/shop.git").to_str().unwrap()]);
    assert_eq!(trend("../q3/shop.git"), "new");
}

#[test]
fn only_looking_tested_is_a_share_of_the_repository_and_of_each_package() {
    let fleet = Repository::with(&[
        ("shop/test_a.py", &suite(0..5, &[])),
        ("shop/billing/pyproject.toml", ""),
        ("shop/billing/tests/test_b.py", &suite(0..1, &["a", "b"])),
    ]);
    let marks = |record: Value| {
        let packages = record["packages"].as_array().unwrap().iter();
        let marked = packages.filter(|it| it["only_looks_tested"] == true).map(|it| &it["path"]);
        json!([record["only_looks_tested"], marked.collect::<Vec<_>>()])
    };

    assert_eq!(marks(only(&fleet, &["shop"])), json!([false, ["billing"]]));
    assert_eq!(marks(only(&fleet, &["shop", "--min-checked", "76"])), json!([true, ["billing"]]));
    assert_eq!(marks(only(&fleet, &["shop", "--min-checked", "33"])), json!([false, []]));
}

#[test]
fn own_settings_that_change_a_result_are_marked_and_can_be_overruled() {
    let fleet = Repository::with(&[
        ("sly/goesred.toml", "assertions = [\"show\"]"),
        ("sly/test_a.py", "def test_a():\n    show(total([]))\n"),
        ("idle/goesred.toml", "assertions = [\"show\"]"),
        ("idle/test_a.py", CHECKED),
        ("hushed/test_a.py", &format!("# goesred: allow(constant-assertion) later\n{FAKE}")),
        ("../org.toml", ""),
    ]);
    // The second run finds the evidence of the first, which it must not reuse.
    let out = ["--out", "../out"];
    let sly = only(&fleet, &["sly", out[0], out[1]]);
    let held = only(&fleet, &["sly", out[0], out[1], "--config", "../org.toml"]);

    assert_eq!(sly["changed_by_own"], json!(["configuration"]));
    assert_eq!(sly["strict_assessment"], "pass");
    assert_eq!(sly["without_own_configuration"]["strict_assessment"], "fail");
    assert_eq!(
        (&held["strict_assessment"], &held["changed_by_own"]),
        (&json!("fail"), &Value::Null)
    );
    assert_eq!(only(&fleet, &["idle"])["changed_by_own"], Value::Null);
    assert_eq!(only(&fleet, &["hushed"])["changed_by_own"], json!(["comments"]));
}

/// A repository whose mirror, URL and checkout were inventoried at `main`, and have moved on.
fn inventoried() -> Repository {
    let origin = Repository::committed(&[("test_a.py", FAKE)]);
    origin.git(&["clone", "--mirror", ".", "../mirrors/shop.git"]);
    let url = format!("file://{}", origin.root().display());
    batch(&origin, &["../mirrors/shop.git", &url, ".", "--rev", "main", "--out", "../out"]);
    origin.write("test_a.py", CHECKED);
    origin.commit();
    origin.git(&["push", "../mirrors/shop.git", "change"]);
    origin
}

#[test]
fn a_fleet_is_verified_at_its_commits_wherever_the_mirrors_are() {
    let origin = inventoried();

    let result = origin.run(&["verify", "../out", "--format", "json"]).json();

    assert_eq!(result["holds"], true, "{result:#}");
    assert_eq!(result["repositories"].as_array().unwrap().len(), 3);
    assert_fits_schema("verify", &result);
    fs::rename(origin.outside("mirrors"), origin.outside("moved")).unwrap();
    let lost = origin.run(&["verify", "../out"]);
    assert!(lost.status == 2 && lost.stdout.contains("shop.git: no answer"), "{lost:#?}");
    assert_eq!(origin.run(&["verify", "../out", "../moved"]).status, 0);
    assert_refused(&origin.run(&["verify", "../moved"]), "no inventory");
}

#[test]
fn an_edited_inventory_does_not_hold() {
    let origin = inventoried();
    let lines = fs::read_to_string(origin.outside("out/inventory.jsonl")).unwrap();
    let verify = |edited: &str| -> Run {
        origin.write("../out/inventory.jsonl", edited);
        origin.run(&["verify", "../out"])
    };

    for (edited, fault) in [
        (
            lines.replace(r#"strict_assessment":"fail"#, r#"strict_assessment":"pass"#),
            "strict_assessment",
        ),
        (lines.replace(r#"looks_tested":true"#, r#"looks_tested":false"#), "only_looks_tested"),
        (lines.split_once('\n').unwrap().1.to_owned(), "was removed"),
    ] {
        let run = verify(&edited);
        assert!(run.status == 1 && run.stdout.contains(fault), "{run:#?}");
    }
}

#[test]
fn kept_evidence_is_not_reused_once_a_marker_hides_the_tests() {
    let fleet = Repository::with(&[("shop/cart.py", ""), ("shop/tests/test_a.py", CHECKED)]);
    assert_eq!(only(&fleet, &["shop", "--out", "../out"])["tests"], 1);

    fleet.write("shop/tests/pyvenv.cfg", "");

    assert_eq!(fleet.run(&["verify", "../out"]).status, 1);
    assert_eq!(only(&fleet, &["shop", "--out", "../out"])["tests"], 0);
}

#[test]
fn a_second_batch_on_one_folder_is_refused() {
    let fleet = Repository::with(&[("shop/test_a.py", CHECKED), ("../out/.goesred/lock", "")]);
    let held = fs::File::open(fleet.outside("out/.goesred/lock")).unwrap();
    held.lock().unwrap();

    assert_refused(&fleet.run(&["batch", "shop", "--out", "../out"]), "another batch");
}

#[test]
fn a_repository_that_is_merged_twice_counts_once_or_is_refused() {
    let fleet = Repository::with(&[("shop/test_a.py", CHECKED)]);
    let save = |name: &str, repo: &str| fleet.write(name, batch(&fleet, &[repo]).to_string());
    save("../a", "shop");
    save("../b", "./shop");
    fleet.write("shop/test_a.py", FAKE);
    save("../c", "shop");

    let merged = fleet.run(&["merge", "../a", "../a", "../b", "--format", "jsonl"]);

    assert_eq!(merged.stdout.lines().count(), 1);
    assert_refused(&fleet.run(&["merge", "../a", "../c"]), "two different results for `shop`");
}
