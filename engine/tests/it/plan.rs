//! The task that `plan` describes.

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
        ("sizes.py", "TIN = 12\n"),
        ("walls.rs", "pub fn area() -> u8 { 1 }\n"),
        ("test_walls.py", "def test_a():\n    pass\n"),
    ]);
    for (arguments, advice) in [
        (&["plan"][..], "name a file to test with --source"),
        (&["plan", "--source", "sizes.py"], "has no function"),
        (&["plan", "--source", "walls.rs"], "is not Go, Python"),
        (&["plan", "--source", "test_walls.py"], "is a test file"),
        (&["plan", "--source", "doors.py"], "is no file of the repository"),
    ] {
        let run = repository.run(arguments);
        assert!(run.status == 2 && run.stderr.contains(advice), "{run:#?}");
    }
}
