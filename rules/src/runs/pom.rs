//! Maven's `pom.xml`.

use goesred_grammars::Lines;
use roxmltree::{Document, Node};

use super::{Effect, Switch, Unreadable};

/// The plugins whose `skip`, `includes` and `excludes` are about tests.
const TEST_PLUGINS: [&str; 3] = ["surefire", "failsafe", "scalatest"];

pub(crate) struct Pom<'t>(Document<'t>);

impl<'t> Pom<'t> {
    pub fn parse(text: &'t str) -> Result<Pom<'t>, Unreadable> {
        Document::parse(text)
            .map(Pom)
            .map_err(|fault| Unreadable(format!("it is not XML: {fault}")))
    }

    /// Every element with this tag.
    pub fn named(&self, tag: &'static str) -> impl Iterator<Item = Node<'_, 't>> {
        self.0.descendants().filter(move |node| node.has_tag_name(tag))
    }

    /// The settings that hold for a plain `mvn test`.
    pub(super) fn switches(&self) -> Vec<Switch> {
        let lines = Lines::of(self.0.input_text());
        let mut switches = Vec::new();
        for element in self.0.descendants().filter(Node::is_element) {
            let Some(effect) = self.effect(element) else { continue };
            if !element.ancestors().any(is_dormant_profile) {
                switches.push(Switch { effect, line: lines.line(element.range().start as u32) });
            }
        }
        switches
    }

    fn effect(&self, element: Node) -> Option<Effect> {
        let value = element.text()?.trim();
        let is_on = value == "true";
        let is_for_tests = || element.ancestors().any(is_test_plugin);
        Some(match element.tag_name().name() {
            "testFailureIgnore" | "maven.test.failure.ignore" if is_on => Effect::IgnoresFailure,
            "skipTests" | "maven.test.skip" if is_on => Effect::RunsNothing,
            "skip" if is_on && is_for_tests() => Effect::RunsNothing,
            "rerunFailingTestsCount" | "surefire.rerunFailingTestsCount"
                if value.parse::<u32>().is_ok_and(|count| count > 0) =>
            {
                Effect::Retries
            }
            "excludedGroups" => Effect::Filters(value.to_owned()),
            "exclude" if is_for_tests() => Effect::Excludes(value.to_owned()),
            "include" | "test" if is_for_tests() => Effect::of_selection(value),
            _ => return None,
        })
    }
}

/// The text of the child with this tag.
pub(crate) fn child<'d>(parent: Node<'d, '_>, tag: &str) -> Option<&'d str> {
    parent.children().find(|node| node.has_tag_name(tag))?.text()
}

fn is_test_plugin(node: Node) -> bool {
    node.has_tag_name("plugin")
        && child(node, "artifactId")
            .is_some_and(|name| TEST_PLUGINS.iter().any(|plugin| name.contains(plugin)))
}

fn is_dormant_profile(node: Node) -> bool {
    let activates = |inner: Node| child(inner, "activeByDefault") == Some("true");
    node.has_tag_name("profile") && !node.children().any(activates)
}
