//! The test sources that no folder's name gives away.

use crate::model::paths;
use crate::resolve::Context;

const RUNNERS: &[&str] = &[
    "import org.junit.",
    "import static org.junit.",
    "import junit.framework.",
    "import org.testng.",
    "import kotlin.test.",
    "import io.kotest.",
    "import org.scalatest.",
    "import munit.",
];

/// Whether the build compiles a file only for tests.
pub(super) fn is_built_for_tests(context: &Context, path: &str) -> bool {
    struct IsForTests(bool);
    let is_in = |module: &str| {
        let roots = context.memo(module, || TestRoots::read(context, module));
        roots.0.iter().any(|root| paths::relative(path, root).is_some())
    };
    context.memo(paths::folder(path), || IsForTests(paths::ancestors(path).any(is_in))).0
}

/// Whether a file imports a runner, which only test code can.
pub(super) fn imports_a_runner(context: &Context, path: &str) -> bool {
    context.text_contains(path, RUNNERS)
}

/// The folders that one module's build names as holding tests.
struct TestRoots(Vec<String>);

impl TestRoots {
    fn read(context: &Context, module: &str) -> TestRoots {
        let text = |name: &str| {
            let path = paths::join(module, name);
            context.project.has_file(&path).then(|| context.project.text(&path)).flatten()
        };
        let mut roots = Vec::new();
        // Android's plugin for a module of tests keeps them in `src/main`.
        let gradle = text("build.gradle.kts").or_else(|| text("build.gradle"));
        if gradle.is_some_and(|script| script.lines().any(applies_android_test)) {
            roots.push(paths::join(module, "src"));
        }
        if let Some(pom) = text("pom.xml").filter(|pom| pom.contains("<testSourceDirectory>"))
            && let Ok(pom) = roxmltree::Document::parse(&pom)
        {
            let folder = |tag: &str| {
                let written =
                    pom.descendants().find(|element| element.has_tag_name(tag))?.text()?;
                let folder = written
                    .trim()
                    .trim_start_matches("${project.basedir}")
                    .trim_start_matches("${basedir}");
                Some(paths::join(module, folder))
            };
            let product =
                folder("sourceDirectory").unwrap_or_else(|| paths::join(module, "src/main/java"));
            // A folder that holds the product too says nothing of any one file.
            let is_apart =
                |tests: &String| *tests != product && paths::relative(&product, tests).is_none();
            roots.extend(folder("testSourceDirectory").filter(is_apart));
        }
        TestRoots(roots)
    }
}

/// `id("com.android.test")` or `alias(libs.plugins.android.test)`, unless it is only made available.
fn applies_android_test(line: &str) -> bool {
    let line = line.trim();
    let names_it = [
        "com.android.test\"",
        "com.android.test'",
        "plugins.android.test)",
        "plugins.androidTest)",
    ];
    !line.starts_with("//")
        && !line.contains("false")
        && names_it.iter().any(|name| line.contains(name))
}
