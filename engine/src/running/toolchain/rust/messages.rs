//! Reads the JSON messages of a build.

use serde::Deserialize;

use crate::input::files;
use crate::running::confinement::Refusal;
use crate::running::executor::{Execution, Exit};
use crate::running::toolchain::{Batch, Complaint, Context, ancestors};

pub(super) struct Build {
    /// The root file of each test target, with the flags that select it.
    pub targets: Vec<(String, Vec<String>)>,
    pub failure: Option<Batch>,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Event {
    CompilerArtifact {
        target: Target,
        profile: Profile,
    },
    CompilerMessage {
        manifest_path: String,
        message: Diagnostic,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct Target {
    kind: Vec<String>,
    name: String,
    pub src_path: String,
    /// Whether `cargo test` runs it unasked.
    #[serde(default)]
    pub test: bool,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

#[derive(Deserialize)]
struct Diagnostic {
    level: String,
    rendered: Option<String>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: usize,
    column_start: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Build {
    pub fn read(context: &Context, mut execution: Execution) -> Build {
        let mut build = Build { targets: Vec::new(), failure: None };
        let (mut said, mut complaints) = (String::new(), Vec::new());
        for line in execution.output.split_inclusive('\n') {
            match serde_json::from_str(line) {
                Ok(Event::CompilerArtifact { target, profile }) if profile.test => {
                    build.targets.extend(
                        context.in_project(&target.src_path).map(|unit| (unit, target.flags())),
                    );
                }
                Ok(Event::CompilerMessage { manifest_path, message })
                    if message.level == "error" =>
                {
                    said.extend(message.rendered);
                    let spans = message.spans.iter().filter(|it| it.is_primary);
                    complaints.extend(spans.filter_map(|it| it.complaint(context, &manifest_path)));
                }
                Ok(_) => {}
                Err(_) => said += line,
            }
        }
        if execution.exit != Exit::Code(0) {
            // Cargo tries to lock and to log in its own folder, and does without.
            execution.refusals.retain(|refusal| !is_bookkeeping(refusal));
            execution.output = said;
            build.failure = Some(Batch::unbuilt(execution, complaints));
        }
        build
    }
}

impl Target {
    /// What selects it.
    pub fn flags(self) -> Vec<String> {
        match self.kind.first().map_or("lib", String::as_str) {
            kind @ ("bin" | "test" | "example" | "bench") => vec![format!("--{kind}"), self.name],
            _ => vec!["--lib".to_owned()],
        }
    }
}

impl Span {
    /// For a place in a macro of another crate, it is where the macro is called.
    fn complaint(&self, context: &Context, manifest: &str) -> Option<Complaint> {
        let package = context.in_project(manifest)?;
        // The path starts from the root of the Cargo workspace, which is one of these.
        let mut paths =
            ancestors(&package).filter_map(|root| context.resolve(root, &self.file_name));
        let is_own = |it: &String| {
            files::is_within(it, files::split(&package).0)
                && context.project.copy.join(it).is_file()
        };
        match paths.find(is_own) {
            Some(path) => {
                Some(Complaint { path, line: self.line_start, column: Some(self.column_start) })
            }
            None => self.expansion.as_ref()?.span.complaint(context, manifest),
        }
    }
}

fn is_bookkeeping(refusal: &Refusal) -> bool {
    let Refusal::Write(path) = refusal else { return false };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".package-cache") || name.starts_with(".global-cache")
}
