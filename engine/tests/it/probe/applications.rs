//! What applications need of the probe: its operators, whose check a failure is, and honest doubt.

use serde_json::json;

use super::{EXACT, FARE, allow_outside, entries, outcome, probe, results};
use crate::history::assert_fits_schema;
use crate::support::{Repository, Run};

#[test]
fn calls_assignments_logic_and_defaults_have_mutants_and_logging_has_none() {
    let code = "import logging\nLEDGER = []\n\nclass Loan:\n    note = None\n    def __init__(self, member):\n        \
                self.name = member.get('name') or member['nick']\n        LEDGER.append(self)\n        logging.info('lent %d', 1)\n";
    let tests = "from loans import LEDGER, Loan\n\ndef test_name():\n    assert Loan({'nick': 'a'}).name == 'a'\n\n\
                 def test_ledger():\n    assert Loan({'name': 'a'}) in LEDGER\n\ndef test_note():\n    assert Loan.note is None\n";
    let (_, report) =
        probe(&Repository::with(&[("loans.py", code), ("test_loans.py", tests)]), &["--all"]);

    assert_eq!(
        results(&report),
        ["test_name: goes-red", "test_ledger: goes-red", "test_note: goes-red"]
    );
    for (line, operator) in
        [(5, "change-default"), (7, "drop-assignment"), (7, "swap-logic"), (8, "drop-call")]
    {
        assert_eq!(outcome(&report, line, operator), "killed", "{operator}");
    }
    assert!(entries(&report, "mutants").all(|mutant| mutant["line"] != 9));
}

#[test]
fn a_check_in_the_set_up_earns_nothing_with_or_without_pytest() {
    let code = format!("{FARE}\ndef is_open():\n    return True\n");
    let tests = "import unittest, meter\n\nclass Fares(unittest.TestCase):\n    def setUp(self):\n        \
                 self.assertTrue(meter.is_open())\n    def test_exact(self):\n        self.assertEqual(meter.fare(4), 11)\n    \
                 def test_twice(self):\n        first = meter.fare(0)\n        self.assertEqual(first, meter.fare(0))\n";
    let repository = Repository::with(&[("meter.py", &code), ("test_meter.py", tests)]);
    let venv = ["-m", "venv", "--without-pip", "../bare"];
    Run::of(std::process::Command::new("python3").args(venv).current_dir(repository.root()));

    let without_pytest = Run::of(
        repository
            .command(&["probe", "--format=json"])
            .env("VIRTUAL_ENV", repository.outside("bare")),
    );
    for report in [probe(&repository, &[]).1, without_pytest.json()] {
        assert_eq!(results(&report), ["test_exact: goes-red", "test_twice: stays-green"]);
        let fake = &report["tests"][1];
        assert_eq!(fake["reached"][0]["name"], "fare");
        assert_eq!(
            report["mutants"][fake["mutant"].as_u64().unwrap() as usize]["operator"],
            "empty-body"
        );
        assert_fits_schema("probe", &report);
    }
}

#[test]
fn a_servers_panic_is_no_check_of_its_answer() {
    let code = "package kiosk\n\nimport \"net/http\"\n\nfunc stock() *int {\n\treturn new(int)\n}\n\n\
                func Serve(w http.ResponseWriter, r *http.Request) {\n\t_ = *stock()\n}\n";
    let tests = "package kiosk\n\nimport (\n\t\"net/http\"\n\t\"net/http/httptest\"\n\t\"testing\"\n)\n\n\
                 func TestServes(t *testing.T) {\n\tserver := httptest.NewServer(http.HandlerFunc(Serve))\n\tdefer server.Close()\n\t\
                 if _, err := http.Get(server.URL); err != nil {\n\t\tt.Fatal(err)\n\t}\n}\n";
    let files =
        [("go.mod", "module kiosk\n\ngo 1.19\n"), ("kiosk.go", code), ("kiosk_test.go", tests)];
    assert_eq!(results(&probe(&Repository::with(&files), &[]).1), ["TestServes: crash-only"]);
}

#[test]
fn a_test_of_a_shipped_file_is_undecided_and_a_comment_excuses_a_test_or_a_line() {
    let tests = format!(
        "{EXACT}\ndef test_rates():\n    assert open('rates.txt').read() == '3'\n\n\
         # goesred: allow(stays-green) it shows that two calls agree\ndef test_twice():\n    first = fare(0)\n    assert first == fare(0)\n"
    );
    let code = FARE.replace("return 0", "return 0  # goesred: allow(survived) nobody rides no way");
    let repository =
        Repository::with(&[("meter.py", &code), ("rates.txt", "3"), ("test_meter.py", &tests)]);

    let (status, report) = probe(&repository, &["--all"]);

    assert_eq!((status, &*results(&report)[1]), (0, "test_rates: undecided (nothing-reached)"));
    assert_eq!(report["tests"][2]["suppressed"], "it shows that two calls agree");
    assert_eq!(outcome(&report, 3, "drop-return"), "absent");
    assert!(!repository.run(&[]).stdout.contains("suppression"));
}

#[test]
fn a_fake_meets_only_the_constants_that_it_can_read() {
    let table: String = (0..100).map(|number| format!("'zone-{number}', ")).collect();
    let code =
        format!("ZONES = [{table}]\nBASE = 3\nLEAST = BASE * 2\n\ndef fare(km):\n    return km\n");
    let tests = "import meter\n\ndef test_twice():\n    first = meter.fare(1)\n    assert first == meter.fare(1)\n\n\
                 def test_least():\n    assert meter.LEAST == 6\n";
    let (_, report) =
        probe(&Repository::with(&[("meter.py", &code), ("test_meter.py", tests)]), &[]);

    assert_eq!(results(&report), ["test_twice: stays-green", "test_least: goes-red"]);
    assert_eq!(report["tests"][0]["mutants_tried"], 3);
}

#[test]
fn a_test_meets_the_mutants_of_a_decorator_that_its_file_names() {
    let table: String = (0..100).map(|number| format!("'zone-{number}', ")).collect();
    let code = format!(
        "ZONES = [{table}]\n\ndef priced(rate):\n    def decorate(ride):\n        ride.rate = rate\n        return ride\n    return decorate\n"
    );
    let tests = "import meter\n\n@meter.priced(3)\ndef ride():\n    pass\n\ndef test_rate():\n    assert ride.rate == 3\n";
    let (_, report) =
        probe(&Repository::with(&[("meter.py", &code), ("test_meter.py", tests)]), &[]);
    assert_eq!(results(&report), ["test_rate: goes-red"]);
}

#[test]
fn a_changed_line_with_no_mutant_and_a_new_test_that_did_not_run_are_no_pass() {
    let code = format!("{FARE}\ndef refuse():\n    raise ValueError('no')\n");
    let repository = Repository::committed(&[("meter.py", &code), ("test_meter.py", EXACT)]);
    repository.write("meter.py", code.replace("'no'", "'never'"));
    let (status, report) = probe(&repository, &["--since=HEAD", "--all", "--min-kill-rate=100%"]);
    assert_eq!(
        (status, &report["unmutated_lines"]),
        (2, &json!([{ "path": "meter.py", "line": 7 }]))
    );

    repository.write("test_new.py", format!("{EXACT}\ndef test_red():\n    assert fare(1) == 0\n"));
    let run = repository.run(&["probe", "--since=HEAD", "--format=concise"]);
    assert!(
        run.status == 2 && run.stdout.contains("test_new.py:6:1: warning[not-run]"),
        "{run:#?}"
    );
}

#[test]
fn a_function_that_can_be_emptied_is_listed_and_a_far_test_still_kills() {
    let tip = "def tip(km):\n    return km\n";
    let far = "import shop\n\ndef test_bill():\n    assert shop.bill() == 11\n";
    let near = "import meter\n\ndef test_runs():\n    meter.fare(4), meter.tip(1)\n";
    let shop = "import meter\n\ndef bill():\n    return meter.fare(4)\n";
    let repository =
        Repository::committed(&[("shop.py", shop), ("test_shop.py", far), ("test_meter.py", near)]);
    repository.write("meter.py", format!("{FARE}\n{tip}"));

    let (_, report) = probe(&repository, &["--since=HEAD", "--all"]);

    assert_eq!(outcome(&report, 4, "drop-return"), "killed");
    assert_eq!(
        report["unnoticed_functions"],
        json!([{ "path": "meter.py", "line": 6, "name": "tip" }])
    );
}

#[test]
fn the_test_script_gives_its_variables_and_its_loading_flags() {
    let package = r#"{ "scripts": { "test": "npm run unit", "unit": "ZONE=north node --env-file=fares.env --test" } }"#;
    let test = "require('node:test')('names', () => {\n  const { ZONE, FARE } = process.env;\n  \
                require('assert').equal(require('./meter').label(ZONE, FARE), 'north 3');\n});\n";
    let code = "exports.label = (zone, fare) => `${zone} ${fare}`;\n";
    let files = [
        ("package.json", package),
        ("fares.env", "FARE=3\n"),
        ("meter.js", code),
        ("meter.test.js", test),
    ];
    assert_eq!(results(&probe(&Repository::with(&files), &[]).1), ["names: goes-red"]);
}

#[test]
fn tests_that_a_macro_of_another_module_makes_are_probed() {
    let repository = Repository::with(&[
        ("Cargo.toml", "[package]\nname = \"meter\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        (
            "src/lib.rs",
            "pub fn fare(km: i8) -> i8 { km + 2 }\n#[test]\nfn exact() { assert_eq!(fare(4), 6); }\n",
        ),
        ("tests/all/main.rs", "#[macro_use]\nmod support;\nmod rides;\n"),
        (
            "tests/all/support.rs",
            "macro_rules! case {\n    ($name:ident, $body:expr) => { #[test] fn $name() { $body } };\n}\n",
        ),
        ("tests/all/rides.rs", "case!(short, assert_eq!(meter::fare(1), 3));\n"),
    ]);
    assert_eq!(results(&probe(&repository, &[]).1), ["exact: goes-red", "short: goes-red"]);
}

#[test]
fn a_new_test_that_such_a_macro_makes_is_probed_and_no_other_target_is_built() {
    let manifest = "[package]\nname = \"meter\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\
                    autotests = false\n[[test]]\nname = \"all\"\n";
    let repository = Repository::committed(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", "pub fn fare(km: i8) -> i8 { km + 2 }\n#[test]\nfn unbuilt() { lost(); }\n"),
        ("tests/all.rs", "#[macro_use]\nmod support;\nmod rides;\n"),
        (
            "tests/support.rs",
            "macro_rules! case {\n    ($name:ident, $body:expr) => { #[test] fn $name() { $body } };\n}\n",
        ),
        ("tests/rides.rs", ""),
    ]);
    repository.write("tests/rides.rs", "case!(short, assert_eq!(meter::fare(1), 3));\n");
    assert_eq!(results(&probe(&repository, &["--since=HEAD"]).1), ["short: goes-red"]);
}

#[test]
fn a_check_in_a_go_helper_that_sets_up_earns_nothing() {
    let code = "package lockers\n\nfunc SignIn() bool {\n\treturn true\n}\n";
    let tests = r#"package lockers

import "testing"

func member(t *testing.T) string {
	t.Helper()
	if !SignIn() {
		t.Fatal("refused")
	}
	return "ann"
}

func guest(t *testing.T) string {
	if !SignIn() {
		t.Fatal("refused")
	}
	return "bob"
}

func wantSignIn(t *testing.T) {
	t.Helper()
	if !SignIn() {
		t.Error("refused")
	}
}

func TestMember(t *testing.T) {
	name := member(t)
	t.Log(name)
}

func TestGuest(t *testing.T) {
	name := guest(t)
	t.Log(name)
}

func TestSignIn(t *testing.T) {
	wantSignIn(t)
}
"#;
    let module = "module lockers\n\ngo 1.19\n";
    let files = [("go.mod", module), ("lockers.go", code), ("lockers_test.go", tests)];
    assert_eq!(
        results(&probe(&Repository::with(&files), &[]).1),
        ["TestMember: crash-only", "TestGuest: crash-only", "TestSignIn: goes-red"]
    );
}

#[test]
fn a_check_in_a_rust_helper_that_sets_up_earns_nothing() {
    let code = r#"pub fn sign_in() -> bool {
    true
}
#[cfg(test)]
mod tests {
    fn member() -> u8 {
        assert!(super::sign_in());
        7
    }
    #[test]
    fn copies() {
        let number = member();
        assert_eq!(number * 2, 14);
    }
    #[test]
    fn signs_in() {
        member();
    }
}
"#;
    let manifest = "[package]\nname = \"lockers\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let repository = Repository::with(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    assert_eq!(
        results(&probe(&repository, &[]).1),
        ["copies: undecided (no-wrong-value)", "signs_in: goes-red"]
    );
}

#[test]
fn a_rust_test_of_an_enum_goes_red_on_another_variant_or_is_not_blamed() {
    let code = r#"pub const BEDS: u8 = 2;
#[derive(Debug, PartialEq)]
pub enum Room {
    Single,
    Double,
    Suite(u8),
}
pub fn room(name: &str) -> Room {
    match name {
        "s" => Room::Single,
        _ => Room::Double,
    }
}
pub fn suite(beds: u8) -> Room {
    Room::Suite(beds)
}
pub fn rate() -> u8 {
    80
}
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn single() {
        assert_eq!(room("s"), Room::Single);
    }
    #[test]
    fn double() {
        assert_eq!(room("d"), Room::Double);
    }
    #[test]
    fn with_beds() {
        rate();
        assert_eq!(suite(3), Room::Suite(3));
    }
    #[test]
    fn twice() {
        let first = room("s");
        assert_eq!(first, room("s"));
    }
}
"#;
    let manifest = "[package]\nname = \"inn\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let repository = Repository::with(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    let expected = [
        "single: goes-red",
        "double: goes-red",
        "with_beds: undecided (no-wrong-value)",
        "twice: stays-green",
    ];
    assert_eq!(results(&probe(&repository, &[]).1), expected);
}

#[test]
fn a_go_test_that_expects_the_zero_of_a_named_type_is_not_blamed() {
    let code = "package inn\n\ntype Room int\n\nconst (\n\tSingle Room = iota\n\tDouble\n)\n\n\
        func Named(name string) Room {\n\tswitch name {\n\tcase \"s\":\n\t\treturn Single\n\t}\n\treturn Double\n}\n";
    let tests = "package inn\n\nimport \"testing\"\n\n\
        func TestSingle(t *testing.T) {\n\tif Named(\"s\") != Single {\n\t\tt.Fail()\n\t}\n}\n";
    let files = [("go.mod", "module inn\n\ngo 1.19\n"), ("inn.go", code), ("inn_test.go", tests)];
    let (status, report) = probe(&Repository::with(&files), &[]);
    assert_eq!(results(&report), ["TestSingle: undecided (no-wrong-value)"]);
    assert_eq!(status, 0);
}

#[test]
fn a_test_with_no_check_meets_many_emptied_functions_in_one_run() {
    let steps: String = (0..40).map(|step| format!("def step{step}():\n    abs(1)\n")).collect();
    let calls: String = (0..40).map(|step| format!("    step{step}()\n")).collect();
    let repository = Repository::with(&[("meter.py", &format!("{steps}def ride():\n{calls}"))]);
    let log = repository.outside("log");
    let test = format!(
        "import meter\n\ndef test_rides():\n    print(file=open({log:?}, 'a'))\n    meter.ride()\n"
    );
    repository.write("test_meter.py", test);

    let (_, report) = probe(&repository, &[&allow_outside(&repository)]);

    assert_eq!(results(&report), ["test_rides: stays-green"]);
    assert_eq!(report["tests"][0]["mutants_tried"], 41);
    assert!(std::fs::read(log).unwrap().len() < 8);
}

#[test]
fn a_test_is_blamed_only_if_a_mutant_could_have_broken_what_it_looks_at() {
    let code = r#"import datetime

HELP = "usage: kiosk sell"

def sell(ledger):
    ledger.append("paper")

def receipt(price):
    line = {"price": price}
    return line

def number() -> int:
    return len(HELP)

def opening():
    return datetime.date.fromisoformat("2020-01-02")
"#;
    let tests = r#"import kiosk

def test_no_sweets():
    ledger = []
    kiosk.sell(ledger)
    assert "sweets" not in ledger

def test_help():
    assert "sell" in kiosk.HELP

def test_receipt():
    assert kiosk.receipt(3)["price"] == 3

def test_number():
    assert kiosk.number() != 0

def test_opening():
    assert kiosk.opening().year == 2020

def test_twice():
    first = kiosk.receipt(3)
    assert first == kiosk.receipt(3)
"#;
    let repository = Repository::with(&[("kiosk.py", code), ("test_kiosk.py", tests)]);
    let report = probe(&repository, &[]).1;
    let expected = [
        "test_no_sweets: undecided (expects-nothing)",
        "test_help: goes-red",
        "test_receipt: goes-red",
        "test_number: goes-red",
        "test_opening: undecided (no-wrong-value)",
        "test_twice: stays-green",
    ];
    assert_eq!(results(&report), expected);
    assert_eq!(report["tests"][0]["detail"], "assert \"sweets\" not in ledger");

    let honest = &tests[..tests.find("def test_twice").unwrap()];
    let repository = Repository::with(&[("kiosk.py", code), ("test_kiosk.py", honest)]);
    assert_eq!(probe(&repository, &[]).0, 0);
}
