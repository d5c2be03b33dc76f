//! Items and their attributes.

use super::Rust;
use super::expressions::targets;
use crate::concrete::Syntax;
use crate::escape::unquote;
use crate::tree::*;

impl Rust {
    /// Lowers a list of items or statements, giving each the attributes written before it.
    pub(super) fn statements(&self, list: Syntax) -> Vec<Node> {
        let mut statements = Vec::new();
        let mut attributes: Vec<Node> = Vec::new();
        for child in list.children() {
            if child.kind() == "attribute_item" {
                attributes.extend(outer_attribute(child));
                continue;
            }
            let mut statement = match child.kind() {
                "inner_attribute_item" => file_attribute(child),
                _ => child.lower(),
            };
            let attributes = std::mem::take(&mut attributes);
            if let Some(first) = attributes.first() {
                // An attribute's span starts inside its `#[`.
                let start = first.span.start.saturating_sub(2);
                if start < statement.span.start && statement.span.start - start < 1 << 16 {
                    statement.span.start = start;
                }
            }
            match &mut statement.kind {
                Kind::Function(function) => function.attributes = attributes,
                Kind::Class(class) => _ = class.attributes.splice(..0, attributes),
                Kind::Nothing => continue,
                _ => {}
            }
            statements.push(statement);
        }
        statements
    }

    pub(super) fn module(&self, node: Syntax) -> Kind {
        let name = node.field_text("name").trim_start_matches("r#").into();
        let Some(body) = node.field("body") else {
            return Kind::class(Class { name, form: ClassForm::Mount, ..Class::default() });
        };
        self.module_depth.update(|depth| depth + 1);
        let body = self.statements(body);
        self.module_depth.update(|depth| depth - 1);
        Kind::class(Class { name, form: ClassForm::Namespace, body, ..Class::default() })
    }

    pub(super) fn implementation(&self, node: Syntax) -> Kind {
        let owner =
            node.field("type").or(node.field("name")).map(Syntax::lower).unwrap_or_default();
        Kind::class(Class {
            name: owner.last_name().unwrap_or("_").into(),
            form: ClassForm::Extension,
            bases: node.field("trait").into_iter().map(Syntax::lower).collect(),
            body: node.field("body").map(|body| self.statements(body)).unwrap_or_default(),
            ..Class::default()
        })
    }

    pub(super) fn imports(&self, node: Syntax) -> Kind {
        let mut bindings = Vec::new();
        if let Some(tree) = node.field("argument") {
            self.import(tree, &[], &mut bindings);
        }
        Kind::Group(bindings)
    }

    fn import<'a>(&self, tree: Syntax<'a>, prefix: &[&'a str], bindings: &mut Vec<Node>) {
        let extended = |path: Option<Syntax<'a>>| {
            let segments = path.map_or("", Syntax::text).split("::").map(str::trim);
            let segments = prefix.iter().copied().chain(segments.filter(|it| !it.is_empty()));
            let mut segments: Vec<&str> = segments.collect();
            if segments.len() > 1 && segments.last() == Some(&"self") {
                segments.pop();
            }
            segments
        };
        let span = tree.span();
        let (path, alias) = match tree.kind() {
            "use_list" => return tree.children().for_each(|it| self.import(it, prefix, bindings)),
            "scoped_use_list" => {
                let prefix = extended(tree.field("path"));
                return tree
                    .field_children("list")
                    .for_each(|it| self.import(it, &prefix, bindings));
            }
            "use_wildcard" => {
                let module = self.imported_path(&extended(tree.first()), span);
                return bindings.push(Kind::ImportAll(Box::new(module)).at(span));
            }
            "use_as_clause" => {
                (extended(tree.field("path")), tree.field("alias").map(Syntax::text))
            }
            _ => (extended(Some(tree)), None),
        };
        if let Some(name) = alias.or(path.last().copied()) {
            let value = self.imported_path(&path, span);
            bindings.push(Kind::declare(vec![Target::whole(name)], value).at(span));
        }
    }

    fn imported_path(&self, segments: &[&str], span: Span) -> Node {
        const LONGEST: usize = 32;
        let levels = segments.iter().take_while(|segment| **segment == "super").count();
        let root = match segments.first() {
            Some(_) if levels > 0 => self.parent_module(levels),
            first => Kind::Module(first.copied().unwrap_or_default().into()),
        };
        let members = segments.iter().skip(levels.max(1)).take(LONGEST);
        members.fold(root.at(span), |object, name| Kind::member(object, *name).at(span))
    }
}

/// `#![…]` stands as a call of `#!` on the attribute.
fn file_attribute(node: Syntax) -> Node {
    let arguments = node.first().map(|inner| attribute(inner).into()).into_iter().collect();
    Kind::call(Kind::Name("#!".into()).at(node.span()), arguments, CallStyle::Macro).at(node.span())
}

/// `#[derive(Debug, Label)]` stands as itself and as one name for each macro: `#derive Debug`, …
fn outer_attribute(item: Syntax) -> Vec<Node> {
    let Some(node) = item.first() else { return Vec::new() };
    let mut attributes = vec![attribute(node)];
    if node.first().is_some_and(|path| path.text() == "derive") {
        for path in node.field_text("arguments").split(['(', ',', ')']) {
            let name = path.trim();
            if !name.is_empty() {
                attributes.push(Kind::Name(format!("#derive {name}").into()).at(node.span()));
            }
        }
    }
    attributes
}

/// `#[path(…)]` as a call whose one argument is the text of its arguments, without white space
/// if it is a condition.
fn attribute(node: Syntax) -> Node {
    let path = node.first();
    let given = node.field("arguments").or(node.field("value"));
    let written = match given {
        Some(condition) if path.is_some_and(|path| path.text().starts_with("cfg")) => {
            Some(unquote(condition.text()).split_whitespace().collect::<Text>())
        }
        other => other.map(|arguments| unquote(arguments.text()).into()),
    };
    let arguments = written.map(|text| Kind::text(text).at(given.unwrap_or(node).span()).into());
    let callee = Kind::Name(format!("#{}", path.map_or("", Syntax::text).replace(' ', "")).into());
    Kind::call(callee.at(node.span()), arguments.into_iter().collect(), CallStyle::Plain)
        .at(node.span())
}

pub(super) fn function(node: Syntax) -> Kind {
    let parameters = node.field_children("parameters").filter(|it| it.kind() == "parameter");
    let returns = node.field("return_type").filter(|written| written.kind() != "unit_type");
    let is_async = node.child("function_modifiers").is_some_and(|words| words.has("async"));
    let visibility = match node.has("visibility_modifier") {
        true => Visibility::Public,
        false => Visibility::Private,
    };
    let mut function = Function {
        parameters: parameters.map(typed_targets).collect(),
        returns: returns.map(Syntax::lower),
        modifiers: Modifiers { is_async, visibility, ..Modifiers::default() },
        ..node.named_function()
    };
    if let Kind::Block { statements, yields } = &mut function.body.kind {
        *yields &= function.returns.is_some();
        // An empty function with bounds, or with parameters that it ignores by name, is there
        // for the compiler to check.
        let ignores = |it: Syntax| it.field_text("pattern").starts_with('_');
        let is_constrained = node.field("type_parameters").is_some()
            || (!function.parameters.is_empty() && node.field_children("parameters").all(ignores));
        if statements.is_empty() && is_constrained {
            statements.push(Kind::StaticCheck.at(function.name_span));
        }
    }
    Kind::function(function)
}

/// The names in `node`'s pattern, with its declared type.
pub(super) fn typed_targets(node: Syntax) -> Vec<Target> {
    let mut targets = targets(node.field("pattern").unwrap_or(node));
    if let [only] = &mut targets[..]
        && only.part == Part::Whole
    {
        only.declared_type = node.field("type").map(Syntax::lower);
    }
    targets
}

pub(super) fn structure(node: Syntax) -> Kind {
    let fields = node.field_children("body").filter(|field| field.kind() == "field_declaration");
    // Those of its fields and variants are for the macros that it derives.
    let inner = node.descendants().filter(|part| part.kind() == "attribute_item");
    Kind::class(Class {
        name: node.field_text("name").into(),
        attributes: inner.flat_map(outer_attribute).collect(),
        body: fields.map(|field| constant(field).at(field.span())).collect(),
        ..Class::default()
    })
}

pub(super) fn constant(node: Syntax) -> Kind {
    let target = Target::typed(node.field_text("name"), node.field("type").map(Syntax::lower));
    let binding = Kind::declare(vec![target], node.lower_field("value"));
    // A constant with no name is there for the compiler to check.
    if node.field_text("name") == "_" {
        return Kind::Group(vec![binding.at(node.span()), Kind::StaticCheck.at(node.span())]);
    }
    binding
}
