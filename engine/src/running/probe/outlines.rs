//! Parses production files in a child process, so that one which aborts the parser costs itself.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use goesred_grammars::mutation::Outline;

use crate::input::files::{Disk, Store};
use crate::scanning::scan::STACK_BYTES;

/// The first argument of the child.
pub(crate) const ARGUMENT: &str = "--internal-outliner";

/// A file's outline, or why it has none.
type Answer = Result<Outline, String>;

/// One answer for each of `paths`.
pub(super) fn of(root: &Path, paths: &[String]) -> Result<Vec<Answer>> {
    let program = std::env::current_exe().context("cannot find goesred's own program")?;
    let mut answers = Vec::new();
    while answers.len() < paths.len() {
        let mut command = Command::new(&program);
        command.arg(ARGUMENT).current_dir(root);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().context("cannot start goesred's own program")?;
        if let Some(mut input) = child.stdin.take() {
            input.write_all(paths[answers.len()..].join("\0").as_bytes())?;
        }
        let output = child.wait_with_output()?.stdout;
        let mut rest = output.as_slice();
        while let Ok((answer, after)) = postcard::take_from_bytes(rest) {
            answers.push(answer);
            rest = after;
        }
        if answers.len() < paths.len() {
            answers.push(Err("the parser crashed or ran out of memory on it".to_owned()));
        }
    }
    Ok(answers)
}

/// The child's side: reads all the paths, and then answers for each in turn.
pub(crate) fn serve() -> Result<()> {
    let mut paths = String::new();
    io::stdin().read_to_string(&mut paths)?;
    let answer_all = move || {
        let (store, mut output) = (Disk { root: ".".into() }, io::stdout());
        for path in paths.split('\0') {
            output.write_all(&postcard::to_stdvec(&outline(&store, path))?)?;
            output.flush()?;
        }
        Ok(())
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(answer_all)?;
    thread.join().ok().context("the parser panicked")?
}

fn outline(store: &Disk, path: &str) -> Answer {
    let bytes = store.read(path).map_err(|cause| cause.to_string())?;
    let text = String::from_utf8(bytes).map_err(|_| "its encoding is not UTF-8")?;
    let outline = Outline::parse(path, &text).map_err(|refusal| refusal.to_string())?;
    if is_minified(&outline) {
        return Err("it is minified".to_owned());
    }
    Ok(outline)
}

/// Each mutant's diff holds its whole line, so a bundle's would take gigabytes.
fn is_minified(outline: &Outline) -> bool {
    const LONGEST_LINE: usize = 5_000;
    const MOST_MUTANTS_ON_LONG_LINES: usize = 100;
    let is_long: Vec<bool> = outline.text.lines().map(|line| line.len() > LONGEST_LINE).collect();
    let lines = outline.mutants.iter().map(|mutant| mutant.line as usize - 1);
    lines.filter(|line| is_long.get(*line) == Some(&true)).count() > MOST_MUTANTS_ON_LONG_LINES
}
