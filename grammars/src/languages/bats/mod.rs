//! Bats: Bash with `@test "title" { … }`, run so that any command that fails ends its test.

mod commands;
mod conditions;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::unquote;
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};
use commands::{Position, statements};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "bats", extensions: &["bats"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_bash::LANGUAGE.into());

const MARK: &str = "@test";
/// Stands for the body of a test that the grammar cannot read. It is a command that cannot fail.
const BLANKED: &str = " : unreadable;";

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let mut text = as_bash(source.text);
    let mut table = GRAMMAR.parse(&text)?;
    if table.has_error() {
        text = without_broken_bodies(text, source.text)?;
        table = GRAMMAR.parse(&text)?;
    }
    let lower = |node: Syntax| match node.kind() {
        "function_definition" => definition(node, source.text),
        _ => word(node),
    };
    let document = Document::new(&table, &text, &lower);
    let mut tree = document.tree_of(statements(document.root().children(), Position::Inner));
    // A shell's brackets need not pair, as in `a)` of a `case`, so they are no evidence.
    tree.malformed.take_if(|malformed| malformed.reason != "a merge conflict");
    Ok(tree)
}

/// Writes the head of each test as that of a function, in as many bytes.
fn as_bash(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    for line in source.split_inclusive('\n') {
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        match head_length(&line[indent..]) {
            Some(length) => text.extend([
                &line[..indent],
                &"_".repeat(length - "() ".len()),
                "() ",
                &line[indent + length..],
            ]),
            None => text.push_str(line),
        }
    }
    // The grammar takes a carriage return for a part of a word.
    text.replace("\\\r\n", " \\\n").replace("\r\n", " \n")
}

/// The grammar seldom recovers from an error, so each test that has one when read alone is blanked.
fn without_broken_bodies(mut text: String, source: &str) -> Result<String, Refusal> {
    let marks = source.match_indices(MARK).map(|(at, _)| at);
    let heads = Vec::from_iter(marks.filter(|at| *at == 0 || source[..*at].ends_with('\n')));
    for (index, &start) in heads.iter().enumerate() {
        let written = &source[start..heads.get(index + 1).copied().unwrap_or(source.len())];
        let head = head_length(written.lines().next().unwrap_or_default());
        let Some((open, close)) = head.zip(written.rfind("\n}")) else { continue };
        let body = start + open + 1..start + close;
        if body.len() >= BLANKED.len() && GRAMMAR.parse(&text[start..body.end + 2])?.has_error() {
            let blank = BLANKED.to_owned() + &" ".repeat(body.len() - BLANKED.len());
            text.replace_range(body, &blank);
        }
    }
    Ok(text)
}

/// The length of `@test "title" ` at the start of a line, up to the bracket that opens its body.
fn head_length(line: &str) -> Option<usize> {
    let rest = line.strip_prefix(MARK).filter(|rest| rest.starts_with([' ', '\t']))?;
    let mut quote = None;
    let mut previous = ' ';
    for (at, letter) in rest.char_indices() {
        match quote {
            Some(open) if letter == open && (open == '\'' || previous != '\\') => quote = None,
            None if matches!(letter, '"' | '\'') && previous != '\\' => quote = Some(letter),
            None if letter == '{' && previous.is_whitespace() => return Some(MARK.len() + at),
            _ => {}
        }
        previous = letter;
    }
    None
}

/// A function, or a test as the call `test(title, closure)`. `source` is the file as it was written.
fn definition(node: Syntax, source: &str) -> Kind {
    let Some((name, block)) = node.field("name").zip(node.field("body")) else {
        return node.opaque();
    };
    let mut steps = statements(block.children(), Position::Last);
    if node.has_error() || block.text().get(1..).is_some_and(|body| body.starts_with(BLANKED)) {
        steps.insert(0, Kind::Unreadable(Vec::new()).at(block.span()));
    }
    let function = Function {
        name_span: name.span(),
        body: Kind::block(steps).at(block.span()),
        ..Function::default()
    };
    let head = Span { end: block.span().start, ..node.span() };
    let rest_of_line = source
        .get(head.end as usize + 1..)
        .and_then(|rest| rest.lines().next())
        .unwrap_or_default();
    let title = match head.of(source).strip_prefix(MARK) {
        Some(written) => title(written.trim()),
        // `name() { # @test`
        None if rest_of_line
            .trim()
            .strip_prefix('#')
            .is_some_and(|comment| comment.trim() == MARK) =>
        {
            Kind::text(name.text())
        }
        None => return Kind::function(Function { name: name.text().into(), ..function }),
    };
    let mut arguments =
        vec![title.at(head).into(), Kind::function(function).at(block.span()).into()];
    let mut above =
        source[..head.start as usize].lines().rev().skip_while(|line| line.trim().is_empty());
    if above.next().is_some_and(|line| line.contains("test_tags=") && line.contains("bats:focus")) {
        arguments.push(Argument::labelled("focus", Kind::Literal(Literal::Bool(true)).at(head)));
    }
    Kind::call(Kind::Name("bats_test".into()).at(head), arguments, CallStyle::Plain)
}

/// Bats takes the quotes off a title, and then reads it as if it stood in double ones.
fn title(written: &str) -> Kind {
    let inside = if written.starts_with(['"', '\'']) { unquote(written) } else { written };
    let is_computed = inside.replace("\\$", "").replace("\\`", "").contains(['$', '`']);
    let mut text = Text::default();
    let mut letters = inside.chars().peekable();
    while let Some(letter) = letters.next() {
        text.push(
            letters
                .next_if(|next| letter == '\\' && matches!(next, '"' | '$' | '`' | '\\'))
                .unwrap_or(letter),
        );
    }
    if is_computed { Kind::Template { text, parts: Vec::new() } } else { Kind::text(text) }
}

fn word(node: Syntax) -> Kind {
    match node.kind() {
        "word" | "number" | "string_content" => Kind::text(node.text()),
        "raw_string" => Kind::text(unquote(node.text())),
        "variable_name" | "special_variable_name" => Kind::Name(format!("${}", node.text()).into()),
        "simple_expansion" | "command_name" => node.lower_first().kind,
        "expansion" if node.tokens().count() == 3 => node.lower_first().kind,
        "string" | "concatenation" => {
            let mut parts = node.lower_children();
            match &parts[..] {
                [] => Kind::text(""),
                [_] => parts.remove(0).kind,
                _ => Kind::Template { text: node.text().trim_matches('"').into(), parts },
            }
        }
        // A failure inside one ends only that part.
        "command_substitution" | "process_substitution" => {
            Kind::Opaque(node.children().map(conditions::status).collect())
        }
        _ => node.opaque(),
    }
}
