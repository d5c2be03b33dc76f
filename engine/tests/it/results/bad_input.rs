//! Reports that are broken, foreign or oddly saved.

use super::{project, rans, report};
use crate::support::{Repository, Run};

const GO: &str = r#"{"Action":"run","Package":"kiln","Test":"TestHeats"}
{"Action":"pass","Package":"kiln","Test":"TestHeats"}
{"Action":"pass","Package":"kiln"}"#;
const CTRF: &str = r#"{"results":{"tool":{"name":"pytest"},"tests":[{"name":"tests/test_a.py::test_heats[a::b]","status":"passed"}]}}"#;
const TRX: &str =
    r#"<TestRun><Results><UnitTestResult testName="a" outcome="Passed"/></Results></TestRun>"#;

fn scan(repository: &Repository, reports: &str) -> Run {
    repository.run(&["scan", "--format", "json", "--results", reports])
}

fn assert_refused(run: &Run, words: &[&str]) {
    let says_why = words.iter().all(|word| run.stderr.contains(word));
    assert!(run.status == 2 && run.stdout.is_empty() && says_why, "{words:?}: {run:#?}");
}

#[test]
fn a_report_that_is_cut_anywhere_is_refused_by_name_even_in_a_folder() {
    let repository = project(&["test_a"]);
    let junit = report(&["test_a test_heats failure"]);
    repository.write("reports/sound.xml", &junit);
    let mut random = fastrand::Rng::with_seed(25);
    for (name, text) in
        [("a.xml", junit.trim_end()), ("a.json", GO), ("a.json", CTRF), ("a.trx", TRX)]
    {
        let path = format!("reports/{name}");
        let line_ends = text.match_indices('\n').map(|(at, _)| at + 1);
        for length in
            line_ends.chain([1, text.len() - 1]).chain((0..6).map(|_| random.usize(1..text.len())))
        {
            repository.write(&path, &text[..length]);
            assert_refused(&scan(&repository, "reports"), &[name, "cut short"]);
        }
        repository.write(&path, "");
        assert_refused(&scan(&repository, "reports"), &[name, "empty"]);
        repository.remove(&path);
    }
}

#[test]
fn other_files_are_passed_over_in_a_folder_and_refused_by_themselves() {
    let repository = project(&["test_a"]);
    let others = [
        ("coverage.xml", "<coverage><packages/></coverage>"),
        ("index.html", "<!doctype html><html><p>1 < 2"),
        ("scan.json", r#"{"tool": {}, "results": [1]}"#),
        ("output.txt", "2 passed"),
        ("empty.log", ""),
    ];
    for (name, text) in others {
        repository.write(&format!("reports/{name}"), text);
        assert_refused(&scan(&repository, &format!("reports/{name}")), &[name]);
    }
    assert_refused(&scan(&repository, "reports"), &["holds no report"]);
    assert_refused(&scan(&repository, "nowhere.xml"), &["nowhere.xml"]);
    repository.write("reports/ctrf.json", CTRF);
    assert_eq!(rans(&scan(&repository, "reports").json()), ["passed", "absent"]);
}

#[test]
fn reports_of_another_project_make_no_test_absent() {
    let repository = project(&["test_a"]);
    repository.write("other.xml", report(&["test_wheel test_spins"]));
    assert_refused(&scan(&repository, "other.xml"), &["other.xml", "test_spins"]);
    repository.write("none.xml", report(&[]));
    assert_refused(&scan(&repository, "none.xml"), &["none.xml", "no case"]);
}

#[test]
fn a_report_past_a_limit_is_refused() {
    let repository = project(&["test_a"]);
    repository.write("reports/huge.xml", report(&[]));
    let file =
        std::fs::File::options().write(true).open(repository.root().join("reports/huge.xml"));
    file.unwrap().set_len(257 << 20).unwrap();
    assert_refused(&scan(&repository, "reports"), &["huge.xml", "256 MiB"]);
    repository.write("deep.xml", "<testsuite>".repeat(101));
    assert_refused(&scan(&repository, "deep.xml"), &["deep.xml", "deeper"]);
}

#[test]
fn entities_are_not_expanded() {
    let repository = project(&["test_a"]);
    let doctype = "?>\n<!DOCTYPE testsuites [<!ENTITY name \"test_cools\">]>";
    repository.write(
        "a.xml",
        report(&["test_a test_&#104;eats", "test_a &name;"]).replace("?>", doctype),
    );
    let evidence = scan(&repository, "a.xml").json();
    assert_eq!(rans(&evidence), ["passed", "absent"]);
    assert_eq!(evidence["results"]["unmatched"][0]["name"], "&name;");
}

#[test]
fn a_report_reads_the_same_however_it_is_saved() {
    let repository = project(&["test_a"]);
    for text in [report(&["test_a test_heats"]), CTRF.to_owned()] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [marked.into_bytes(), wide] {
            repository.write("reports/a", bytes);
            assert_eq!(rans(&scan(&repository, "reports").json()), ["passed", "absent"]);
        }
    }
}
