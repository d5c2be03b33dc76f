//! One Go package. Its test program is built once for each version of the code, then run directly.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use anyhow::Result;

use super::runner::{any_of, by_id, escaped, seconds};
use super::{
    Batch, Case, CaseResult, Complaint, Context, Generation, Launch, Limits, Manner, Project,
    Runner, Status, Tools, ancestors,
};
use crate::documents::evidence::{File, Test};
use crate::input::files;
use crate::running::executor::{Downloader, Exit, Invocation};
use crate::running::locked;

pub(super) struct GoTools;

impl Tools for GoTools {
    fn manifests(&self) -> &'static [&'static str] {
        &["go.mod"]
    }

    fn has_file_modules(&self) -> bool {
        false
    }

    fn version_command(&self) -> (&'static str, &'static [&'static str]) {
        ("go", &["version"])
    }

    fn fingerprint(&self, _project: &Project, folder: &str) -> Invocation {
        Invocation::of(
            "go",
            &["env", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH", "CGO_ENABLED"],
            folder,
        )
    }

    fn folder<'p>(&self, _project: &Project, _runner: &str, path: &'p str) -> &'p str {
        files::split(path).0
    }

    fn runner_name(&self, _project: &Project, _file: &File) -> Option<&'static str> {
        Some("go test")
    }

    fn runner(
        &self,
        _context: &Context,
        launch: &Launch,
        tests: &[(&File, &Test)],
    ) -> Result<Box<dyn Runner>> {
        Ok(Box::new(Go::new(launch.folder.clone(), tests)))
    }
}

struct Go {
    folder: String,
    cases: Vec<Case>,
    /// The generation of the sources that the program was built from.
    built: Mutex<Option<Generation>>,
}

impl Go {
    pub fn new(folder: String, tests: &[(&File, &Test)]) -> Go {
        let cases =
            tests.iter().flat_map(|(_, test)| &test.ids).map(|id| Case::new(&folder, id)).collect();
        Go { folder, cases, built: Mutex::default() }
    }

    /// The folder of its `go.mod`.
    fn module(&self, context: &Context) -> Option<String> {
        let is_module = |it: &&str| context.project.copy.join(it).join("go.mod").exists();
        ancestors(&files::join(&self.folder, "go.mod")).find(is_module).map(String::from)
    }

    /// Builds the program unless it is up to date. Gives a batch only if that fails.
    fn build(&self, context: &Context, program: &str) -> Result<Option<Batch>> {
        let (built, generation) = (&mut *locked(&self.built), context.sources.generation());
        if *built == Some(generation) {
            return Ok(None);
        }
        *built = None;
        let mut build = context.command(&["go", "test", "-ldflags=-s -w"], &self.folder);
        if let Some(module) = self
            .module(context)
            .filter(|_| !build.arguments.iter().any(|it| it.contains("-gcflags")))
        {
            // The compiler would stop at the tenth mutant that it refuses.
            let depth = self.folder[module.len()..].split('/').filter(|it| !it.is_empty()).count();
            build.add([format!("-gcflags=./{}...=-e", "../".repeat(depth))]);
        }
        build.add(["-c", "-vet=off", "-o", program, "."]);
        // With `-c`, Go runs nothing of the project.
        build.downloads = (build.program == "go").then_some(Downloader::Go);
        let build = context.build(build)?;
        if build.exit != Exit::Code(0) || build.output.contains("[no test files]") {
            let complaints =
                build.output.lines().filter_map(|it| self.complaint(context, it)).collect();
            return Ok(Some(Batch::unbuilt(build, complaints)));
        }
        *built = Some(generation);
        Ok(None)
    }

    /// Reads a line such as `../cart/total.go:12:5: undefined: x`.
    fn complaint(&self, context: &Context, line: &str) -> Option<Complaint> {
        let (stem, rest) = line.split_once(".go:").filter(|_| !line.starts_with('\t'))?;
        let mut numbers = rest.split(':').map(|it| it.parse().ok());
        let path = context.resolve(&self.folder, &format!("{stem}.go"))?;
        Some(Complaint { path, line: numbers.next()??, column: numbers.next()? })
    }

    /// Reads `cart_test.go:12: want 3`, or a line of testify's trace.
    fn place(&self, said: &str) -> Option<(String, u32)> {
        let (before, after) = said.split_once("_test.go:")?;
        let stem = before.rsplit([' ', '\t', '/']).next()?;
        let line = after.split(':').next()?.trim().parse().ok()?;
        Some((files::join(&self.folder, &format!("{stem}_test.go")), line))
    }

    fn read(&self, batch: &mut Batch, wanted: &[Case]) {
        let output = std::mem::take(&mut batch.output);
        let mut running = BTreeSet::new();
        let mut results: Vec<(&str, CaseResult)> = Vec::new();
        // The last words of the test that is running, and where its results start.
        let (mut said, mut first_result, mut has_recovered) = ("", 0, false);
        let mut has_started = false;
        for line in output.lines() {
            // A test's own output may not have ended its line.
            let after = |marker: &str| line.split_once(marker).map(|(_, rest)| rest.trim());
            let ending = [
                ("--- PASS: ", Status::Passed),
                ("--- SKIP: ", Status::Skipped),
                ("--- FAIL: ", Status::Failed),
            ];
            if let Some(name) = after("=== RUN ").or(after("=== CONT ")) {
                has_recovered &= name.contains('/');
                (said, first_result, has_started) = ("", results.len(), true);
                running.insert(name);
            } else if let Some(name) = after("=== PAUSE ") {
                running.remove(name);
            } else if let Some((rest, status)) =
                ending.iter().find_map(|it| Some((after(it.0)?, it.1)))
            {
                let (name, time) = rest.split_once(" (").unwrap_or((rest, ""));
                let status = if status == Status::Failed && has_recovered {
                    Status::Crashed
                } else {
                    status
                };
                let said = if status == Status::Passed { "" } else { said };
                let duration = seconds(time.trim_end_matches("s)").parse().unwrap_or_default());
                if !line.starts_with(' ') {
                    first_result = results.len();
                }
                running.remove(name);
                let failed_at = self.place(said);
                results.push((
                    name,
                    CaseResult { duration, failed_at, ..CaseResult::new(status, said) },
                ));
            } else if line.starts_with("panic: ") && batch.exit == Exit::Code(2) {
                // The test that panics is reported as failed just before.
                let status = if is_own_panic(&output) { Status::Failed } else { Status::Crashed };
                for (_, result) in
                    results[first_result..].iter_mut().filter(|it| it.1.status == Status::Failed)
                {
                    *result = CaseResult::new(status, line);
                }
                break;
            } else {
                // testify's suites report a panic as a failure, and a server's panic makes its client fail.
                has_recovered |=
                    line.contains(": test panicked: ") || line.contains("http: panic serving ");
                batch.is_complete = matches!(line, "PASS" | "FAIL") || batch.is_complete;
                said = if line.contains("_test.go:") { line } else { said };
            }
        }
        // Among tests that ran in parallel, the one to blame is not known.
        let tops: BTreeSet<_> = running.iter().map(|it| top(it)).collect();
        if tops.len() == 1 {
            results.extend(running.iter().map(|name| (*name, CaseResult::cut_short(batch.exit))));
        }
        let wanted: BTreeSet<&str> = wanted.iter().map(|it| it.id.as_str()).collect();
        for (name, result) in results.into_iter().filter(|it| wanted.contains(it.0)) {
            batch.record(Case::new(&self.folder, name), result);
        }
        if !has_started && !matches!(batch.exit, Exit::Code(0) | Exit::TimedOut) {
            batch.broken = Some(output.clone());
        }
        if !batch.is_complete {
            for id in wanted {
                batch
                    .results
                    .entry(Case::new(&self.folder, id))
                    .or_insert(CaseResult::new(Status::Missing, ""));
            }
        }
        batch.output = output;
    }
}

impl Runner for Go {
    fn run(&self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        let program =
            context.in_scratch(&format!("{}.test", blake3::hash(self.folder.as_bytes()).to_hex()));
        if let Some(unbuilt) = self.build(context, &program)? {
            return Ok(unbuilt);
        }
        let cases = cases.unwrap_or(&self.cases);
        let mut invocation =
            Invocation { program, folder: self.folder.clone(), ..Invocation::default() };
        invocation.add([
            "-test.v",
            "-test.paniconexit0",
            "-test.run",
            &any_of(cases.iter().map(|it| escaped(top(&it.id)))),
        ]);
        invocation.set("GOESRED_MUTANT", context.spelled_setting());
        let (mut batch, _) = context.run_tests(invocation, limits)?;
        self.read(&mut batch, cases);
        Ok(batch)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        by_id(file, &self.folder, ran)
    }

    fn manner(&self) -> Manner {
        Manner::Compiles
    }
}

/// The test function that a test or subtest belongs to.
fn top(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

/// Whether test code called `panic` itself, which is a check.
fn is_own_panic(output: &str) -> bool {
    // Each frame takes two lines: the function, and its file.
    let caller = output.rsplit_once("\npanic(").and_then(|(_, stack)| stack.lines().nth(3));
    !output.contains("panic: runtime error")
        && !output.contains("panic: interface conversion")
        && caller.is_some_and(|it| it.contains("_test.go:"))
}
