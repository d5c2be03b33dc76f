//! The tests that `--deselect`, `-k`, `-m` or a hook takes out of every run of pytest.

use std::sync::LazyLock;

use regex::Regex;

use super::configuration::{self, Pytest};
use crate::collect::Found;
use crate::collect::commands::{self, flag_values};
use crate::model::{Attribute, File, Status, paths};
use crate::resolve::{Linker, Scope};

const HOOK: &str = "pytest_collection_modifyitems";

pub(super) fn apply<'p>(
    linker: &Linker<'_, 'p>,
    pytest: &Pytest,
    file: File<'p>,
    conftests: &[File<'p>],
    found: &mut [Found<'p>],
) {
    let (context, arguments) = (linker.context, pytest.arguments());
    let hooks = || conftests.iter().filter(|it| !it.facts.names.named(HOOK).is_empty());
    let dropped: Vec<Dropped> = hooks().flat_map(|it| dropped_by_hook(linker, *it)).collect();
    // The last flag wins, so one on a command line replaces that of the settings.
    let is_replaced = |flag: &str| {
        commands::any(context, file.path, |it| {
            it.has_flag(&["pytest", "tox"], &[flag]) || configuration::replaces_settings(it)
        })
    };
    let expression = |flag: &'static [&str; 1]| {
        flag_values(arguments, flag).last().filter(|_| !is_replaced(flag[0]))
    };
    let (keywords, markers) = (expression(&["-k"]), expression(&["-m"]));
    let prefixes: Vec<&str> = flag_values(arguments, &["--deselect"]).collect();
    if keywords.or(markers).is_none() && prefixes.is_empty() && dropped.is_empty() {
        return;
    }
    for test in found {
        let Some(id) = test.ids.first() else { continue };
        let id = paths::relative(id, &pytest.folder).unwrap_or(id);
        let attributes = attributes(linker, file, test);
        let marks = || {
            attributes
                .iter()
                .filter(|it| it.name.split().0.ends_with("mark"))
                .map(|it| it.name.name())
        };
        // A case, a decorator or a hook may bring ids and marks that are not in sight.
        let is_open = hooks().next().is_some()
            || marks().filter(|it| *it != "parametrize").count() < attributes.len();
        let answer = |is_found: bool, is_open: bool| (is_found || !is_open).then_some(is_found);
        let has_mark = |name: &str| answer(marks().any(|it| it == name), is_open);
        let has_keyword = |word: &str| {
            let is_found = [id]
                .into_iter()
                .chain(marks())
                .any(|it| it.to_lowercase().contains(&word.to_lowercase()));
            answer(is_found, is_open || !test.function.facts().parameters.is_empty())
        };
        let reason = if prefixes.iter().any(|it| id.starts_with(it.trim_start_matches("./"))) {
            "pytest's `addopts` deselects it"
        } else if keywords.and_then(|it| evaluate(it, &has_keyword)) == Some(false) {
            "the `-k` in pytest's `addopts` leaves it out"
        } else if markers.and_then(|it| evaluate(it, &has_mark)) == Some(false) {
            "the `-m` in pytest's `addopts` leaves it out"
        } else if dropped.iter().any(|it| it.drops(&test.name, id)) {
            "a hook in a `conftest.py` takes it out"
        } else {
            continue;
        };
        test.exclude(Status::opted_out(reason));
    }
}

/// Those of the test, of its classes and of its module.
fn attributes<'p>(linker: &Linker<'_, 'p>, file: File<'p>, test: &Found<'p>) -> Vec<&'p Attribute> {
    let classes = test.class.map(|it| linker.lineage(it).classes.clone()).unwrap_or_default();
    let around = classes.into_iter().map(|it| it.body()).chain(test.function.enclosing());
    let holders = around.chain([test.function, Scope::top_of(file).function]);
    holders.flat_map(|it| &it.facts().attributes).collect()
}

enum Dropped {
    Named(String),
    NameHolds(String),
    IdHolds(String),
}

impl Dropped {
    fn drops(&self, name: &str, id: &str) -> bool {
        match self {
            Dropped::Named(text) => name == text,
            Dropped::NameHolds(text) => name.contains(text),
            Dropped::IdHolds(text) => id.contains(text),
        }
    }
}

/// What a hook takes out, if its first statement is `items[:] = [… if …]` with a literal condition.
fn dropped_by_hook(linker: &Linker, conftest: File) -> Vec<Dropped> {
    static FILTER: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"(?-u)\Adef \w+\([\w\s,:.=\[\]]*\)[\w >-]*:\s*items\[:\] = \[\s*\w+\s+for \w+ in items\s+if ";
        let named = r#"\w+\.name (?:!= |not in [(\[{])(?<names>[\w\s"',]+)[)\]}]?"#;
        let holds = r#"["'](?<part>[\w/.:-]+)["'] not in \w+\.(?<field>name|nodeid)"#;
        Regex::new(&format!(r"{start}(?:{named}|{holds})\s*\]")).expect("the pattern is valid")
    });
    static PROSE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\s#.*|"""(?s:.*?)""""#).expect("the pattern is valid"));
    let text = linker.context.project.text(conftest.path).unwrap_or_default();
    let hook = conftest.facts.names.named(HOOK).last().map_or("", |it| it.span.of(&text));
    let code = PROSE.replace_all(hook, " ");
    let Some(filter) = FILTER.captures(&code) else { return Vec::new() };
    match filter.name("names") {
        Some(names) => {
            let quoted = names.as_str().split(['"', '\'']).skip(1).step_by(2);
            quoted.map(|it| Dropped::Named(it.to_owned())).collect()
        }
        None if &filter["field"] == "name" => vec![Dropped::NameHolds(filter["part"].to_owned())],
        None => vec![Dropped::IdHolds(filter["part"].to_owned())],
    }
}

/// The truth of an expression of `-k` or `-m`, if that of its names decides it.
fn evaluate(expression: &str, truth_of: &dyn Fn(&str) -> Option<bool>) -> Option<bool> {
    const MOST_TOKENS: usize = 400;
    let spaced = expression.replace('(', " ( ").replace(')', " ) ");
    let tokens: Vec<&str> = spaced.split_whitespace().collect();
    if tokens.len() > MOST_TOKENS {
        return None;
    }
    let mut parser = Expression { rest: &tokens, truth_of };
    parser.joined("or").filter(|_| parser.rest.is_empty())
}

struct Expression<'a> {
    rest: &'a [&'a str],
    truth_of: &'a dyn Fn(&str) -> Option<bool>,
}

impl Expression<'_> {
    fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest.first() == Some(&token);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    /// Operands that are joined by `or`, or by `and`, which binds more tightly.
    fn joined(&mut self, operator: &str) -> Option<bool> {
        let deciding = operator == "or";
        let mut truths = Vec::new();
        while truths.is_empty() || self.take(operator) {
            truths.push(if deciding { self.joined("and") } else { self.operand() });
        }
        match truths.contains(&Some(deciding)) {
            true => Some(deciding),
            false => (!truths.contains(&None)).then_some(!deciding),
        }
    }

    fn operand(&mut self) -> Option<bool> {
        if self.take("not") {
            return self.operand().map(|truth| !truth);
        }
        if self.take("(") {
            let truth = self.joined("or");
            return if self.take(")") { truth } else { None };
        }
        let (name, rest) = self.rest.split_first()?;
        self.rest = rest;
        (self.truth_of)(name)
    }
}
