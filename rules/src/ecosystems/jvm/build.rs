//! What a Maven or Gradle build leaves out.
//!
//! A parent, a plugin or a dependency can change what runs, so a build is believed only when its
//! one file says all there is to say.

use std::sync::Arc;

use super::junit::Runner;
use crate::model::{Status, paths};
use crate::resolve::Context;
use crate::runs::pom::{self, Pom};
use crate::vocabulary::matches_any;

const SUREFIRE_DEFAULTS: &[&str] = &["**/Test*", "**/*Test", "**/*Tests", "**/*TestCase"];

/// The libraries that are known to bring no test engine with them but their own.
const PLAIN_LIBRARIES: &[&str] = &[
    "junit:junit*",
    "org.junit:junit-bom*",
    "org.junit.jupiter:*",
    "org.junit.platform:junit-platform-launcher*",
    "org.junit.vintage:*",
    "org.assertj:*",
    "org.hamcrest:*",
    "org.mockito:*",
    "com.google.truth:*",
    "org.slf4j:*",
    "com.google.guava:guava:*",
];

const PLAIN_PLUGINS: &[&str] = &[
    "java",
    "java-library",
    "application",
    "jacoco",
    "maven-publish",
    "jvm",
    "org.jetbrains.kotlin.jvm",
];

#[derive(Default)]
pub enum Build {
    /// There is none, or it is not self-contained.
    #[default]
    Unknown,
    Maven {
        includes: Vec<String>,
        excludes: Vec<String>,
    },
    Gradle {
        uses_platform: bool,
        has_vintage_engine: bool,
    },
}

impl Build {
    /// The build whose default test sources hold `path`.
    pub fn of(context: &Context, path: &str) -> Arc<Build> {
        let module = paths::ancestors(path)
            .find(|it| paths::relative(path, it).is_some_and(|it| it.starts_with("src/test/")));
        let Some(module) = module else { return Arc::default() };
        context.memo(module, || {
            let is_build = |name: &&String| {
                name.contains(".gradle") || *name == "pom.xml" || *name == "build.xml"
            };
            let builds_in = |folder| {
                context.project.files_in(folder).unwrap_or_default().iter().filter(is_build)
            };
            let has_outer_build = !module.is_empty()
                && paths::ancestors(module).any(|it| builds_in(it).next().is_some());
            let read =
                |name: &str| context.project.text(&paths::join(module, name)).unwrap_or_default();
            let (settings, builds): (Vec<&String>, Vec<&String>) =
                builds_in(module).partition(|it| it.starts_with("settings."));
            let are_settings_plain = settings
                .iter()
                .all(|name| !read(name).contains('{') && !read(name).contains("apply"));
            match builds[..] {
                [name] if name == "pom.xml" => maven(&read(name)),
                [name]
                    if name.starts_with("build.gradle")
                        && !has_outer_build
                        && are_settings_plain =>
                {
                    gradle(&read(name))
                }
                _ => None,
            }
            .unwrap_or_default()
        })
    }

    /// Why the build does not run a test. `class` is the full name of its outermost class.
    pub fn exclusion(&self, class: &str, runner: Runner) -> Option<Status> {
        match (self, runner) {
            (Build::Maven { includes, excludes }, _) => {
                let class = class.replace('.', "/");
                let selects =
                    |patterns: &[String]| patterns.iter().any(|pattern| selects(pattern, &class));
                if selects(excludes) {
                    return Some(Status::opted_out("Surefire's `excludes` name its class"));
                }
                (!selects(includes)).then(|| {
                    Status::missed("its class's name does not match Surefire's `includes`")
                })
            }
            (Build::Gradle { uses_platform: false, .. }, Runner::Jupiter) => {
                Some(Status::missed("the Gradle build never calls `useJUnitPlatform()`"))
            }
            (
                Build::Gradle { uses_platform: true, has_vintage_engine: false },
                Runner::JUnit3 | Runner::JUnit4,
            ) => Some(Status::missed(
                "the Gradle build runs the JUnit Platform without the Vintage engine",
            )),
            _ => None,
        }
    }
}

/// Surefire also takes a pattern without its extension or its folders, so both are let go.
pub(super) fn selects(pattern: &str, class: &str) -> bool {
    let pattern =
        [".java", ".class", ".kt", ".*"].iter().fold(pattern, |it, end| it.trim_end_matches(end));
    let pattern = format!("**/{}", pattern.trim_start_matches("**/").replace('.', "/"));
    let glob = globset::GlobBuilder::new(&pattern).literal_separator(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(class))
}

fn maven(text: &str) -> Option<Build> {
    const REDIRECTS: &[&str] = &[
        "profile",
        "suiteXmlFiles",
        "test",
        "includesFile",
        "excludesFile",
        "testSourceDirectory",
        "extension",
    ];
    let pom = Pom::parse(text).ok()?;
    let named = |name: &'static str| pom.named(name);
    let artifacts = || named("artifactId").filter_map(|it| Some((it.text()?, it.parent()?)));
    let runs_tests_too = |name| {
        matches_any(
            &["*failsafe*", "*scalatest*", "*junit-platform*", "*kotest*", "*antrun*", "exec-*"],
            name,
        )
    };
    let surefire: Vec<_> = artifacts()
        .filter(|(name, _)| *name == "maven-surefire-plugin")
        .map(|(_, it)| it)
        .collect();
    let settings = |tag: &'static str| {
        surefire.iter().flat_map(|it| it.descendants()).filter(move |it| it.has_tag_name(tag))
    };
    let patterns = |tag| -> Vec<String> {
        settings(tag)
            .filter_map(|it| it.text())
            .flat_map(|it| it.split(','))
            .map(|it| it.trim().to_owned())
            .collect()
    };
    let (mut includes, excludes) = (patterns("include"), patterns("exclude"));
    let is_computed = includes.iter().chain(&excludes).any(|it| it.contains(['$', '%', '!', '#']));
    let is_redirected = REDIRECTS.iter().any(|name| named(name).next().is_some())
        || named("parent").any(|it| !is_plain_parent(it))
        || text.contains("surefire.inc");
    if is_redirected
        || is_computed
        || settings("execution").next().is_some()
        || artifacts().any(|(name, _)| runs_tests_too(name))
    {
        return None;
    }
    if includes.is_empty() {
        includes.extend(SUREFIRE_DEFAULTS.iter().copied().map(String::from));
    }
    Some(Build::Maven { includes, excludes })
}

/// Spring Boot's parent leaves Surefire's patterns alone since its second version.
fn is_plain_parent(parent: roxmltree::Node) -> bool {
    let child = |name: &str| pom::child(parent, name);
    child("artifactId") == Some("spring-boot-starter-parent")
        && child("version").is_some_and(|it| !it.starts_with("1."))
}

fn gradle(text: &str) -> Option<Build> {
    const REDIRECTS: &[&str] = &[
        "apply from",
        "apply(from",
        "libs.",
        "project(",
        "files(",
        "fileTree",
        "testing",
        "useTestNG",
        "register",
        "task ",
        "create",
        "alias",
        "sourceSets",
        "kotlin(\"test",
        "subprojects",
        "allprojects",
        "`",
    ];
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    let quoted = |line: &'_ str| line.split(['\'', '"']).nth(1).unwrap_or_default().to_owned();
    let is_plain = |statement: &str| {
        let first_word =
            statement.trim().split(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
        match first_word {
            "id" | "apply" | "kotlin" if statement.contains(['\'', '"']) => {
                PLAIN_PLUGINS.contains(&quoted(statement).as_str())
            }
            _ if matches_any(
                &["*mplementation", "*untimeOnly", "api", "*ompile", "*untime"],
                first_word,
            ) =>
            {
                matches_any(PLAIN_LIBRARIES, &quoted(statement))
            }
            _ => true,
        }
    };
    let is_self_contained = code.split(['\n', ';', '{', '}']).all(is_plain)
        && !REDIRECTS.iter().any(|it| code.contains(it));
    is_self_contained.then(|| Build::Gradle {
        uses_platform: code.contains("useJUnitPlatform"),
        has_vintage_engine: code.contains("junit-vintage"),
    })
}
