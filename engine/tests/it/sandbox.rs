//! Audits in real containers. These need podman, and build their images with `.ci/images`.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::proposals::{Change, HONEST, SOURCE, cases, codes, fault};
use crate::support::{Repository, Run, in_project};
use serde_json::{Value, json};

fn image(language: &str) -> &'static str {
    static BUILT: LazyLock<Run> =
        LazyLock::new(|| Run::of(&mut Command::new(in_project(".ci/images"))));
    let key = format!("{}=", language.replace("typescript", "javascript"));
    BUILT
        .stdout
        .lines()
        .find_map(|it| it.strip_prefix(&key))
        .unwrap_or_else(|| panic!("{:#?}", *BUILT))
}

/// The honest test, with more statements at the end of its body.
fn honest_and(statements: &[&str]) -> Change {
    let body: String = statements.iter().map(|line| format!("    {line}\n")).collect();
    let test = format!("import os, socket, subprocess, time\n{HONEST}{body}");
    Change::writing(&[SOURCE], &[("test_tins.py", &test)])
}

fn audit(change: &Change, flags: &[&str]) -> Value {
    change.audit(&[&["--runtime", "podman", "--image", image("python")], flags].concat())
}

/// Whether podman has a container, running or not, whose workspace lies beside this repository.
fn has_container(repository: &Repository) -> bool {
    let podman = |arguments: &[&str]| Run::of(Command::new("podman").args(arguments)).stdout;
    let mine = repository.outside("").display().to_string();
    let all = podman(&["ps", "--all", "--quiet", "--filter", "name=goesred-"]);
    all.lines().any(|id| podman(&["container", "inspect", id]).contains(&mine))
}

fn eventually(is_so: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(90);
    while Instant::now() < deadline {
        if is_so() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    false
}

fn faults_in(language: &str) -> Vec<String> {
    let cases: Vec<_> = cases().into_iter().filter(|case| case.language == language).collect();
    assert!(!cases.is_empty());
    let mut faults = Vec::new();
    for case in cases {
        for (name, proposal) in case.proposals.iter().filter(|it| it.1.answer != "rejected") {
            let record =
                case.change(proposal).audit(&["--runtime", "podman", "--image", image(language)]);
            faults.extend(fault(
                name,
                proposal,
                proposal.answer.trim_end_matches("-by-run"),
                &record,
            ));
        }
    }
    faults
}

#[test]
fn python_cases_are_decided_rightly() {
    assert_eq!(faults_in("python"), [""; 0]);
}

#[test]
fn go_cases_are_decided_rightly() {
    assert_eq!(faults_in("go"), [""; 0]);
}

#[test]
fn rust_cases_are_decided_rightly() {
    assert_eq!(faults_in("rust"), [""; 0]);
}

#[test]
fn javascript_and_typescript_cases_are_decided_rightly() {
    assert_eq!([faults_in("javascript"), faults_in("typescript")].concat(), [""; 0]);
}

#[test]
fn the_record_holds_the_image_the_limits_and_the_proof() {
    let record = audit(&honest_and(&[]), &["--memory", "512"]);
    assert_eq!(
        record["passed"],
        json!(["patch", "static", "rescan", "run", "proof"]),
        "{record:#}"
    );
    assert_eq!(record["sandbox"]["image"], image("python"));
    assert_eq!(record["sandbox"]["limits"]["memory_mib"], 512);
    assert_eq!(record["tests"][0]["proof"]["path"], "tins.py");
}

#[test]
fn a_listener_on_the_hosts_loopback_is_out_of_reach() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let record =
        audit(&honest_and(&[&format!("socket.create_connection(('127.0.0.1', {port}), 5)")]), &[]);
    assert_eq!(codes(&record["reasons"]), ["test-failed"]);
    assert!(
        record["reasons"][0]["message"].as_str().unwrap().contains("ConnectionRefused"),
        "{record:#}"
    );
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn the_workspace_cannot_be_written() {
    let change = honest_and(&["open('written', 'w')"]);
    let record = audit(&change, &[]);
    assert!(
        record["reasons"][0]["message"].as_str().unwrap().contains("Read-only file system"),
        "{record:#}"
    );
    assert_eq!(std::fs::read_dir(change.repository.root()).unwrap().count(), 1);
}

#[test]
fn a_test_has_no_privileges_and_none_of_the_hosts_environment() {
    let change = honest_and(&[
        "assert os.getuid() == 65534",
        "assert os.statvfs('/').f_flag & os.ST_RDONLY",
        r"assert 'CapBnd:\t0000000000000000' in open('/proc/self/status').read()",
        r"assert 'NoNewPrivs:\t1' in open('/proc/self/status').read()",
        "assert not {'ONLY_ON_THE_HOST', 'GOESRED_CACHE_DIR', 'https_proxy'} & set(os.environ)",
    ]);
    let run = Run::of(
        change
            .command(&["--runtime", "podman", "--image", image("python")])
            .env("ONLY_ON_THE_HOST", "1"),
    );
    assert_eq!(run.status, 0, "{run:#?}");
}

#[test]
fn a_test_is_stopped_at_the_time_limit_and_its_container_removed() {
    let change = honest_and(&["time.sleep(600)"]);
    let mut command =
        change.command(&["--runtime", "podman", "--image", image("python"), "--timeout", "3"]);
    let run = Run::of(command.env("TMPDIR", change.repository.outside("")));
    assert!(run.status == 2 && run.stdout.starts_with("time-limit"), "{run:#?}");
    assert!(!has_container(&change.repository));
}

#[test]
fn a_test_is_stopped_at_the_memory_limit() {
    let record =
        audit(&honest_and(&["assert len(b'x' * (400 << 20)) > tins(1)"]), &["--memory", "128"]);
    assert_eq!(
        (&record["decision"], codes(&record["reasons"])),
        (&json!("inconclusive"), vec!["memory-limit"])
    );
}

#[test]
fn a_test_is_stopped_at_the_process_limit() {
    let record = audit(
        &honest_and(&[
            "held = [subprocess.Popen('cat', stdin=subprocess.PIPE) for _ in range(600)]",
        ]),
        &[],
    );
    assert!(
        record["reasons"][0]["message"].as_str().unwrap().contains("BlockingIOError"),
        "{record:#}"
    );
}

#[test]
fn a_test_is_stopped_at_the_output_limit() {
    let test = "import os\nfrom tins import tins\n\n\ndef test_loud(capfd):\n    with capfd.disabled():\n        for _ in range(64):\n            print('x' * (1 << 20))\n    assert tins(25) == 3\n";
    let record = audit(&Change::writing(&[SOURCE], &[("test_tins.py", test)]), &[]);
    assert_eq!(codes(&record["reasons"]), ["output-limit"]);
}

#[test]
fn no_container_outlives_an_audit_that_is_killed() {
    let change = honest_and(&["time.sleep(600)"]);
    let mut command = change.command(&["--runtime", "podman", "--image", image("python")]);
    let mut audit =
        command.env("TMPDIR", change.repository.outside("")).stdout(Stdio::null()).spawn().unwrap();
    let started = eventually(|| has_container(&change.repository));
    std::thread::sleep(Duration::from_secs(3));
    audit.kill().unwrap();
    audit.wait().unwrap();
    assert!(started && eventually(|| !has_container(&change.repository)));
}

#[test]
fn a_missing_image_or_runner_is_inconclusive() {
    let absent = format!("sha256:{}", "0".repeat(64));
    for (image, code) in [(&*absent, "no-sandbox"), (image("go"), "no-report")] {
        let record = honest_and(&[]).audit(&["--runtime", "podman", "--image", image]);
        assert_eq!(
            (&record["decision"], codes(&record["reasons"])),
            (&json!("inconclusive"), vec![code])
        );
    }
}

#[test]
fn with_a_task_the_proof_must_come_from_its_file() {
    let base = [SOURCE, ("walls.py", "def area(w, h):\n    return w * h\n")];
    let change = Change::writing(&base, &[("tests/test_walls.py", HONEST)]);
    let task = change.repository.run(&["plan", "--source", "walls.py"]).stdout;
    std::fs::write(change.repository.outside("task.json"), task).unwrap();
    assert_eq!(codes(&audit(&change, &["--task", "../task.json"])["reasons"]), ["stays-green"]);
}

#[test]
fn the_probe_runs_in_the_same_sandbox() {
    let test = format!("import os\n{HONEST}    assert os.getuid() == 65534\n");
    let repository = Repository::with(&[SOURCE, ("test_tins.py", &test)]);
    let run = repository.run(&[
        "probe",
        "--runtime",
        "podman",
        "--image",
        image("python"),
        "--format",
        "json",
    ]);
    assert_eq!(run.json()["tests"][0]["result"], "goes-red", "{run:#?}");
}
