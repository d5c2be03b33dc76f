//! `batch` and `merge`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::history::{CHECKED, FAKE, assert_fits_schema, assert_refused};
use crate::support::{Repository, Run};
use serde_json::{Value, json};

fn fleet() -> Repository {
    Repository::with(&[
        ("good/test_a.py", CHECKED),
        ("only looks/test_a.py", FAKE),
        ("bare/cart.py", ""),
        ("prose/README.md", ""),
    ])
}

fn lines(fleet: &Repository, arguments: &[&str]) -> Run {
    fleet.run(&[&["batch", "--format", "jsonl"], arguments].concat())
}

fn records(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn column(run: &Run, field: &str) -> Value {
    records(run).iter().map(|record| record[field].clone()).collect()
}

#[test]
fn each_repository_has_a_line_and_the_evidence_of_its_own_scan() {
    let fleet = fleet();
    fleet.write("bare/goesred.toml", "assertions = [\"own\"]");
    let run = lines(&fleet, &["--under", ".", "--out", "../out"]);

    assert_eq!(column(&run, "assessment"), json!(["fail", "pass", "pass", "not_applicable"]));
    assert_eq!(
        column(&run, "strict_assessment"),
        json!(["fail", "pass", "fail", "not_applicable"])
    );
    assert_eq!((run.status, &records(&run)[2]["rules"]), (1, &json!({ "constant-assertion": 1 })));
    for record in records(&run) {
        assert_fits_schema("repository", &record);
        let kept = fleet.outside("out").join(record["evidence"].as_str().unwrap());
        let alone = fleet.run(&["scan", record["repo"].as_str().unwrap(), "--format", "json"]);
        assert_eq!(fs::read_to_string(kept).unwrap(), alone.stdout);
    }
    assert_eq!(fs::read_to_string(fleet.outside("out/inventory.jsonl")).unwrap(), run.stdout);
}

#[test]
fn an_untidy_list_just_works_and_a_failure_stops_nothing() {
    let fleet = fleet();
    fleet.write("prose/goesred.toml", "exlude = []");
    fleet.write("list", "\u{feff}# ours\r\n\r\nmissing\r\n only looks \r\n--version\r\nprose\r\ngood\r\n./good/\r\n");

    let run = lines(&fleet, &["--list", "list"]);

    assert_eq!(
        column(&run, "assessment"),
        json!(["unknown", "pass", "unknown", "unknown", "pass"])
    );
    assert!(records(&run)[3]["reason"].as_str().unwrap().contains("goesred.toml"));
    assert_eq!(run.status, 2);
    let list = fs::File::open(fleet.root().join("list")).unwrap();
    assert_eq!(
        Run::of(fleet.command(&["batch", "-", "--format", "jsonl"]).stdin(list)).stdout,
        run.stdout
    );
    assert_refused(&fleet.run(&["batch"]), "no repository");
}

#[test]
fn a_folder_a_mirror_and_a_url_agree_and_the_clone_is_removed() {
    let origin = Repository::committed(&[
        ("tests/test_a.py", FAKE),
        (".gitattributes", "tests export-ignore\n"),
    ]);
    origin.git(&["clone", "--mirror", ".", "../mirror.git"]);
    let (url, scratch) = (format!("file://{}", origin.root().display()), origin.outside("scratch"));
    fs::create_dir(&scratch).unwrap();

    let arguments =
        ["batch", "--format", "jsonl", ".", "../mirror.git", &url, &format!("{url}-missing")];
    let records = records(&Run::of(origin.command(&arguments).env("TMPDIR", &scratch)));

    for record in &records[..3] {
        assert_eq!(record["commit"], origin.git(&["rev-parse", "HEAD"]));
        assert_eq!(
            (&record["tests"], &record["inventory_digest"]),
            (&json!(1), &records[0]["inventory_digest"])
        );
    }
    assert!(records[3]["reason"].as_str().unwrap().starts_with("cannot clone it"));
    assert_eq!(fs::read_dir(scratch).unwrap().count(), 0);
}

#[test]
fn a_killed_batch_resumes_without_redoing_finished_work() {
    let fleet = Repository::with(&[]);
    // Together their lines overfill a pipe, so the batch cannot finish before it is killed.
    (0..300).for_each(|number| fleet.write(&format!("{number:03}/test_a.py"), FAKE));
    let arguments = ["batch", "--format", "jsonl", "--under", ".", "--out", "../out"];
    let mut batch = fleet.command(&arguments).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(batch.stdout.take().unwrap()).lines();
    output.nth(4).unwrap().unwrap();
    batch.kill().unwrap();
    batch.wait().unwrap();
    let kept = fs::read_dir(fleet.outside("out")).unwrap().map(|it| it.unwrap().path());
    let mut kept: Vec<_> = kept.filter(|path| path.is_file()).collect();
    kept.sort();
    assert!((5..300).contains(&kept.len()));
    assert!(
        kept.iter()
            .all(|path| serde_json::from_slice::<goesred::Evidence>(&fs::read(path).unwrap())
                .is_ok())
    );
    let times = || {
        kept[..5]
            .iter()
            .map(|path| fs::metadata(path).unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    let before = times();

    let resumed = fleet.run(&arguments);

    assert_eq!(times(), before);
    assert_eq!(resumed.stdout, lines(&fleet, &["--under", ".", "--out", "../fresh"]).stdout);
}

#[test]
fn kept_evidence_is_not_reused_once_a_repository_has_changed() {
    let origin = Repository::committed(&[("cart.py", "")]);
    let arguments = [".", &format!("file://{}", origin.root().display()), "--out", "../out"];
    assert_eq!(column(&lines(&origin, &arguments), "assessment"), json!(["fail", "fail"]));

    origin.write("test_a.py", CHECKED);
    origin.commit();

    assert_eq!(column(&lines(&origin, &arguments), "assessment"), json!(["pass", "pass"]));
}

#[test]
fn merged_shards_are_the_unsharded_result_or_name_the_missing_one() {
    let fleet = fleet();
    let whole = lines(&fleet, &["--under", "."]);
    for count in [1, 3, 6] {
        let names: Vec<String> =
            (1..=count).rev().map(|number| format!("../{number}-of-{count}")).collect();
        for (name, number) in names.iter().zip((1..=count).rev()) {
            fleet.write(
                name,
                lines(&fleet, &["--under", ".", "--shard", &format!("{number}/{count}")]).stdout,
            );
        }
        let merged = Run::of(fleet.command(&["merge", "--format", "jsonl"]).args(&names));
        assert_eq!((merged.status, &merged.stdout), (whole.status, &whole.stdout));
    }
    assert_refused(&fleet.run(&["merge", "../1-of-3", "../3-of-3"]), "shard 2/3");
    assert_refused(&fleet.run(&["merge", "../1-of-3", "../2-of-6"]), "another run");
    assert_refused(&lines(&fleet, &["good", "--shard", "0/2"]), "K/N");
}

#[test]
fn the_table_is_worst_first_and_shows_what_moved() {
    let fleet = fleet();
    let previous = fleet.run(&["batch", "--under", ".", "--format", "json"]);
    assert_fits_schema("batch", &previous.json());
    fleet.write("../previous.json", previous.stdout);
    fleet.remove("good/test_a.py");
    fleet.write("good/cart.py", "");
    fleet.write("bare/test_a.py", CHECKED);

    let table = fleet
        .run(&["batch", "./bare", "./good", "./only looks", "--previous", "../previous.json"])
        .stdout;

    let names: Vec<&str> =
        table.lines().filter_map(|line| Some(line.split_once("./")?.1)).collect();
    assert_eq!(names, ["good (worse)", "only looks", "bare (better)", "prose"]);
    assert!(table.contains("1 better, 1 worse, 0 new, 1 gone"), "{table}");
}

#[test]
fn no_cell_of_the_csv_can_become_a_formula() {
    let fleet = Repository::with(&[("=1+1/cart.py", ""), ("a;@b/cart.py", "")]);

    let csv = fleet.run(&["batch", "=1+1", "a;@b", "--format", "csv"]).stdout;

    let first_cells: Vec<&str> = csv.lines().map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(first_cells, ["repo", "\"'=1+1\"", "\"a;'@b\""]);
}
