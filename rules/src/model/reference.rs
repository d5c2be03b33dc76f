//! A name as far as one file can resolve it: a root, then members and calls.

use goesred_grammars::Text;
use serde::{Deserialize, Serialize};

/// An index into [`crate::FileFacts::functions`].
pub(crate) type FunctionId = usize;
/// An index into [`crate::FileFacts::classes`].
pub(crate) type ClassId = usize;

/// Longer chains lose their root, so that a chain of calls costs no more than its length.
const LONGEST_TEXT: usize = 240;

/// What a reference starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Root {
    /// A name that is not bound where it is used. Spelled as itself.
    Global,
    /// An imported module. Spelled as in the import.
    Module,
    /// A function of this file. Spelled `@name`.
    Function(u32),
    /// A class or namespace of this file. Spelled `@name`.
    Class(u32),
    /// The enclosing method's object. Spelled `self`.
    This,
    /// That object as its base class. Spelled `super`.
    Super,
    /// A parameter or variable of unknown type. Spelled `$name`.
    Variable,
    /// Any other value. Spelled `?`.
    Unknown,
}

/// A root and its steps, spelled as framework files match them: `pytest.raises`, `$t.Run`,
/// `@Page().shows`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub root: Root,
    pub text: Text,
    root_length: u32,
    /// Where its last name starts. Every look-up asks for that name.
    name_start: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step<'a> {
    Member(&'a str),
    Call,
}

fn without_calls(mut step: &str) -> &str {
    while let Some(callee) = step.strip_suffix("()") {
        step = callee;
    }
    step
}

impl Default for Reference {
    fn default() -> Self {
        Reference::new(Root::Unknown, "")
    }
}

impl Reference {
    pub fn new(root: Root, name: &str) -> Reference {
        let mut text = Text::const_new(match root {
            Root::Global | Root::Module => "",
            Root::Function(_) | Root::Class(_) => "@",
            Root::This => "self",
            Root::Super => "super",
            Root::Variable => "$",
            Root::Unknown => "?",
        });
        text.push_str(name);
        Reference { root, root_length: text.len() as u32, name_start: 0, text }
    }

    pub fn member(mut self, name: &str) -> Reference {
        if self.text.len() > LONGEST_TEXT {
            self = Reference::default();
        }
        let inner_dot = name.bytes().rposition(|byte| byte == b'.').map_or(0, |at| at + 1);
        self.text.push('.');
        self.name_start = (self.text.len() + inner_dot) as u32;
        self.text.push_str(name);
        self
    }

    /// The result of calling this, which for a type is an instance of it.
    pub fn called(mut self) -> Reference {
        if self.text.len() > LONGEST_TEXT {
            return Reference::default();
        }
        self.text.push_str("()");
        self
    }

    /// What was called, if this is the result of a call.
    pub fn callee(&self) -> Option<Reference> {
        let text = self.text.strip_suffix("()").filter(|_| !self.is_bare())?;
        Some(Reference { text: text.into(), ..*self })
    }

    /// Whether it has no steps.
    pub fn is_bare(&self) -> bool {
        self.text.len() == self.root_length as usize
    }

    /// The root's own name, without its sign.
    pub fn root_name(&self) -> &str {
        let spelled = &self.text[..self.root_length as usize];
        match self.root {
            Root::Function(_) | Root::Class(_) | Root::Variable => &spelled[1..],
            _ => spelled,
        }
    }

    /// What stands before the last name, and that name with any sign and call marks.
    pub fn split(&self) -> (&str, &str) {
        let start = self.name_start as usize;
        (&self.text[..start.saturating_sub(1)], &self.text[start..])
    }

    /// The last name, plain.
    pub fn name(&self) -> &str {
        without_calls(self.split().1.trim_start_matches(['@', '$']))
    }

    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.text[self.root_length as usize..].split(['.']).flat_map(|part| {
            let name = without_calls(part);
            let calls = std::iter::repeat_n(Step::Call, (part.len() - name.len()) / 2);
            (!name.is_empty()).then_some(Step::Member(name)).into_iter().chain(calls)
        })
    }
}
