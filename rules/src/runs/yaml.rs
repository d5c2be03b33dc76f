//! YAML as a tree that knows its lines. An alias shares its node, so no document is larger than its text.
//!
//! The parser follows libyaml, as CI services do: they take a `]` that stands under its key.

use std::collections::BTreeMap;
use std::rc::Rc;

use libyaml_safer::{EventData, Parser};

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
    let text = format!("{}\n", text.trim_start_matches('\u{feff}'));
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let mut anchors: BTreeMap<String, Node> = BTreeMap::new();
    // The line, the anchor and the items so far of each collection that has not ended.
    let mut open: Vec<(u32, Option<String>, Vec<Node>)> = Vec::new();
    let mut document = None;
    loop {
        let event =
            parser.parse().map_err(|fault| Unreadable(format!("it is not YAML: {fault}")))?;
        let line = event.start_mark.line as u32 + 1;
        let is_map = event.data == EventData::MappingEnd;
        let (node, anchor) = match event.data {
            EventData::StreamEnd => return Ok(document),
            EventData::SequenceStart { anchor, .. } | EventData::MappingStart { anchor, .. } => {
                if open.len() == DEEPEST {
                    return Err(Unreadable(format!("it is nested more than {DEEPEST} deep")));
                }
                open.push((line, anchor, Vec::new()));
                continue;
            }
            EventData::SequenceEnd | EventData::MappingEnd => {
                let Some((line, anchor, items)) = open.pop() else { continue };
                let collection = if is_map { Value::Map } else { Value::List };
                (Node { line, value: collection(items.into()) }, anchor)
            }
            EventData::Scalar { value, anchor, .. } => {
                (Node { line, value: Value::Text(value.into()) }, anchor)
            }
            EventData::Alias { anchor } => match anchors.get(&anchor) {
                Some(node) => (node.clone(), None),
                None => {
                    return Err(Unreadable(format!(
                        "the alias on line {line} names no anchor before it"
                    )));
                }
            },
            _ => continue,
        };
        if let Some(anchor) = anchor {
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

    /// The items of a list, or else this node alone.
    pub fn each(&self) -> impl Iterator<Item = &Node> {
        match &self.value {
            Value::List(items) => items.iter(),
            _ => std::slice::from_ref(self).iter(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_that_is_cut_anywhere_is_read_or_refused() {
        let text = "%YAML 1.1\n---\na: &x [\"é\\u00e9\", {b: 'c'}\n]\r\n? d\n: !t |-2\n  é\n\ne: >\n f\ng: *x # h";
        let cuts = text.char_indices().map(|(at, _)| parse(&text[..at]).is_ok());
        assert!(cuts.filter(|is_read| !is_read).count() > 10);
        assert_eq!(parse(text).unwrap().unwrap().get("e").map(|node| node.line), Some(9));
    }
}
