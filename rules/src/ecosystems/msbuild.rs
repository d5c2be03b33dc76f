//! What a C# project's file, and the properties that it inherits, say that it depends on.

use std::sync::Arc;

use crate::model::paths;
use crate::resolve::Context;

/// The packages and SDKs that make a project one of tests, in lower case.
const RUNNERS: &[&str] = &[
    "microsoft.net.test.sdk",
    "xunit",
    "xunit.v3",
    "nunit",
    "nunit.framework",
    "mstest",
    "mstest.sdk",
    "mstest.testframework",
    "tunit",
];

#[derive(Default)]
pub(super) struct Project {
    /// In lower case, as NuGet compares them. Those under a condition are among them.
    packages: Vec<String>,
    /// Whether it certainly brings a runner, or says that it holds tests.
    pub is_for_tests: bool,
}

impl Project {
    /// The project that compiles `path`.
    pub fn of(context: &Context, path: &str) -> Arc<Project> {
        struct Nearest(Arc<Project>);
        let folder = paths::folder(path);
        let nearest = context.memo(folder, || {
            let mut names = context.project.files_in(folder).unwrap_or_default().iter();
            Nearest(match names.find(|name| name.ends_with(".csproj")) {
                Some(name) => Arc::new(Project::read(context, &paths::join(folder, name))),
                None if folder.is_empty() => Arc::default(),
                None => Project::of(context, folder),
            })
        });
        nearest.0.clone()
    }

    pub fn depends_on(&self, package: &str) -> bool {
        self.packages.iter().any(|known| known == package)
    }

    fn read(context: &Context, path: &str) -> Project {
        let mut project = Project::default();
        for name in ["Directory.Build.props", "Directory.Build.targets"] {
            for shared in paths::ancestors(path).map(|folder| paths::join(folder, name)) {
                if context.project.has_file(&shared) {
                    project.add(&context.project.text(&shared).unwrap_or_default());
                }
            }
        }
        project.add(&context.project.text(path).unwrap_or_default());
        project
    }

    fn add(&mut self, text: &str) {
        let Ok(document) = roxmltree::Document::parse(text) else { return };
        let mut stated = None;
        for element in document.descendants() {
            let is_certain = !element.ancestors().any(|outer| outer.has_attribute("Condition"));
            let written = match element.tag_name().name() {
                "PackageReference" | "Reference" => element.attribute("Include"),
                "Project" => element.attribute("Sdk"),
                "IsTestProject" if is_certain => {
                    stated = element.text().map(|text| text.trim().eq_ignore_ascii_case("true"));
                    None
                }
                _ => None,
            };
            // A version may follow, as in `MSTest.Sdk/4.2.0` and `nunit.framework, Version=3.6`.
            if let Some(name) = written.and_then(|written| written.split(['/', ',']).next()) {
                let name = name.trim().to_lowercase();
                self.is_for_tests |= is_certain && RUNNERS.contains(&name.as_str());
                self.packages.push(name);
            }
        }
        self.is_for_tests = stated.unwrap_or(self.is_for_tests);
    }
}
