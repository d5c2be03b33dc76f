//! The task that `plan` describes.

use crate::proposals::{Change, codes};
use crate::support::{Repository, in_project};
use serde_json::{Value, json};

const PYTHON: &str = "def area(w, h):\n    return w * h\n\n\ndef _hidden():\n    return 1\n\n\nclass Wall:\n    def tins(self):\n        return 2\n";

fn task(files: &[(&str, &str)], arguments: &[&str]) -> Value {
    let task = Repository::with(files).run(&[&["plan"], arguments].concat()).json();
    let schema = std::fs::read_to_string(in_project("engine/schema/task.json")).unwrap();
    assert!(jsonschema::is_valid(&serde_json::from_str(&schema).unwrap(), &task), "{task:#}");
    task
}

#[test]
fn a_failing_tree_gets_a_task_for_the_file_with_most_to_test() {
    let files = [
        ("pyproject.toml", ""),
        ("a.py", "def one():\n    return 1\n"),
        ("paint/walls.py", PYTHON),
    ];
    let task = task(&files, &[]);
    assert_eq!(task["inventory_digest"], Repository::with(&files).evidence()["inventory_digest"]);
    assert_eq!(task["finding"], "PRC-A-CORE-010");
    assert_eq!(task["source"], "paint/walls.py");
    assert_eq!(
        task["functions"],
        json!([{ "name": "area", "line": 1 }, { "name": "Wall.tins", "line": 10 }])
    );
    assert_eq!(task["command"], json!(["python3", "-m", "pytest", "tests/test_walls.py"]));
}

#[test]
fn the_path_is_one_that_the_runner_collects() {
    let source = ("src/walls.ts", "export function area(w: number) { return w; }\n");
    let manifest =
        ("package.json", r#"{ "devDependencies": { "vitest": "3", "@playwright/test": "1" } }"#);
    let in_browser =
        ("e2e/home.spec.ts", "import { test } from '@playwright/test';\ntest('a', () => {});");
    let path = |settings: &str| {
        let settings = format!("export default {{ test: {{ {settings} }} }};");
        let files = [source, manifest, in_browser, ("vitest.config.ts", &settings)];
        task(&files, &["--source", source.0])["test_path"].take()
    };

    assert_eq!(path("exclude: ['e2e/**']"), "test/walls.test.ts");
    assert_eq!(path("include: ['src/**/*.spec.ts']"), "src/walls.spec.ts");
    let python = [("pytest.ini", "[pytest]\npython_files = *_test.py\n"), ("walls.py", PYTHON)];
    assert_eq!(task(&python, &[])["test_path"], "tests/walls_test.py");
}

#[test]
fn each_language_gets_its_own_conventions() {
    let go = "package walls\n\nfunc Area(w, h int) int { return w * h }\n";
    let vitest = r#"{ "devDependencies": { "vitest": "3" } }"#;
    for (manifest, source, path, framework) in [
        (("go.mod", "module paint\n"), ("walls/walls.go", go), "walls/walls_test.go", "testing"),
        (
            ("package.json", "{}"),
            ("walls.js", "exports.area = (w, h) => w * h;\n"),
            "test/walls.test.js",
            "node:test",
        ),
        (
            ("web/package.json", vitest),
            ("web/src/walls.ts", "export function area(w: number) { return w; }\n"),
            "web/test/walls.test.ts",
            "vitest",
        ),
        (
            ("paint/Cargo.toml", "[package]\nname = \"paint\"\n"),
            ("paint/src/lib.rs", "fn hidden() -> u8 { 2 }\npub fn area() -> u8 { 1 }\n"),
            "paint/tests/lib.rs",
            "cargo",
        ),
    ] {
        let task = task(&[manifest, source], &[]);
        assert_eq!((&task["test_path"], &task["framework"]), (&json!(path), &json!(framework)));
        assert_eq!(task["functions"][0]["name"].as_str().unwrap().to_lowercase(), "area");
    }
}

#[test]
fn a_named_file_gets_a_free_path_among_the_existing_tests() {
    let files = [
        ("pyproject.toml", ""),
        ("walls.py", PYTHON),
        ("test/test_walls.py", "def test_a():\n    pass\n"),
    ];
    for arguments in [&["--source", "walls.py"][..], &["walls.py"]] {
        let task = task(&files, arguments);
        assert_eq!(
            (&task["test_path"], &task["finding"]),
            (&json!("test/test_walls_2.py"), &Value::Null)
        );
    }
}

#[test]
fn what_cannot_be_planned_is_refused_with_advice() {
    let repository = Repository::with(&[
        ("walls.py", PYTHON),
        ("walls.rb", "def area = 1\n"),
        ("sizes.py", "TIN = 12\n"),
        ("walls.rs", "pub fn area() -> u8 { 1 }\n"),
        ("test_walls.py", "def test_a():\n    pass\n"),
    ]);
    for (arguments, advice) in [
        (&["plan"][..], "name a file to test with --source"),
        (&["plan", "--source", "sizes.py"], "has no function"),
        (&["plan", "--source", "walls.rs"], "not part of a library crate"),
        (&["plan", "--source", "walls.rb"], "is not Go, Python"),
        (&["plan", "--source", "test_walls.py"], "is a test file"),
        (&["plan", "--source", "doors.py"], "is no file of the repository"),
    ] {
        let run = repository.run(arguments);
        assert!(run.status == 2 && run.stderr.contains(advice), "{run:#?}");
    }
}

#[test]
fn a_mirror_gets_the_task_of_its_checkout() {
    let repository = Repository::committed(&[("walls.py", PYTHON)]);
    repository.git(&["clone", "--mirror", ".", "../mirror.git"]);

    let task = repository.run(&["plan", "../mirror.git", "--source", "walls.py"]).json();

    assert_eq!(task, repository.run(&["plan"]).json());
}

/// Whether a static audit says that `test` cannot reach the first of `files`.
fn is_cut_off(files: &[(&str, &str)], test: &str) -> bool {
    let task = task(files, &["--source", files[0].0]);
    let change = Change::writing(files, &[(task["test_path"].as_str().unwrap(), test)]);
    change.repository.write("../task.json", task.to_string());
    let record = change.audit(&["--static-only", "--task", "../task.json"]);
    match codes(&record["reasons"])[..] {
        [] => false,
        ["source-not-reached"] => true,
        _ => panic!("{record:#}"),
    }
}

#[test]
fn a_python_test_must_import_something_that_leads_to_the_source() {
    let files = [
        ("paint/walls.py", PYTHON),
        ("paint/rooms.py", "from .walls import area\n\n\ndef size(n):\n    return area(n, n)\n"),
        ("paint/doors.py", "def size(n):\n    return n * n\n"),
    ];
    let test = |import: &str| {
        format!("{import}\n\n\ndef test_walls():\n    walls = m.size(2)\n    assert walls == 4\n")
    };

    assert!(is_cut_off(&files, &test("from paint import doors as m")));
    assert!(!is_cut_off(&files, &test("from paint import rooms as m")));
    assert!(!is_cut_off(&files, &test("import paint.walls as m")));
}

#[test]
fn a_javascript_test_may_reach_the_source_through_its_package() {
    let files = [
        ("lib/walls.js", "exports.size = (n) => n * n;\n"),
        ("lib/doors.js", "exports.size = (n) => n + n;\n"),
        ("package.json", r#"{ "name": "paint", "main": "lib/walls.js" }"#),
    ];
    let test = |module: &str| {
        format!(
            "const test = require('node:test');\nconst assert = require('node:assert');\n\
             const {{ size }} = require('{module}');\n\
             test('walls', () => assert.strictEqual(size(2), 4));\n"
        )
    };

    assert!(is_cut_off(&files, &test("../lib/doors")));
    assert!(["..", "paint", "../lib/walls.js"].iter().all(|it| !is_cut_off(&files, &test(it))));
}

#[test]
fn a_go_test_must_name_something_that_leads_to_the_source() {
    let files = [
        ("walls.go", "package paint\n\nfunc Area(n int) int { return n * n }\n"),
        ("rooms.go", "package paint\n\nfunc Room(n int) int { return Area(n) }\n"),
        ("doors.go", "package paint\n\nfunc Door(n int) int { return n + n }\n"),
        ("go.mod", "module paint\n"),
    ];
    let test = |name: &str| {
        format!(
            "package paint\n\nimport \"testing\"\n\nfunc TestIt(t *testing.T) {{\n\
             \tif {name}(2) != 4 {{\n\t\tt.Fatal()\n\t}}\n}}\n"
        )
    };

    assert_eq!(
        ["Door", "Room", "Area"].map(|it| is_cut_off(&files, &test(it))),
        [true, false, false]
    );
}
