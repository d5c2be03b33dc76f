//! ArchUnit's fields, each of which holds a rule that its engine checks.

use super::classes;
use crate::collect::Found;
use crate::model::{File, Grade, Status};
use crate::resolve::ClassRef;

pub(super) fn rules(file: File<'_>) -> Vec<Found<'_>> {
    let mut rules = Vec::new();
    if !file.facts.imports.iter().any(|module| module.starts_with("com.tngtech.archunit")) {
        return rules;
    }
    for field in &file.facts.marked_fields {
        let is_marked = |wanted: &str| field.marks.iter().any(|mark| mark == wanted);
        if !is_marked("ArchTest") {
            continue;
        }
        let class = ClassRef { file, id: field.class };
        let found = Found {
            name: field.name.as_str().into(),
            name_span: field.name_span,
            span: field.span,
            outer_check: Some(Grade::Strong),
            is_skipped: is_marked("ArchIgnore"),
            ..Found::new(class.body(), "archunit").collected_by("its `@ArchTest` annotation")
        };
        let id = format!("{}#{}", classes::full_name(class, "$"), field.name);
        rules.push(found.with(Status::Runs, id));
    }
    rules
}
