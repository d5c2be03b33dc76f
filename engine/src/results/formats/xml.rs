//! A stream of XML elements. No entity of a document's own is ever expanded.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use quick_xml::Reader;
use quick_xml::errors::{Error, SyntaxError};
use quick_xml::events::{BytesStart, Event};

use super::CUT_SHORT;

const MAX_DEPTH: usize = 100;

pub(super) struct Elements<'t> {
    text: &'t str,
    reader: Reader<&'t [u8]>,
    depth: usize,
    /// Whether the last element was written as `<name/>`, so that its end comes next.
    is_empty: bool,
}

pub(super) enum Step<'t> {
    Start(Element<'t>),
    End,
}

pub(super) struct Element<'t>(BytesStart<'t>);

/// The name of the first element, if the text reaches the end of its tag.
pub(super) fn root(text: &str) -> Option<String> {
    match Elements::of(text).next() {
        Ok(Some(Step::Start(element))) => Some(element.name().to_owned()),
        _ => None,
    }
}

impl<'t> Elements<'t> {
    pub fn of(text: &'t str) -> Elements<'t> {
        let mut reader = Reader::from_str(text);
        // Runners copy what a test printed, and not all of them escape it.
        reader.config_mut().allow_dangling_amp = true;
        Elements { text, reader, depth: 0, is_empty: false }
    }

    /// Nothing at the end of a whole document.
    pub fn next(&mut self) -> Result<Option<Step<'t>>> {
        if std::mem::take(&mut self.is_empty) {
            return Ok(Some(Step::End));
        }
        loop {
            match self.event()? {
                Event::Start(tag) => return Ok(Some(Step::Start(Element(tag)))),
                Event::Empty(tag) => {
                    self.is_empty = true;
                    return Ok(Some(Step::Start(Element(tag))));
                }
                Event::End(_) => return Ok(Some(Step::End)),
                Event::Eof => return Ok(None),
                _ => {}
            }
        }
    }

    /// Passes over the rest of the element that was last started.
    pub fn skip(&mut self) -> Result<()> {
        self.finish(|_| {})
    }

    /// The text in the rest of the element that was last started.
    pub fn text(&mut self) -> Result<String> {
        let mut text = String::new();
        self.finish(|event| match event {
            Event::Text(piece) => text.push_str(&piece.into_inner()),
            Event::CData(piece) => text.push_str(&piece.into_inner()),
            Event::GeneralRef(name) => {
                text.push_str(&unescaped(format!("&{};", name.into_inner()).into()));
            }
            _ => text.push('\n'),
        })?;
        Ok(text)
    }

    fn finish(&mut self, mut take: impl FnMut(Event<'t>)) -> Result<()> {
        if std::mem::take(&mut self.is_empty) {
            return Ok(());
        }
        let inside = self.depth;
        while self.depth >= inside {
            take(self.event()?);
        }
        Ok(())
    }

    fn event(&mut self) -> Result<Event<'t>> {
        let event = match self.reader.read_event() {
            Ok(event) => event,
            Err(Error::Syntax(error)) if error != SyntaxError::InvalidBangMarkup => {
                bail!(CUT_SHORT)
            }
            Err(error) => {
                let before = &self.text.as_bytes()[..self.reader.error_position() as usize];
                let line = memchr::memchr_iter(b'\n', before).count() + 1;
                bail!("it is not well-formed XML: on line {line}, {error}");
            }
        };
        match event {
            Event::Start(_) => {
                self.depth += 1;
                ensure!(
                    self.depth <= MAX_DEPTH,
                    "it is nested deeper than the limit of {MAX_DEPTH}"
                );
            }
            Event::End(_) => self.depth -= 1,
            Event::Eof => ensure!(self.depth == 0, CUT_SHORT),
            _ => {}
        }
        Ok(event)
    }
}

impl Element<'_> {
    pub fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    /// The values of these attributes. One that is missing is empty.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Cow<'_, str>; N]> {
        let mut values = [const { Cow::Borrowed("") }; N];
        for attribute in self.0.attributes().with_checks(false) {
            let Ok(attribute) = attribute else {
                bail!("it is not well-formed XML: `{}` has a broken attribute", self.name());
            };
            if let Some(index) = names.iter().position(|name| *name == attribute.key.0) {
                values[index] = unescaped(attribute.value);
            }
        }
        Ok(values)
    }
}

/// Text with an entity that XML does not predefine stays as it is written.
fn unescaped(raw: Cow<'_, str>) -> Cow<'_, str> {
    match quick_xml::escape::unescape(&raw) {
        Ok(Cow::Owned(text)) => Cow::Owned(text),
        _ => raw,
    }
}
