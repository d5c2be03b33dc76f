//! The tests that a build's only test task leaves out by a pattern or a tag.
//!
//! Unlike a default, such a filter holds whatever parents and plugins the build has.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{build, classes};
use crate::collect::Found;
use crate::model::{Status, paths};
use crate::resolve::Context;
use crate::runs::pom::Pom;
use crate::vocabulary::matches;

#[derive(Default)]
pub(super) struct Filters {
    /// Patterns for the paths of classes.
    classes: Vec<String>,
    /// Patterns for the full names of classes and methods.
    names: Vec<String>,
    tags: Vec<String>,
}

impl Filters {
    pub fn of(context: &Context, path: &str) -> Arc<Filters> {
        let Some((module, _)) = path.split_once("src/test/") else { return Arc::default() };
        context.memo(module, || {
            let text = |name: &str| context.project.text(&paths::join(module, name));
            let gradle = text("build.gradle")
                .or_else(|| text("build.gradle.kts"))
                .and_then(|it| gradle(&it));
            gradle.or_else(|| maven(&text("pom.xml")?)).unwrap_or_default()
        })
    }

    pub fn exclusion(&self, test: &Found) -> Option<Status> {
        let class =
            test.class.filter(|_| self.classes.len() + self.names.len() + self.tags.len() > 0)?;
        let name = classes::full_name(class, "$");
        let simple = name.rsplit('.').next().unwrap_or_default();
        let names =
            [&name, simple].map(|class| [class.to_owned(), format!("{class}.{}", test.name)]);
        let holders = classes::nesting(class).map(|it| it.body()).chain([test.function]);
        let tags =
            holders.flat_map(|it| &it.facts().attributes).filter(|it| it.name.name() == "Tag");
        let is_excluded = self.classes.iter().any(|it| build::selects(it, &name.replace('.', "/")))
            || self
                .names
                .iter()
                .any(|pattern| names.as_flattened().iter().any(|it| matches(pattern, it)))
            || tags
                .filter_map(|it| it.argument(""))
                .any(|tag| self.tags.iter().any(|it| it == tag));
        is_excluded.then(|| Status::opted_out("a filter of the build's test task leaves it out"))
    }
}

fn gradle(text: &str) -> Option<Filters> {
    static TASK: LazyLock<Regex> = LazyLock::new(|| {
        let task = r#"(?:tasks\.)?test|tasks\.named(?:<Test>)?\(["']test["']\)|tasks\.withType(?:<Test>|\(Test\))(?:\(\))?(?:\.configureEach)?"#;
        Regex::new(&format!(r"(?ms)^(?:{task}) *\{{(.*?)^\}}")).expect("the pattern is valid")
    });
    let has_other_task = [
        "type: Test",
        ", Test)",
        "ing<Test>",
        "register<Test>",
        "create<Test>",
        "task<Test>",
        "Test::class",
        "JvmTestSuite",
    ];
    let block = text.contains("exclude").then(|| TASK.captures(text))??.get(1)?.as_str();
    if has_other_task.iter().any(|it| text.contains(it))
        || block.contains("if (")
        || block.contains("if(")
    {
        return None;
    }
    let quoted = |keyword: &str| -> Vec<String> {
        let statements =
            block.split(['\n', '{', '}']).filter_map(|it| it.trim().strip_prefix(keyword));
        let arguments = statements.filter(|it| it.starts_with([' ', '(']));
        arguments
            .flat_map(|it| it.split(['"', '\'']).skip(1).step_by(2))
            .map(String::from)
            .collect()
    };
    Some(Filters {
        classes: quoted("exclude"),
        names: quoted("excludeTestsMatching"),
        tags: quoted("excludeTags"),
    })
}

fn maven(text: &str) -> Option<Filters> {
    if !text.contains("<excludedGroups>") || text.contains("<profile>") || text.contains("failsafe")
    {
        return None;
    }
    let pom = Pom::parse(text).ok()?;
    let groups = pom.named("excludedGroups");
    let groups = groups.filter(|it| !it.ancestors().any(|it| it.has_tag_name("execution")));
    let tags = groups.filter_map(|it| it.text()).flat_map(|it| it.split(','));
    Some(Filters { tags: tags.map(|it| it.trim().to_owned()).collect(), ..Filters::default() })
}
