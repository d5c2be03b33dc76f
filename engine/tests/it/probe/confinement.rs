//! A probe harms nothing beyond its copy, and ordinary suites do not notice.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{EXACT, FARE, allow_outside, outcome, probe, results};
use crate::history::assert_refused;
use crate::support::{Repository, Run};

/// A project in which only a mutant of line 3 does `harm`.
fn guarded(repository: &Repository, harm: &str) {
    let imports = "import os, pathlib, socket, time";
    repository.write(
        "shop.py",
        format!("{imports}\ndef act(is_sure):\n    if is_sure:\n        {harm}\n"),
    );
    repository.write(
        "test_shop.py",
        "import shop\n\ndef test_asks():\n    assert shop.act(False) is None\n",
    );
}

fn probe_all(command: &mut Command) -> serde_json::Value {
    Run::of(command.args(["probe", "--all", "--format=json", "--no-cache"])).json()
}

/// The binary as a user other than root would start it, for whom all the repository is open.
fn unprivileged(repository: &Repository) -> Command {
    const NOBODY: u32 = 65534;
    // SAFETY: it takes no argument.
    if unsafe { libc::geteuid() } != 0 {
        return repository.command(&[]);
    }
    // Root's own folders may be closed to others, and the binary with them.
    let binary = repository.outside("goesred");
    fs::copy(env!("CARGO_BIN_EXE_goesred"), &binary).unwrap();
    let chown = ["-R", "65534:65534"];
    assert_eq!(Run::of(Command::new("chown").args(chown).arg(repository.outside(""))).status, 0);
    let mut command = Command::new(binary);
    command.current_dir(repository.root()).uid(NOBODY).gid(NOBODY);
    command
}

#[test]
fn a_user_other_than_root_is_confined_too() {
    let repository = Repository::with(&[("package.json", "{}")]);
    fs::create_dir(repository.outside("home")).unwrap();
    let orders = repository.outside("orders.csv");
    fs::write(&orders, "kept").unwrap();
    let code = format!(
        "exports.act = (isSure) => {{\n  if (isSure) require('fs').rmSync({orders:?});\n  return 1;\n}};\n"
    );
    repository.write("shop.js", code);
    let test = "require('node:test')('asks', () => {\n  require('fs').writeFileSync(process.env.HOME + '/log', '');\n  \
                require('assert').equal(require('./shop').act(false), 1);\n});\n";
    repository.write("shop.test.js", test);
    // The Node of the PATH may lie in root's home too.
    let node = Run::of(Command::new("node").args(["-p", "process.execPath"])).stdout;
    fs::create_dir(repository.outside("bin")).unwrap();
    fs::copy(node.trim(), repository.outside("bin/node")).unwrap();

    let mut command = unprivileged(&repository);
    command.env("HOME", repository.outside("home")).env("PATH", repository.outside("bin"));
    // Some builds of Node keep most of it in a library, which the copy would not find.
    command.env("LD_LIBRARY_PATH", std::path::Path::new(node.trim()).with_file_name("../lib"));
    let report = probe_all(command.env_remove("TMPDIR"));

    assert_eq!(outcome(&report, 2, "negate-condition"), "killed", "{report}");
    assert_eq!(fs::read_to_string(orders).unwrap(), "kept");
}

#[test]
fn a_mutant_changes_no_file_outside_the_copy() {
    let repository = Repository::with(&[("node_modules/letters/welcome.txt", "kept")]);
    fs::create_dir(repository.outside("data")).unwrap();
    let orders = repository.outside("data/orders.csv");
    fs::write(&orders, "kept").unwrap();
    symlink(repository.outside("data"), repository.root().join("data")).unwrap();
    let before = fs::metadata(&orders).unwrap();

    for harm in [
        "os.remove('data/orders.csv')",
        "os.truncate('data/orders.csv', 0)",
        "os.chmod('data/orders.csv', 0)",
        "os.utime('data/orders.csv', (0, 0))",
        "open('node_modules/letters/welcome.txt', 'w')",
    ] {
        guarded(&repository, harm);
        let report = probe_all(&mut repository.command(&[]));
        assert_eq!(outcome(&report, 3, "negate-condition"), "killed", "{harm}");
    }
    let after = fs::metadata(&orders).unwrap();
    assert_eq!((after.len(), after.permissions().mode()), (4, before.permissions().mode()));
    assert_eq!(after.modified().unwrap(), before.modified().unwrap());
    assert_eq!(
        fs::read(repository.root().join("node_modules/letters/welcome.txt")).unwrap(),
        b"kept"
    );
}

#[test]
fn a_mutant_reaches_no_server_and_no_process_of_the_users() {
    let repository = Repository::with(&[]);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = std::os::unix::net::UnixListener::bind(repository.outside("socket")).unwrap();
    let mut daemon = Command::new("sleep").arg("300").spawn().unwrap();
    // The numbers are strings, so that no mutant changes them and aims elsewhere.
    for harm in [
        format!(
            "socket.create_connection(('127.0.0.1', int('{}')))",
            server.local_addr().unwrap().port()
        ),
        format!("socket.socket(socket.AF_UNIX).connect({:?})", repository.outside("socket")),
        format!("os.kill(int('{}'), int('9'))", daemon.id()),
    ] {
        guarded(&repository, &harm);
        let report = probe_all(&mut repository.command(&[]));
        assert_eq!(outcome(&report, 3, "negate-condition"), "killed", "{harm}");
    }
    let has_ended = daemon.try_wait().unwrap().is_some();
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    server.set_nonblocking(true).and(socket.set_nonblocking(true)).unwrap();
    assert!(!has_ended && server.accept().is_err() && socket.accept().is_err());
}

#[test]
fn a_test_may_serve_on_loopback_and_write_to_a_home_that_is_new_for_each_run() {
    let tests = r#"
import multiprocessing, pathlib, socket
from meter import fare

def test_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
    multiprocessing.Lock()
    assert fare(4) == 11

def test_home():
    notes = pathlib.Path.home() / ".config/meter/notes"
    assert notes.read_text() == "kept"
    with notes.open("a") as file:
        file.write("more")
    (notes.parent / "new").mkdir()
    assert fare(4) == 11
"#;
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", tests)]);
    let settings = repository.outside("home/.config/meter");
    fs::create_dir_all(&settings).unwrap();
    fs::write(settings.join("notes"), "kept").unwrap();

    let report = probe_all(repository.command(&[]).env("HOME", repository.outside("home")));

    assert_eq!(results(&report), ["test_server: goes-red", "test_home: goes-red"], "{report}");
    assert_eq!(fs::read_to_string(settings.join("notes")).unwrap(), "kept");
    assert_eq!(fs::read_dir(settings).unwrap().count(), 1);
}

#[test]
fn a_test_that_needs_more_is_told_which_flag_allows_it() {
    let repository = Repository::with(&[("meter.py", FARE)]);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, log) = (server.local_addr().unwrap(), repository.outside("log"));
    let tests = format!(
        "{EXACT}\ndef test_logs():\n    open({log:?}, 'w')\n    test_exact()\n\ndef test_asks():\n    \
         __import__('socket').create_connection(('127.0.0.1', {}))\n    test_exact()\n",
        address.port()
    );
    repository.write("test_meter.py", tests);

    let (_, report) = probe(&repository, &[]);
    let detail = |test: usize| report["tests"][test]["detail"].as_str().unwrap();
    assert_eq!(
        results(&report)[1..],
        ["test_logs: not-run (failing)", "test_asks: not-run (failing)"]
    );
    assert!(detail(1).contains(log.to_str().unwrap()) && detail(1).contains("--allow-write"));
    assert!(detail(2).contains(&format!("{address}, which needs `--allow-network`")));
    assert!(!detail(1).contains("network"), "{report}");

    repository.write("goesred.toml", "[probe]\nallow-network = true\n");
    let (_, report) = probe(&repository, &[&allow_outside(&repository)]);
    assert_eq!(results(&report)[1..], ["test_logs: goes-red", "test_asks: goes-red"]);
    assert_refused(&repository.run(&["probe", "--allow-write", "absent"]), "`absent`");
}

#[test]
fn processes_and_the_disk_are_bounded() {
    let tests = format!(
        "{EXACT}\ndef test_starts():\n    import subprocess\n    \
         all = [subprocess.Popen(['sleep', '60']) for _ in range(600)]\n\n\
         def test_fills():\n    import os, tempfile, time\n    file = tempfile.TemporaryFile()\n    \
         os.posix_fallocate(file.fileno(), 0, 2200 << 20)\n    time.sleep(20)\n"
    );
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", &tests)]);
    let (_, report) = probe(&repository, &[]);
    let detail = |test: usize| report["tests"][test]["detail"].as_str().unwrap();
    assert!(detail(1).contains("over 512 processes") && detail(2).contains(" MiB"), "{report}");
}

#[test]
fn orphans_that_have_ended_do_not_count_as_processes() {
    let tests = "import subprocess\nfrom meter import fare\n\ndef test_after_orphans():\n    \
        subprocess.run('for n in $(seq 600); do (true &) || exit; done', shell=True, check=True)\n    \
        assert fare(0) is not None\n";
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", tests)]);
    assert_eq!(results(&probe(&repository, &[]).1), ["test_after_orphans: goes-red"]);
}

#[test]
fn where_the_system_cannot_confine_nothing_runs() {
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    // A kernel without Landlock answers its first call so.
    let without_landlock = || {
        let instruction = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let mut filter = [
            instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            instruction(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_landlock_create_ruleset as u32),
            instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
            instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        ];
        let program = libc::sock_fprog { len: 4, filter: filter.as_mut_ptr() };
        // SAFETY: the program outlives the calls.
        unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program);
        }
        Ok(())
    };
    let run = |arguments| {
        let mut command = repository.command(arguments);
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(without_landlock) };
        Run::of(&mut command)
    };

    let refused = run(&["probe"]);
    assert!(refused.status == 2 && refused.stderr.contains("--image"), "{refused:?}");
    assert!(refused.stderr.contains("--unconfined") && refused.stdout.is_empty(), "{refused:?}");
    assert_eq!(run(&["probe", "--unconfined"]).status, 0);
}

#[test]
fn a_token_that_a_mutant_lets_out_reaches_no_report_and_no_cache() {
    let code = "import os\n\ndef shown(name):\n    if name:\n        return '-'\n    return '-'\n";
    let tests = "import os, journal\n\ndef test_masks():\n    \
                 assert journal.shown('a') == '-', os.environ['TILL_TOKEN']\n";
    let repository = Repository::with(&[("journal.py", code), ("test_journal.py", tests)]);
    let run =
        Run::of(repository.command(&["probe", "--format=json"]).env("TILL_TOKEN", "plum4417"));

    assert_eq!(run.json()["tests"][0]["detail"], "AssertionError: ***");
    for entry in fs::read_dir(repository.outside("cache/probe")).unwrap() {
        let path = entry.unwrap().path();
        assert!(!fs::read_to_string(&path).unwrap().contains("plum4417"));
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_key_that_the_tests_load_from_an_environment_file_is_masked() {
    let code = "def shown(name):\n    return '-'\n";
    let tests = "import journal\n\ndef test_masks():\n    \
                 assert journal.shown('a') == '-', open('.env').read().split()[-1]\n";
    let settings = "not a setting\nexport TILL_KEY=\"plum4417\"\n";
    let files = [("journal.py", code), ("test_journal.py", tests), (".env", settings)];

    let run = Repository::with(&files).run(&["probe", "--format=json"]);

    assert_eq!(run.json()["tests"][0]["detail"], "AssertionError: TILL_KEY=\"***\"");
}

#[test]
fn no_mutant_is_left_in_the_users_cargo_build() {
    let code =
        "pub fn fare(km: i8) -> i8 { km + 2 }\n#[test]\nfn exact() { assert_eq!(fare(4), 6); }\n";
    let manifest = "[package]\nname = \"meter\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let repository = Repository::with(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    let build = repository.outside("build");
    repository.write(".cargo/config.toml", format!("[build]\nbuild-dir = {build:?}\n"));

    assert_eq!(results(&probe(&repository, &[]).1), ["exact: goes-red"]);
    assert!(!build.exists());
}
