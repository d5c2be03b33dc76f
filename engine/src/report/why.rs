//! The reasons for a verdict, for a person.

use std::io::{self, Write};

use super::printable;
use super::summary::{BAD, BOLD, GOOD};
use crate::documents::evidence::Verdict;
use crate::scanning::scan::why::{Code, Reached, Why};

/// A large helper can lead to thousands of checks.
const MOST_SHOWN: usize = 50;

/// `prefix` leads from the working folder to the paths.
pub(crate) fn why(out: &mut dyn Write, prefix: &str, why: &Why) -> io::Result<()> {
    let Some(test) = &why.test else {
        let place = format!("{prefix}{}:{}", why.at.path, why.at.line);
        let reason = why.no_test.as_deref().unwrap_or_default();
        return writeln!(out, "{}", printable(&format!("No test is seen at {place}: {reason}.")));
    };
    let style = if test.verdict == Verdict::Checked { GOOD } else { BAD };
    let basis = test.basis.map(|basis| format!(" ({basis})")).unwrap_or_default();
    let name = printable(&format!("`{}` at {prefix}{}:{}", test.name, why.at.path, test.line));
    writeln!(out, "{name} is {style}{}{style:#}{basis}.\n", test.verdict)?;
    let collected = why.collected_by.as_ref().map(|by| format!(", which collects it by {by}"));
    writeln!(
        out,
        "{BOLD}Runner:{BOLD:#} {}",
        printable(&(test.framework.clone() + &collected.unwrap_or_default()))
    )?;

    writeln!(out, "\n{BOLD}Checks:{BOLD:#}{}", if why.checks.is_empty() { " none" } else { "" })?;
    checks(out, prefix, &why.checks)?;
    if let Some(road) = &why.road {
        writeln!(out, "\n{BOLD}Product:{BOLD:#} it may be reached through `{}`", printable(road))?;
    }
    if !test.findings.is_empty() {
        writeln!(out, "\n{BOLD}Findings:{BOLD:#}")?;
    }
    for finding in &test.findings {
        let suppressed = if finding.suppressed.is_some() { " (suppressed)" } else { "" };
        writeln!(
            out,
            "  {}[{}] {}{suppressed}",
            finding.level,
            finding.rule,
            printable(&finding.message)
        )?;
    }
    if !why.guesses.is_empty() {
        writeln!(out, "\n{BOLD}Guesses:{BOLD:#}")?;
    }
    for guess in why.guesses.iter().take(MOST_SHOWN) {
        writeln!(out, "  {}: {}", guess.guess, guess.assumes)?;
        writeln!(out, "    If that is wrong, put in goesred.toml: {}", printable(&guess.if_wrong))?;
    }
    the_rest(out, why.guesses.len())?;
    if test.verdict == Verdict::Hollow && why.checks.is_empty() {
        writeln!(
            out,
            "\nIf one of its calls is a check, put in goesred.toml: assertions = [\"its_name\"]"
        )?;
    }
    Ok(())
}

/// In their order. Of very many, those that are nearest to the test.
fn checks(out: &mut dyn Write, prefix: &str, all: &[Reached]) -> io::Result<()> {
    let mut shown: Vec<usize> = (0..all.len()).collect();
    shown.sort_by_key(|position| all[*position].via.len());
    shown.truncate(MOST_SHOWN);
    shown.sort_unstable();
    for position in shown {
        check(out, prefix, &all[position])?;
    }
    the_rest(out, all.len())
}

fn the_rest(out: &mut dyn Write, count: usize) -> io::Result<()> {
    match count.saturating_sub(MOST_SHOWN) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more, which --format json lists"),
    }
}

fn check(out: &mut dyn Write, prefix: &str, check: &Reached) -> io::Result<()> {
    let shown =
        |it: &Code| printable(&format!("{prefix}{}:{}  {}", it.at.path, it.at.line, it.code));
    let (style, fate) = if check.live { (GOOD, "live") } else { (BAD, "dead") };
    writeln!(out, "  {style}{fate}{style:#}  {}", shown(&check.at))?;
    let kind = match check.grade {
        "implicit" => Some("it fails when what it wants never comes"),
        "mock" => Some("it looks only at a mock"),
        "weak" => Some("it asks only whether something exists, or is of some type"),
        "incidental" => Some("it can fail, though it is not written as an assertion"),
        "static" => Some("the compiler or the runner makes it"),
        _ => None,
    };
    let remarks = [
        check.dead_because.map(String::from),
        check.cause.as_ref().map(|cause| format!("because of {}", shown(cause))),
        check.excuse.map(|excuse| format!("beside a live check it is no fault: {excuse}")),
        kind.filter(|_| check.live).map(String::from),
        (check.live && check.guarded).then(|| "the product can pass it over".to_owned()),
        check.guess.map(|guess| format!("on the guess {guess}")),
    ];
    let calls = check.via.iter().map(|call| format!("through {}", shown(call)));
    let way = check.way.iter().map(|statement| format!("  by way of {}", shown(statement)));
    calls
        .chain([provenance(check)])
        .chain(way)
        .chain(remarks.into_iter().flatten())
        .try_for_each(|remark| writeln!(out, "        {remark}"))
}

fn provenance(check: &Reached) -> String {
    let source = check.source.as_deref().map(printable);
    match (check.from, source) {
        ("product", Some(source)) => {
            format!("its value comes from the product, through `{source}`")
        }
        ("product", None) => "its value comes from the product".to_owned(),
        ("own", _) => "the test made its value itself".to_owned(),
        ("mock", _) => "its value comes from the test's own use of a mock".to_owned(),
        (_, Some(source)) => format!("its value cannot be followed past `{source}`"),
        (_, None) => "its value cannot be followed".to_owned(),
    }
}
