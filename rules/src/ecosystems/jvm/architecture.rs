//! ArchUnit's fields, each of which holds a rule that its engine checks.

use std::sync::LazyLock;

use goesred_grammars::Span;
use regex::Regex;

use super::classes;
use crate::collect::Found;
use crate::model::{File, Grade, Status};
use crate::resolve::{ClassRef, Linker};

/// The facts keep no annotation of a field, so the text is searched for them.
pub(super) fn rules<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*@ArchTest\b(?:\s*(?:@[\w.]+(?:\([^()]*\))?|//.*\n|/\*(?s:.*?)\*/))*[^=(){};`]*?(\w+|`[^`]+`)\s*(?::[\w. ]+)?=")
            .expect("the pattern is valid")
    });
    if !file.facts.imports.iter().any(|it| it.starts_with("com.tngtech.archunit")) {
        return Vec::new();
    }
    let text = linker.context.project.text(file.path).unwrap_or_default();
    let rules = FIELD.captures_iter(&text).filter_map(|field| {
        let written = field.get(1)?;
        let name_span = Span { start: written.start() as u32, end: written.end() as u32 };
        let name = written.as_str().trim_matches('`');
        let (class, member) = ClassRef::all_in(file).find_map(|class| {
            let mut members = class.facts().members.named(name).iter();
            Some((class, members.find(|it| it.span.contains(name_span))?))
        })?;
        let found = Found {
            name: name.into(),
            name_span,
            span: member.span,
            outer_check: Some(Grade::Strong),
            is_skipped: field[0].contains("@ArchIgnore"),
            ..Found::new(class.body(), "archunit").collected_by("its `@ArchTest` annotation")
        };
        Some(found.with(Status::Runs, format!("{}#{name}", classes::full_name(class, "$"))))
    });
    rules.collect()
}
