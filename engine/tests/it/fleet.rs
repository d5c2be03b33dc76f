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
fn the_trend_weighs_checked_tests_against_fake_ones() {
    let trend =
        |before: String, after: String| progress(&before, &[("test_a.py", &after)])["trend"].take();

    assert_eq!(trend(suite(0..9, &["a"]), suite(0..98, &["a", "b"])), "better");
    assert_eq!(trend(suite(0..9, &["a"]), suite(0..4, &["a"])), "worse");
    assert_eq!(trend(suite(0..11, &[]), suite(0..57, &["a", "b"])), "better");
    assert_eq!(trend(suite(0..5, &[]), suite(0..1, &[])), "worse");
    assert_eq!(trend(suite(0..5, &[]), suite(0..6, &["a"])), "worse");
    assert_eq!(trend(suite(0..5, &["a"]), suite(1..6, &["b"])), "same");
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
fn checked_tests_that_are_lost_are_named_unless_they_only_moved() {
    let before = suite(["kept", "moved", "lost", "gutted"], &[]);
    let (after, other) = (suite(["kept", "new", "newer"], &["gutted"]), suite(["moved"], &[]));

    let progress = progress(&before, &[("test_a.py", &after), ("test_b.py", &other)]);

    assert_eq!(progress["lost"], json!([{ "path": "test_a.py", "names": ["test_lost"] }]));
    assert_eq!([&progress["gained_checked"], &progress["lost_checked"]], [2, 1]);
}

#[test]
fn a_package_with_source_and_no_tests_is_listed_with_its_size() {
    let fleet = Repository::with(&[
        ("shop/package.json", "{}"),
        ("shop/eslint.config.js", ""),
        ("shop/cart/pyproject.toml", ""),
        ("shop/cart/test_a.py", CHECKED),
        ("shop/cart/tests/fixtures/sample/setup.cfg", ""),
        ("shop/cart/tests/fixtures/sample/a.py", ""),
        ("shop/billing/go.mod", "module billing\n"),
        ("shop/billing/a.go", "package a\n"),
        ("shop/billing/b/b.go", "package b\n"),
        ("shop/Till/Till.csproj", "<Project/>"),
        ("shop/Till/Till.cs", ""),
        ("shop/Till.Tests/Till.Tests.csproj", "<Project/>"),
        (
            "shop/Till.Tests/ATests.cs",
            "using Xunit;\npublic class ATests { [Fact] public void A() {} }",
        ),
    ]);

    let expected = json!([{ "path": "billing", "source_files": 2, "languages": ["go"] }]);
    assert_eq!(only(&fleet, &["shop"])["untested_packages"], expected);
    let table = fleet.run(&["batch", "shop"]).stdout;
    assert!(table.contains("packages with no tests: billing (2 source files)"), "{table}");
}

#[test]
fn a_series_is_put_in_order_by_its_days() {
    let shop = Repository::with(&[]);
    shop.git(&["init", "--initial-branch=main"]);
    for (count, moment) in
        [(1, "2026-03-20T12:00:00Z"), (2, "2026-04-01T00:00:00Z"), (3, "2026-07-05T01:00:00+02:00")]
    {
        shop.write("test_a.py", suite(0..count, &[]));
        shop.git(&["add", "--all"]);
        let mut commit = std::process::Command::new("git");
        commit.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "-m",
            "Add",
        ]);
        assert_eq!(
            Run::of(commit.env("GIT_COMMITTER_DATE", moment).current_dir(shop.root())).status,
            0
        );
    }
    let first = only(&shop, &[".", "--before", "2026-04-01", "--out", "../q1"]);
    batch(&shop, &[".", "--before", "2026-07-01", "--out", "../q2"]);
    batch(&shop, &[".", "--out", "../q3"]);

    assert_eq!([&first["committed_at"], &first["before"]], ["2026-03-20T12:00:00Z", "2026-04-01"]);
    assert_eq!(shop.run(&["verify", "../q1"]).status, 0);
    assert_refused(&shop.run(&["batch", ".", "--before", "2026-02-30"]), "a day that exists");
    let series = ["merge", "--series", "../q3", "../q1", "../q2/inventory.jsonl"];
    let latest = shop.run(&[&series[..], &["--format", "jsonl"]].concat()).json();
    let history = latest["history"].as_array().unwrap().iter();
    let history: Vec<_> = history.map(|point| json!([point["date"], point["checked"]])).collect();
    assert_eq!(history, [json!(["2026-04-01", 1]), json!(["2026-07-01", 2])]);
    assert_eq!(latest["since_previous"]["was"]["checked"], 2);
    let table = shop.run(&series).stdout;
    assert!(table.ends_with("     1     1        3            0  q3 (2026-07-04)\n"), "{table}");
}

#[test]
fn shards_with_other_options_are_no_one_inventory() {
    let fleet = Repository::committed(&[("a/test_a.py", CHECKED), ("b/test_a.py", CHECKED)]);
    fleet.write("../org.toml", "");
    let shard = |number, options: &[&str]| {
        let arguments = [&["batch", "a", "b", "--format", "jsonl", "--shard", number], options];
        fleet.write(&format!("../{}", &number[..1]), fleet.run(&arguments.concat()).stdout);
    };
    shard("1/2", &[]);
    for options in [["--config", "../org.toml"], ["--rev", "main"], ["--before", "2099-01-01"]] {
        shard("2/2", &options);
        assert_refused(&fleet.run(&["merge", "../1", "../2"]), options[0]);
    }
}

#[test]
fn a_shard_that_dies_leaves_no_lines_of_its_earlier_run() {
    let fleet = Repository::with(&[("a/test_a.py", CHECKED), ("b/test_a.py", CHECKED)]);
    let shard = |number| {
        fleet.run(&["batch", "a", "b", "--out", "../out", "--shard", number, "--format", "jsonl"])
    };
    shard("1/2");
    let evidence = fleet.outside("out").join(shard("2/2").json()["evidence"].as_str().unwrap());
    assert_eq!(fleet.run(&["merge", "../out"]).status, 0);

    // A folder in the place of its evidence ends the shard halfway.
    fs::remove_file(&evidence).unwrap();
    fs::create_dir(&evidence).unwrap();
    assert_eq!(shard("2/2").status, 2);

    assert_refused(&fleet.run(&["merge", "../out"]), "shard 2/2");
}

#[test]
fn a_failure_cannot_be_passed_off_as_a_repository_that_was_not_scanned() {
    let fleet = Repository::with(&[]);
    let unknown = only(&fleet, &["ledger", "--out", "../out"]).to_string();
    assert_eq!(fleet.run(&["verify", "../out"]).status, 0);
    fleet.write("ledger/cart.py", "");
    let evidence = only(&fleet, &["ledger", "--out", "../out"])["evidence"].take();

    fleet.write("../out/inventory.jsonl", unknown);

    assert_eq!(fleet.run(&["verify", "../out"]).status, 1);
    fleet.remove(&format!("../out/{}", evidence.as_str().unwrap()));
    assert_eq!(fleet.run(&["verify", "../out"]).status, 2);
}

#[cfg(unix)]
#[test]
fn no_repository_under_a_folder_is_passed_over() {
    let fleet = Repository::with(&[("all/team/unpacked/a.py", ""), ("all/.cache/a.py", "")]);
    for path in ["all/team/shop", "all/.github", "disk/ledger"] {
        fleet.git(&["init", path]);
    }
    for (link, target) in [
        ("ledger", "../disk/ledger"),
        ("again", "team/shop"),
        ("lost", "../nowhere"),
        ("team/up", ".."),
    ] {
        std::os::unix::fs::symlink(target, fleet.root().join("all").join(link)).unwrap();
    }

    let lines = batch(&fleet, &["--under", "all"])["repositories"].take();

    let names: Vec<_> = lines.as_array().unwrap().iter().map(|line| &line["repo"]).collect();
    assert_eq!(
        names,
        ["all/.github", "all/ledger", "all/lost", "all/team/shop", "all/team/unpacked"]
    );
}

#[test]
fn a_submodule_may_hold_the_tests_that_a_commit_lacks() {
    let shop = Repository::committed(&[("cart.py", "")]);
    let commit = shop.git(&["rev-parse", "HEAD"]);
    shop.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},checks")]);
    shop.git(&["commit", "--message=Add"]);

    let line = only(&shop, &[".", "--rev", "HEAD"]);

    assert_eq!(line["assessment"], "unknown");
    assert!(line["reason"].as_str().unwrap().contains("submodule"), "{line}");
}

#[cfg(unix)]
#[test]
fn a_link_is_judged_in_a_commit_as_on_disk() {
    let shop = Repository::committed(&[("tests/test_a.py", CHECKED), ("lib/cases.py", FAKE)]);
    for (link, target) in [
        ("tests/test_alias.py", "test_a.py"),
        ("tests/test_hidden.py", "../shared/cases.py"),
        ("tests/test_out.py", "../../outside.py"),
        ("tests/test_loop.py", "test_loop.py"),
        ("shared", "lib"),
    ] {
        std::os::unix::fs::symlink(target, shop.root().join(link)).unwrap();
    }
    shop.commit();

    let at_commit = only(&shop, &[".", "--rev", "HEAD"])["unread_reasons"].take();

    assert_eq!(at_commit.as_object().unwrap().len(), 3);
    assert_eq!(at_commit, only(&shop, &["."])["unread_reasons"]);
}

#[test]
fn hiding_fake_tests_is_never_better() {
    let (before, huge) = (suite(0..3, &["a"]), "#".repeat(3 << 20));
    let mended = suite(0..3, &[]);
    let unread = [("test_a.py", mended.as_str()), ("test_b.py", huge.as_str())];
    let excluded = [("test_b.py", CHECKED), ("goesred.toml", "exclude = [\"test_a.py\"]")];

    assert_eq!(progress(&before, &unread[..1])["trend"], "better");
    assert_eq!(progress(&before, &unread)["trend"], "unclear");
    assert_eq!(progress(&before, &excluded[1..])["trend"], "worse");
    let worse_within = [excluded[0], excluded[1], ("test_a.py", &suite(0..0, &["a", "b"]))];
    assert_eq!(progress(&before, &worse_within)["trend"], "worse");
    let better_within = [("test_b.py", &*suite(0..3, &[])), excluded[1], worse_within[2]];
    assert_eq!(progress(&before, &better_within)["trend"], "unclear");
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
