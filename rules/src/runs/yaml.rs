//! YAML as a tree that knows its lines. An alias shares its node, so no document is larger than its text.

use std::collections::BTreeMap;
use std::rc::Rc;

use yaml_rust2::parser::{Event, Parser};

use super::Unreadable;

const DEEPEST: usize = 64;

/// A text, a list or a map.
#[derive(Clone)]
pub struct Node {
    /// Where it starts, from 1.
    pub line: u32,
    value: Value,
}

#[derive(Clone)]
enum Value {
    Text(Rc<str>),
    List(Rc<[Node]>),
    /// Keys and values by turns.
    Map(Rc<[Node]>),
}

/// The last document of `text`, if it has any.
pub fn parse(text: &str) -> Result<Option<Node>, Unreadable> {
    let mut parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let mut anchors: BTreeMap<usize, Node> = BTreeMap::new();
    // The line, the anchor and the items so far of each collection that has not ended.
    let mut open: Vec<(u32, usize, Vec<Node>)> = Vec::new();
    let mut document = None;
    loop {
        let (event, mark) = parser.next_token().map_err(|fault| Unreadable(fault.to_string()))?;
        let line = mark.line() as u32;
        let (node, anchor) = match event {
            Event::StreamEnd => return Ok(document),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() == DEEPEST {
                    return Err(Unreadable(format!("it is nested more than {DEEPEST} deep")));
                }
                open.push((line, anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some((line, anchor, items)) = open.pop() else { continue };
                let collection = if event == Event::MappingEnd { Value::Map } else { Value::List };
                (Node { line, value: collection(items.into()) }, anchor)
            }
            Event::Scalar(text, _, anchor, _) => {
                (Node { line, value: Value::Text(text.into()) }, anchor)
            }
            Event::Alias(anchor) => match anchors.get(&anchor) {
                Some(node) => (node.clone(), 0),
                None => {
                    return Err(Unreadable(format!(
                        "the alias on line {line} names no anchor before it"
                    )));
                }
            },
            _ => continue,
        };
        if anchor > 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some((_, _, items)) => items.push(node),
            None => document = Some(node),
        }
    }
}

impl Node {
    /// The text, if this is one.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether this is a map.
    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// The items, if this is a list.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Each key with its value, if this is a map.
    pub fn entries(&self) -> impl Iterator<Item = (&Node, &Node)> {
        let items = match &self.value {
            Value::Map(items) => &items[..],
            _ => &[],
        };
        items.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }

    /// The key of this name, with its value.
    pub fn entry(&self, name: &str) -> Option<(&Node, &Node)> {
        self.entries().find(|(key, _)| key.text() == Some(name))
    }

    /// The value under this key.
    pub fn get(&self, name: &str) -> Option<&Node> {
        self.entry(name).map(|(_, value)| value)
    }
}
