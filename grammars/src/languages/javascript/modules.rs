//! ES modules and CommonJS. An export of either kind becomes a top-level binding.

use crate::concrete::Syntax;
use crate::escape::unquote;
use crate::tree::*;

/// `require("module")` or `import("module")`.
pub(super) fn required(call: Syntax) -> Option<Kind> {
    if !matches!(call.field_text("function"), "require" | "import") {
        return None;
    }
    let module = call.field_children("arguments").next().filter(|it| it.kind() == "string")?;
    Some(Kind::Module(unquote(module.text()).into()))
}

/// An assignment to `module.exports` or to one of its members.
pub(super) fn exported(assignment: Syntax) -> Option<Kind> {
    let place = assignment.field("left")?;
    let is_exports = |text| matches!(text, "exports" | "module.exports");
    if is_exports(place.field_text("object")) {
        return Some(export_as(place.field_text("property"), assignment.lower_field("right")));
    }
    is_exports(place.text()).then(|| export_whole(assignment.lower_field("right")))
}

fn export_as(name: &str, value: Node) -> Kind {
    if value.as_name() == Some(name) {
        return Kind::Opaque(vec![value]);
    }
    let span = value.span;
    mentioning(vec![Kind::declare(vec![Target::whole(name)], value).at(span)], [name], span)
}

/// Adds a mention of each exported name, so that nothing exported looks unused.
fn mentioning<'a>(
    mut declarations: Vec<Node>,
    names: impl IntoIterator<Item = &'a str>,
    span: Span,
) -> Kind {
    let mentions = names.into_iter().map(|name| Kind::Name(name.into()).at(span));
    declarations.push(Kind::Opaque(mentions.collect()).at(span));
    Kind::Group(declarations)
}

fn export_whole(value: Node) -> Kind {
    let span = value.span;
    match value.kind {
        Kind::Collection(items) => {
            let export = |Argument { label, value }| match (label, value.kind) {
                (Some(name), kind) => export_as(&name, kind.at(value.span)).at(value.span),
                (None, Kind::Operator { mut operands, .. }) => {
                    Kind::ImportAll(Box::new(operands.pop().unwrap_or_default())).at(span)
                }
                (None, kind) => kind.at(value.span),
            };
            Kind::Group(items.into_iter().map(export).collect())
        }
        kind => export_as("default", kind.at(span)),
    }
}

pub(super) fn import(statement: Syntax) -> Kind {
    let span = statement.span();
    let source = statement.descendants().find(|part| part.role() == "source");
    let module = unquote(source.map_or("", Syntax::text));
    let bind = |name: &str, member| Kind::import(name, module, member, span).at(span);
    let mut bindings = Vec::new();
    for part in statement.children().flat_map(Syntax::children) {
        match part.kind() {
            // A default import is the module itself, as it is for a CommonJS module.
            "identifier" => bindings.push(bind(part.text(), None)),
            "namespace_import" => bindings.extend(part.first().map(|name| bind(name.text(), None))),
            "named_imports" => bindings.extend(specifiers(part).map(|(name, member)| {
                bind(name, Some(member).filter(|member| *member != "default"))
            })),
            _ => {}
        }
    }
    if bindings.is_empty() { Kind::Module(module.into()) } else { Kind::Group(bindings) }
}

/// The new name and the old of each `old as new`.
fn specifiers(list: Syntax<'_>) -> impl Iterator<Item = (&str, &str)> {
    list.children().map(|specifier| {
        let old = specifier.field_text("name");
        (specifier.field("alias").map_or(old, Syntax::text), old)
    })
}

pub(super) fn export(statement: Syntax) -> Kind {
    let span = statement.span();
    let module = statement.field("source").map(|source| unquote(source.text()));
    if let Some(list) = statement.child("export_clause") {
        let export = |(new, old): (&str, &str)| match module {
            Some(module) => Kind::import(new, module, Some(old), span).at(span),
            None => export_as(new, Kind::Name(old.into()).at(span)).at(span),
        };
        return Kind::Group(specifiers(list).map(export).collect());
    }
    if let Some(module) = module {
        return match statement.child("namespace_export").and_then(Syntax::first) {
            Some(name) => Kind::import(name.text(), module, None, span),
            None => Kind::import_all(module, span),
        };
    }
    let Some(declaration) = statement.field("declaration") else {
        return export_whole(statement.children().last().map(Syntax::lower).unwrap_or_default());
    };
    let mut parts = vec![declaration.lower()];
    let name = declaration.field("name").filter(|_| statement.has("default"));
    parts.extend(name.map(|name| export_as("default", name.lower()).at(span)));
    let declared = [declaration].into_iter().chain(declaration.children());
    mentioning(parts, declared.filter_map(|each| each.field("name")).map(Syntax::text), span)
}
