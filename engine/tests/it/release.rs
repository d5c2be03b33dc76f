//! The packages of a release, installed as a user without Rust would install them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::json;

use crate::history::{CHECKED, FAKE, assert_refused};
use crate::integrations::variable;
use crate::support::{Repository, Run, in_project};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn pack(out: &Path, binaries: &[String]) -> Run {
    let mut command = Command::new("python3");
    Run::of(command.arg(in_project(".release/pack.py")).arg("--out").arg(out).args(binaries))
}

fn this_platform() -> String {
    format!("linux-{}", env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"))
}

/// The home of a release of the binary under test, laid out as GitHub serves one.
static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
    fs::remove_dir_all(&home).ok();
    let binary = format!("{}={}", this_platform(), env!("CARGO_BIN_EXE_goesred"));
    let run = pack(&assets(&home), &[binary]);
    assert_eq!(run.status, 0, "{run:#?}");
    home
});

fn assets(home: &Path) -> PathBuf {
    home.join(format!("releases/download/v{VERSION}"))
}

fn asset(folder: &Path, ending: &str) -> PathBuf {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.to_str().unwrap().ends_with(ending)).unwrap()
}

/// A program in the repository, with neither Rust nor goesred on its PATH, and no registry.
fn without_rust(repository: &Repository, program: impl AsRef<Path>) -> Command {
    let path = variable("PATH");
    let has_neither =
        |folder: &PathBuf| ["cargo", "goesred"].iter().all(|it| !folder.join(it).exists());
    let mut command = Command::new(program.as_ref());
    command.env("PATH", env::join_paths(env::split_paths(&path).filter(has_neither)).unwrap());
    for cache in ["GOESRED_CACHE_DIR", "UV_CACHE_DIR", "npm_config_cache", "PRE_COMMIT_HOME"] {
        command.env(cache, repository.outside(cache));
    }
    command.envs([("npm_config_offline", "true"), ("UV_OFFLINE", "1"), ("PIP_NO_INDEX", "1")]);
    command.env("GOESRED_HOME", format!("file://{}", HOME.display()));
    command.current_dir(repository.root());
    command
}

#[track_caller]
fn assert_finds_the_fake(command: &mut Command) {
    let run = Run::of(command);
    assert!(run.status == 1 && run.stdout.contains("constant-assertion"), "{run:#?}");
}

#[test]
fn the_wheel_installs_with_pip_and_runs_with_uvx() {
    let repository = Repository::with(&[("test_a.py", FAKE)]);
    let (python, wheel) = (variable("INTEGRATIONS_PYTHON"), asset(&assets(&HOME), ".whl"));

    let mut pip = without_rust(&repository, &python);
    let installed = Run::of(pip.args(["-m", "pip", "install", "--target", "../site"]).arg(&wheel));

    assert_eq!(installed.status, 0, "{installed:#?}");
    let notices = format!("site/goesred-{VERSION}.dist-info/licenses/THIRD-PARTY-NOTICES.txt");
    assert!(fs::read_to_string(repository.outside(&notices)).unwrap().contains("Max Brunsfeld"));
    assert_finds_the_fake(&mut without_rust(&repository, repository.outside("site/bin/goesred")));
    let mut uvx = without_rust(&repository, Path::new(&python).with_file_name("uvx"));
    assert_finds_the_fake(uvx.args(["--python", &python, "--from"]).arg(wheel).arg("goesred"));
}

#[test]
fn the_npm_package_runs_with_npx_and_has_no_script() {
    let repository = Repository::with(&[("test_a.py", FAKE)]);
    let mut npx = without_rust(&repository, "npx");

    npx.args(["--yes", "--ignore-scripts", "--package"]).arg(asset(&assets(&HOME), ".tgz"));

    assert_finds_the_fake(npx.arg("goesred"));
}

#[test]
fn of_several_platforms_npm_runs_its_own_or_says_how_to_build_one() {
    // Small stand-ins keep this quick: a real program for this platform, and one for no platform.
    let repository = Repository::with(&[("package.json", "{}"), ("../other.exe", "MZ")]);
    let dist = repository.outside("dist");
    let other = repository.outside("other.exe").display().to_string();
    let binaries = [format!("{}=/bin/echo", this_platform()), format!("win32-x64={other}")];
    assert_eq!(pack(&dist, &binaries).status, 0);
    let install_and_run = |package: &str| {
        let mut npm = without_rust(&repository, "npm");
        let installed =
            Run::of(npm.arg("install").arg(dist.join(format!("{package}-{VERSION}.tgz"))));
        assert_eq!(installed.status, 0, "{installed:#?}");
        Run::of(without_rust(&repository, "npx").args(["--no", "--", "goesred", "a b"]))
    };

    assert_refused(&install_and_run("goesred"), "cargo install --locked --git");
    assert_eq!(install_and_run(&format!("goesred-{}", this_platform())).stdout, "a b\n");
    assert_refused(&pack(&dist, &[format!("linux-x64={other}")]), "not a program for linux-x64");
}

#[test]
fn the_installer_takes_only_a_binary_with_its_checksum() {
    let repository = Repository::with(&[("test_a.py", FAKE)]);
    let install = |home: &Path| {
        let mut sh = without_rust(&repository, "sh");
        sh.env("GOESRED_HOME", format!("file://{}", home.display()));
        Run::of(sh.arg(assets(&HOME).join("install.sh")).arg("../bin"))
    };
    let (broken, archive) =
        (repository.outside("broken"), format!("goesred-{}.tar.gz", this_platform()));

    let absent = install(&broken);
    assert!(absent.status == 3 && absent.stderr.contains("cargo install"), "{absent:#?}");
    fs::create_dir_all(assets(&broken)).unwrap();
    fs::copy(assets(&HOME).join("SHA256SUMS"), assets(&broken).join("SHA256SUMS")).unwrap();
    fs::write(assets(&broken).join(archive), "cut short").unwrap();
    assert_refused(&install(&broken), "checksum");
    assert_eq!(fs::read_dir(repository.outside("bin")).unwrap().count(), 0);

    assert_eq!(install(&HOME).status, 0);
    assert_finds_the_fake(&mut without_rust(&repository, repository.outside("bin/goesred")));
}

#[test]
fn pre_commit_fetches_the_binary_and_runs_the_hook() {
    let hooks = Repository::committed(&[]);
    fs::create_dir(hooks.root().join(".release")).unwrap();
    for path in [".pre-commit-hooks.yaml", "Cargo.toml", ".release/hook.sh", ".release/install.sh"]
    {
        fs::copy(in_project(path), hooks.root().join(path)).unwrap();
    }
    hooks.commit();
    let source = json!({ "repo": hooks.root(), "rev": hooks.git(&["rev-parse", "HEAD"]), "hooks": [{ "id": "goesred" }] });
    let settings = json!({ "repos": [source] }).to_string();
    let repository =
        Repository::committed(&[(".pre-commit-config.yaml", &settings), ("test_old.py", FAKE)]);
    let stage = |text: &str| {
        repository.write("test_new.py", text);
        repository.git(&["add", "."]);
        let mut python = without_rust(&repository, variable("INTEGRATIONS_PYTHON"));
        Run::of(python.args(["-m", "pre_commit", "run"]))
    };

    let (accepted, refused) = (stage(CHECKED), stage(FAKE));

    assert_eq!((accepted.status, refused.status), (0, 1), "{accepted:#?} {refused:#?}");
    assert!(refused.stdout.contains("test_new.py:3") && !refused.stdout.contains("test_old.py"));
}

#[test]
fn actionlint_accepts_the_projects_own_workflows() {
    let workflows =
        ["release", "platforms"].map(|it| in_project(&format!(".github/workflows/{it}.yml")));

    let run = Run::of(Command::new("actionlint").args(workflows));

    assert_eq!(run.status, 0, "{run:#?}");
}
