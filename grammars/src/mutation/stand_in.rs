//! The fixed value that a Python or JavaScript function returns in place of its own.
//!
//! It is of the same kind as the real one where that shows, so that a test gets as far as its
//! check: `report()["total"]` crashes on `1`, and fails its check on `{"total": 1}`.

use super::Dialect;
use crate::concrete::Syntax;

const NUMBER: &str = "1";
const TEXT: &str = r#""XX""#;
const TEXTS: &str = r#"["XX"]"#;
const RECORD: &str = r#"{"XX": 1}"#;
/// Past these, a part of the value is just a number.
const DEEPEST: usize = 4;
const LONGEST_BYTES: usize = 1000;

/// A value for `function`, on one line. It is never empty, zero or false.
pub(super) fn of(function: Syntax, body: Syntax, dialect: &dyn Dialect) -> String {
    let mut own = Vec::new();
    gather(body, dialect, &mut own);
    let shapes = Shapes { own: &own };
    let returns = own.iter().rev().filter(|node| node.kind() == "return_statement");
    // An arrow function's body may be its value.
    let mut values = returns.filter_map(|statement| statement.first()).chain([body]);
    let shown = values.find_map(|value| shapes.like(value, 0));
    let declared = || of_type(function.field_text("return_type"));
    let value = shown.filter(|value| value.len() <= LONGEST_BYTES);
    value.unwrap_or_else(|| declared().unwrap_or(NUMBER).to_owned())
}

/// What takes the place of a returned `value`, if the function's type has a zero and that is another.
/// An emptied function gives nothing at all, which `!= 0` and `!= ""` let pass.
pub(super) fn zero(function: Syntax, value: Syntax) -> Option<&'static str> {
    let annotation = function.field_text("return_type");
    let zero = match of_type(annotation) {
        Some(TEXT) => r#""""#,
        Some(RECORD) => "{}",
        Some(_) => "[]",
        None if matches!(annotation.trim_start_matches([':', ' ']), "int" | "float" | "number") => {
            "0"
        }
        None => return None,
    };
    (value.text().replace('\'', "\"") != zero && value.text() != "0.0").then_some(zero)
}

/// The returns and the assignments of a body, without those of the functions inside it.
fn gather<'a>(node: Syntax<'a>, dialect: &dyn Dialect, found: &mut Vec<Syntax<'a>>) {
    for child in node.children() {
        if matches!(child.kind(), "return_statement" | "assignment" | "variable_declarator") {
            found.push(child);
        } else if dialect.body(child).is_none() {
            gather(child, dialect, found);
        }
    }
}

struct Shapes<'s, 'a> {
    own: &'s [Syntax<'a>],
}

impl Shapes<'_, '_> {
    /// A value of the kind that `value` is written as.
    fn like(&self, value: Syntax, depth: usize) -> Option<String> {
        if depth > DEEPEST {
            return None;
        }
        let part = |node: Syntax| self.like(node, depth + 1).unwrap_or_else(|| NUMBER.to_owned());
        match value.kind() {
            "string" if value.text().starts_with('b') => Some(format!("b{TEXT}")),
            "string" | "concatenated_string" | "template_string" => Some(TEXT.to_owned()),
            "parenthesized_expression" | "as_expression" => self.like(value.first()?, depth),
            "identifier" => self.like(self.first_value(value.text())?, depth + 1),
            "list" | "array" | "list_comprehension" => Some(format!("[{}]", part(value.first()?))),
            "tuple" | "expression_list" => {
                let items: Vec<String> = value.children().map(part).collect();
                (items.len() > 1).then(|| format!("({})", items.join(", ")))
            }
            "dictionary" | "object" => {
                let mut entries = Vec::new();
                for entry in value.children() {
                    let Some(key) = plain_key(entry) else { continue };
                    let value = entry.field("value").unwrap_or(entry);
                    entries.push(format!("{key}: {}", part(value)));
                }
                (!entries.is_empty()).then(|| format!("{{{}}}", entries.join(", ")))
            }
            "call" | "call_expression" => {
                let callee = value.field("function")?;
                let method = callee.field("attribute").or(callee.field("property"))?;
                of_method(method.text()).map(String::from)
            }
            _ => None,
        }
    }

    /// What a variable of the function starts with.
    fn first_value(&self, name: &str) -> Option<Syntax<'_>> {
        let sets_it =
            |node: &&Syntax| [node.field_text("left"), node.field_text("name")].contains(&name);
        let assignment = self.own.iter().find(sets_it)?;
        assignment.field("right").or(assignment.field("value"))
    }
}

/// The key of an entry, if it needs nothing that the function computes.
fn plain_key<'a>(entry: Syntax<'a>) -> Option<&'a str> {
    let key = entry.field("key").unwrap_or(entry);
    let is_plain = match key.kind() {
        "string" => !key.has("interpolation") && !key.text().contains('\n'),
        kind => matches!(kind, "property_identifier" | "shorthand_property_identifier"),
    };
    is_plain.then(|| key.text())
}

fn of_method(name: &str) -> Option<&'static str> {
    match name {
        "join" | "format" | "strftime" | "strip" | "trim" | "toString" | "toFixed" => Some(TEXT),
        "split" | "splitlines" => Some(TEXTS),
        _ => None,
    }
}

/// For an annotation such as `Optional[str]` or `: Promise<string[]>`.
fn of_type(annotation: &str) -> Option<&'static str> {
    let is_wrapper =
        |word: &&str| matches!(*word, "" | "Optional" | "Promise" | "typing" | "readonly");
    let words = annotation.split(|character: char| !character.is_alphanumeric());
    let mut words = words.filter(|word| !is_wrapper(word));
    let is_array = annotation.contains("[]");
    match (words.next()?, words.next()) {
        ("string", _) if is_array => Some(TEXTS),
        ("list" | "List" | "Sequence" | "Array", Some("str" | "string")) => Some(TEXTS),
        ("list" | "List" | "Sequence" | "Array", _) => Some("[1]"),
        ("dict" | "Dict" | "Mapping" | "Record", _) => Some(RECORD),
        ("str" | "string", _) => Some(TEXT),
        _ => is_array.then_some("[1]"),
    }
}
