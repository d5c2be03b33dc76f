//! Gives a test the name or the mark without which its runner never sees it.

use goesred_grammars::{Function, Kind};

use super::spelling::{self, Phrase};
use super::{Code, Edit, Fault, Mend, Spot};

/// The hidden definition is the one to be renamed, so the test that runs today keeps its id.
pub(super) fn make_unique(code: &Code, fault: &Fault) -> Option<Mend> {
    let test = code.at(fault.span)?;
    let later = fault.cause?;
    let is_replaced = |name: &str, own: Spot| {
        let mut others = code.definitions_of(name).iter().rev();
        !own.span().contains(later) && others.any(|other| other.contains(later))
    };
    let function = test.function()?;
    let (hidden, name, name_end) = if is_replaced(&function.name, test) {
        (test, &function.name, function.name_span.end)
    } else {
        test.ancestors().find_map(|spot| {
            let Kind::Class(class) = spot.kind() else { return None };
            let heading = format!("class {}", class.name);
            let end = spot.span().of(code.text).find(&heading)? + heading.len();
            is_replaced(&class.name, spot).then_some((
                spot,
                &class.name,
                spot.span().start + end as u32,
            ))
        })?
    };
    if code.refers_to(name) || !code.before(name_end).ends_with(name.as_str()) {
        return None;
    }
    // Each namesake skips as many free numbers as there are namesakes before it.
    let place = code.definitions_of(name).partition_point(|other| *other < hidden.span());
    let separator = if name.contains('_') { "_" } else { "" };
    let suffixes = (2..).map(|number| format!("{separator}{number}"));
    let suffix = suffixes.filter(|suffix| is_free(code, &format!("{name}{suffix}"))).nth(place)?;
    Mend::waking("Give it a name of its own", vec![Edit::insert(name_end, suffix)])
}

fn is_free(code: &Code, name: &str) -> bool {
    code.definitions_of(name).is_empty() && !code.refers_to(name)
}

pub(super) fn mark_as_test(code: &Code, fault: &Fault) -> Option<Mend> {
    let test = code.at(fault.span)?;
    let function = test.function()?;
    if let Some(prefix) = spelling::of(code, fault, test, Phrase::Prefix) {
        return Mend::waking("Name it as a test", vec![renamed(code, function, &prefix)?]);
    }
    // A test that has a mark is passed over for another reason. One with parameters needs rows.
    if !function.attributes.is_empty() || !function.parameters.is_empty() {
        return None;
    }
    let phrase = if function.modifiers.is_async { Phrase::AsyncMark } else { Phrase::Mark };
    let (mark, start) = (spelling::of(code, fault, test, phrase)?, test.span().start);
    let gap = if code.starts_line(start) { code.line_break_like(start) } else { " ".to_owned() };
    Mend::waking("Mark it as a test", vec![Edit::insert(start, mark + &gap)])
}

fn renamed(code: &Code, function: &Function, prefix: &str) -> Option<Edit> {
    let (name, span) = (function.name.as_str(), function.name_span);
    if span.of(code.text) != name || code.refers_to(name) {
        return None;
    }
    // Go passes over `testThree` and `Testzero`. Elsewhere such a name is not what is wrong.
    let stem = match name.get(..4).filter(|start| start.eq_ignore_ascii_case("test")) {
        Some(_) if prefix == "Test" => &name[4..],
        Some(_) => return None,
        None => name,
    };
    let mut letters = stem.chars();
    let new = match prefix {
        _ if prefix.ends_with('_') => format!("{prefix}{stem}"),
        "test" if stem.contains('_') => format!("{prefix}_{stem}"),
        _ => format!("{prefix}{}{}", letters.next()?.to_uppercase(), letters.as_str()),
    };
    (new != name && is_free(code, &new)).then(|| Edit::replace(span.start, span.end, new))
}
