//! Runs the commands of `docs/getting-started.md`, in order, and compares what the page shows.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{Repository, Run, in_project};

/// Stands between two commands' output, with the exit status of the first.
const END: &str = "\u{1e}";

#[test]
fn the_page_can_be_followed_and_shows_what_happens() {
    let page = fs::read_to_string(in_project("docs/getting-started.md")).unwrap();
    // The binary under test stands for the installed one. `.ci/install` tries that step.
    let (_, page) = page.split_once("## Scan").unwrap();
    let blocks: Vec<&str> = page.split("```").skip(1).step_by(2).collect();
    let steps = blocks.iter().enumerate().filter_map(|(index, block)| {
        let shown = blocks.get(index + 1).and_then(|it| it.strip_prefix("text\n"));
        Some((block.strip_prefix("sh\n")?, shown.unwrap_or_default()))
    });
    let steps: Vec<(&str, &str)> = steps.collect();
    let script: String =
        steps.iter().map(|(commands, _)| format!("{commands}echo \"$?{END}\"\n")).collect();
    let folder = Repository::with(&[("../git", "[user]\nname = Test\nemail = test@example.com\n")]);
    let binaries = Path::new(env!("CARGO_BIN_EXE_goesred")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1\n{script}")]).current_dir(folder.root());
    shell.env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
    shell
        .env("GIT_CONFIG_GLOBAL", folder.outside("git"))
        .env("GOESRED_CACHE_DIR", folder.outside("cache"));

    let run = Run::of(shell.env_remove("CLICOLOR_FORCE"));

    let outputs: Vec<&str> = run.stdout.split_terminator(&format!("{END}\n")).collect();
    assert!(steps.len() > 5 && outputs.len() == steps.len(), "{run:#?}");
    for ((commands, shown), output) in steps.into_iter().zip(outputs) {
        let status = if commands.contains("# exits 1") { "1" } else { "0" };
        assert_eq!(output.lines().last(), Some(status), "{commands}\n{output}");
        let mut printed = output.lines().map(str::trim_end);
        for line in shown.lines().filter(|line| *line != "…") {
            assert!(
                printed.any(|it| it == line),
                "`{line}` is not in what this prints:\n{commands}\n{output}"
            );
        }
    }
}
