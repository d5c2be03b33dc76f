//! Reads a shell script far enough to tell its commands, and whose failure is dropped.

/// How a shell treats a command that fails.
#[derive(Clone, Copy)]
pub(super) struct Shell {
    /// As under `set -e`.
    pub stops_at_failure: bool,
    /// As under `set -o pipefail`.
    pub sees_through_pipes: bool,
}

/// One simple command.
pub struct Command {
    /// Its words, unquoted. There is at least one.
    pub words: Vec<String>,
    /// How many lines of the script stand before it.
    pub line: u32,
    then: Joint,
}

/// What joins a command to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    Sequence,
    And,
    Or,
    Pipe,
    /// `&`, which does not wait for it.
    Background,
}

/// What becomes of a command's failure.
#[derive(PartialEq, Eq)]
pub(super) enum Fate {
    Counts,
    Dropped,
    /// The command at this index runs in its place.
    Replaced(usize),
}

/// So many commands after a run are looked at for what they do with its status.
const MOST_FOLLOWING: usize = 50;

/// The commands of a script, in order.
pub fn commands(script: &str) -> Vec<Command> {
    let (mut commands, mut text, mut line, mut first_line) = (Vec::new(), String::new(), 0, 0);
    let mut characters = script.chars().chain(['\n']).peekable();
    let mut quote = None;
    while let Some(character) = characters.next() {
        line += u32::from(character == '\n');
        let mut is_doubled = || characters.next_if_eq(&character).is_some();
        let joint = match (quote, character) {
            (None | Some('"'), '\\') => {
                match characters.next() {
                    Some('\n') => line += 1,
                    escaped => text.extend([character].into_iter().chain(escaped)),
                }
                continue;
            }
            (None, '#') if text.is_empty() || text.ends_with([' ', '\t']) => {
                while characters.next_if(|it| *it != '\n').is_some() {}
                continue;
            }
            (None, '\n' | ';') => Joint::Sequence,
            (None, '|') if is_doubled() => Joint::Or,
            (None, '|') => {
                characters.next_if_eq(&'&');
                Joint::Pipe
            }
            (None, '&') if is_doubled() => Joint::And,
            // Not so in `2>&1` or `&>log`.
            (None, '&') if !text.ends_with(['>', '<']) && characters.peek() != Some(&'>') => {
                Joint::Background
            }
            _ => {
                if matches!(character, '"' | '\'') && quote.is_none_or(|it| it == character) {
                    quote = quote.xor(Some(character));
                }
                if text.trim_start().is_empty() {
                    (first_line, text) = (line, String::new());
                }
                text.push(character);
                continue;
            }
        };
        let words = words(&std::mem::take(&mut text));
        if !words.is_empty() {
            commands.push(Command { words, line: first_line, then: joint });
        }
    }
    // A quote that is never closed takes the rest.
    let words = words(&text);
    if !words.is_empty() {
        commands.push(Command { words, line: first_line, then: Joint::Sequence });
    }
    commands
}

/// The words of a command, without the brackets of a group around it.
fn words(text: &str) -> Vec<String> {
    let mut text = text.trim().trim_start_matches(['(', '{']);
    if !text.contains(['(', '{']) {
        text = text.trim_end_matches([')', '}']);
    }
    shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(String::from).collect())
}

impl Command {
    /// Whether it does nothing but succeed.
    pub fn is_idle(&self) -> bool {
        match self.words[0].as_str() {
            "true" | ":" | "/bin/true" | "echo" | "printf" => !self.reads_status(),
            "exit" => self.words.get(1).is_some_and(|status| status == "0"),
            _ => false,
        }
    }

    fn reads_status(&self) -> bool {
        self.words
            .iter()
            .any(|it| it.contains("$?") || it.contains("PIPESTATUS") || it.contains("GITHUB_"))
    }

    fn is(&self, name: &str) -> bool {
        self.words[0] == name
    }
}

impl Shell {
    pub const PLAIN: Shell = Shell { stops_at_failure: false, sees_through_pipes: false };
    pub const STOPPING: Shell = Shell { stops_at_failure: true, sees_through_pipes: false };
    pub const STRICT: Shell = Shell { stops_at_failure: true, sees_through_pipes: true };

    /// The shell as `command` leaves it.
    pub fn after(mut self, command: &Command) -> Shell {
        for word in command.words.iter().filter(|_| command.is("set")) {
            if word.starts_with(['-', '+']) && word.contains('e') {
                self.stops_at_failure = word.starts_with('-');
            }
            self.stops_at_failure |= word == "errexit";
            self.sees_through_pipes |= word == "pipefail";
        }
        self
    }

    /// What becomes of the failure of `commands[index]`.
    pub fn fate(self, commands: &[Command], index: usize) -> Fate {
        let rest = &commands[index..commands.len().min(index + MOST_FOLLOWING)];
        let is_asked = ["if", "while", "until", "!"].iter().any(|it| rest[0].is(it));
        if is_asked || rest.iter().take(3).any(Command::reads_status) {
            return Fate::Counts;
        }
        if rest[0].then == Joint::Background {
            let is_awaited = rest.iter().any(|later| later.is("wait"));
            return if is_awaited { Fate::Counts } else { Fate::Dropped };
        }
        if rest[0].then == Joint::Pipe && !self.sees_through_pipes {
            let only_copies = rest.get(1).is_some_and(|it| {
                it.then != Joint::Pipe
                    && ["tee", "cat", "tail", "head"].iter().any(|name| it.is(name))
            });
            if only_copies {
                return Fate::Dropped;
            }
        }
        let Some(last) = rest.iter().position(|it| matches!(it.then, Joint::Or | Joint::Sequence))
        else {
            return Fate::Counts;
        };
        let following = &rest[last + 1..];
        // A handler may be a group, whose last command fails the script after all.
        let may_fail_later =
            following.iter().take(4).any(|it| (it.is("exit") || it.is("false")) && !it.is_idle());
        match (rest[last].then, following.first()) {
            (_, None) => Fate::Counts,
            _ if may_fail_later => Fate::Counts,
            (Joint::Or, Some(handler)) if handler.is_idle() => Fate::Dropped,
            (Joint::Or, Some(_)) => Fate::Replaced(index + last + 1),
            _ if !self.stops_at_failure && following.iter().all(Command::is_idle) => Fate::Dropped,
            _ => Fate::Counts,
        }
    }
}
