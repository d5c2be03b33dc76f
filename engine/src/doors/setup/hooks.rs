//! An agent's hooks, in JSON. The file keeps its order, its layout and its comments.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::{ParseOptions, json};

use crate::doors::agents::{Agent, Settings};

/// JSON, with the comments that Gemini and Cursor allow.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Without goesred a shell exits 127, which Gemini takes for a block. PowerShell reads this too.
const GEMINI_COMMAND: &str = "goesred hook --agent gemini; exit 0";

pub(crate) fn agent(agent: Agent, text: &str) -> Result<Option<String>> {
    let Settings { is_nested, start, prompt, edit, editors, stop, .. } = agent.settings();
    let mended = text.replace(r#""goesred hook --agent gemini""#, &format!("\"{GEMINI_COMMAND}\""));
    let root = CstRootNode::parse(&mended, &SYNTAX).context("it is not valid JSON")?;
    let settings = root.object_value_or_create().context("it is not a JSON object")?;
    if !is_nested && settings.get("version").is_none() {
        settings.insert(0, "version", json!(1));
    }
    let hooks = settings.object_value_or_create("hooks").context("its `hooks` is not an object")?;
    for (event, matcher) in [(start, None), (prompt, None), (edit, Some(editors)), (stop, None)] {
        let entries = (hooks.array_value_or_create(event))
            .with_context(|| format!("its `hooks.{event}` is not a list"))?;
        if !entries.to_serde_value().is_some_and(|it| it.to_string().contains("goesred hook")) {
            entries.append(entry(agent, matcher));
        }
    }
    Ok(Some(root.to_string()).filter(|it| it != text))
}

fn entry(agent: Agent, matcher: Option<&str>) -> CstInputValue {
    let command = match agent {
        Agent::Claude => "goesred hook".to_owned(),
        Agent::Gemini => GEMINI_COMMAND.to_owned(),
        _ => format!("goesred hook --agent {}", agent.name()),
    };
    let mut fields = Vec::from_iter(matcher.map(|it| ("matcher".to_owned(), json!(it))));
    let hook = vec![("type".to_owned(), json!("command")), ("command".to_owned(), json!(command))];
    match agent.settings().is_nested {
        true => fields
            .push(("hooks".to_owned(), CstInputValue::Array(vec![CstInputValue::Object(hook)]))),
        false => fields.extend(hook),
    }
    CstInputValue::Object(fields)
}
