//! goesred with the real programs that it is meant to work with. `.ci/setup.d` installs them.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::history::{CHECKED, FAKE};
use crate::support::{Repository, Run, in_project};
use serde_json::Value;

pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; see .ci/setup.d"))
}

/// Python with the tools installed, in the repository, with goesred on its PATH.
pub fn python(repository: &Repository) -> Command {
    let binaries = Path::new(env!("CARGO_BIN_EXE_goesred")).parent().unwrap().to_owned();
    let path = variable("PATH");
    let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut command = Command::new(variable("INTEGRATIONS_PYTHON"));
    command.current_dir(repository.root()).env("PATH", path);
    command.env("GOESRED_CACHE_DIR", repository.outside("cache"));
    command
}

#[test]
fn actionlint_accepts_the_documented_workflows() {
    const ACTION: &str = ".github/actions/goesred";
    let read = |path: &str| fs::read_to_string(in_project(path)).unwrap();
    let repository = Repository::committed(&[(
        &format!("{ACTION}/action.yml"),
        &read(&format!("{ACTION}/action.yml")),
    )]);
    for page in ["gate", "fleet", "results"] {
        let text = read(&format!("docs/{page}.md"));
        let mut blocks = text.split("```").filter_map(|block| block.strip_prefix("yaml\n"));
        let workflow = blocks.find(|block| block.contains("runs-on:")).unwrap();
        repository.write(&format!(".github/workflows/{page}.yml"), workflow);
        // Used as a local action, its own file and its inputs are checked too.
        let local =
            workflow.replace(&format!("OWNER/goesred/{ACTION}@main"), &format!("./{ACTION}"));
        repository.write(&format!(".github/workflows/{page}-local.yml"), local);
    }

    let run = Run::of(Command::new("actionlint").current_dir(repository.root()));

    assert_eq!(run.status, 0, "{run:#?}");
}

#[test]
fn the_last_step_of_the_action_fails_a_pull_request_that_guts_a_test() {
    let repository = Repository::committed(&[("test_cart.py", CHECKED)]);
    let base = repository.git(&["rev-parse", "HEAD"]);
    repository.write("test_cart.py", FAKE);
    repository.git(&["commit", "--quiet", "--all", "--message", "Make it pass"]);
    let installed = repository.outside("runner/goesred/bin");
    fs::create_dir_all(&installed).unwrap();
    fs::copy(env!("CARGO_BIN_EXE_goesred"), installed.join("goesred")).unwrap();
    let run_step = "import subprocess, sys, yaml\n\
                    script = yaml.safe_load(open(sys.argv[1]))['runs']['steps'][-1]['run']\n\
                    sys.exit(subprocess.call(['bash', '-eo', 'pipefail', '-c', script]))";

    let mut step = python(&repository);
    step.args(["-c", run_step]).arg(in_project(".github/actions/goesred/action.yml"));
    step.env("RUNNER_TEMP", repository.outside("runner"));
    step.env("GITHUB_STEP_SUMMARY", repository.outside("summary.md"));
    let run = Run::of(step.envs([("SINCE", base.trim()), ("FOLDER", "."), ("FAIL_ON", "warning")]));

    assert!(run.status == 1 && run.stdout.contains("::error file=test_cart.py"), "{run:#?}");
    assert!(fs::read_to_string(repository.outside("summary.md")).unwrap().contains("test_cart.py"));
}

#[test]
fn sarif_is_valid_against_the_official_schema() {
    // The schema's pattern for a language has a stray bracket, which a strict validator refuses.
    let text = fs::read_to_string(variable("SARIF_SCHEMA")).unwrap().replace("{2}]?$", "{2}$");
    let schema: Value = serde_json::from_str(&text).unwrap();
    let unreachable = "def test_late():\n    return run()\n    assert run() == 1\n";
    let repository = Repository::with(&[
        ("a b/test_é.py", FAKE),
        ("test_late.py", unreachable),
        ("test_huge.py", &"#".repeat(3 << 20)),
    ]);

    let log = repository.run(&["--format", "sarif"]).json();

    assert_eq!(log["runs"][0]["results"].as_array().unwrap().len(), 2);
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    assert_eq!(validator.validate(&log).map_err(|it| it.to_string()), Ok(()));
}

#[test]
fn the_dask_example_gives_the_unsharded_result_though_workers_die() {
    let fleet = Repository::with(&[
        ("a/test_a.py", CHECKED),
        ("b/test_b.py", FAKE),
        ("c/cart.py", ""),
        ("org.toml", ""),
        ("list", "a\nb\nc\nmissing\n"),
    ]);

    // The first shard to start kills its worker, and the second one dies itself.
    let dying = format!(
        "#!/bin/sh\nmkdir worker 2>/dev/null && kill -9 $PPID $$\nmkdir shard 2>/dev/null && kill -9 $$\nexec '{}' \"$@\"\n",
        env!("CARGO_BIN_EXE_goesred")
    );
    fleet.write("bin/goesred", dying);
    assert_eq!(
        Run::of(Command::new("chmod").arg("+x").arg(fleet.root().join("bin/goesred"))).status,
        0
    );
    let options = ["--config", "org.toml", "--min-checked", "10"];

    let run = Run::of(
        python(&fleet)
            .env("PATH", format!("{}:{}", fleet.root().join("bin").display(), variable("PATH")))
            .arg(in_project("docs/examples/dask_batch.py"))
            .args(["list", "--shards", "3"])
            .args(options),
    );

    assert!(run.stdout.lines().count() == 4 && fleet.root().join("shard").exists(), "{run:#?}");
    let whole =
        fleet.run(&[&["batch", "--list", "list", "--format", "jsonl"], &options[..]].concat());
    assert_eq!(run.stdout, whole.stdout);
}
