//! Standard output, and what keeps a repository's text from being obeyed by whatever reads it.

use std::io::{self, BufWriter, Write};

/// Standard output: buffered, in colour only on a terminal, and silent once its reader has gone.
pub(super) struct Output(BufWriter<UntilClosed>);

struct UntilClosed {
    stream: anstream::AutoStream<io::Stdout>,
    /// Set unless the output is JSON, or workflow commands of goesred's own.
    guard: Option<CommandGuard>,
}

impl Output {
    pub fn new() -> Output {
        let stream =
            UntilClosed { stream: anstream::stdout(), guard: Some(CommandGuard::default()) };
        Output(BufWriter::with_capacity(1 << 16, stream))
    }

    /// Writes a document as JSON, which needs none of the care that styled text does.
    pub fn json(&mut self, document: &impl serde::Serialize) -> io::Result<()> {
        self.for_commands()?.0.get_mut().stream = anstream::AutoStream::always_ansi(io::stdout());
        crate::documents::document::write(self, document)
    }

    /// From here on, a line may be a workflow command.
    pub fn for_commands(&mut self) -> io::Result<&mut Output> {
        self.flush()?;
        self.0.get_mut().guard = None;
        Ok(self)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A closed pipe, as under `| head`, is no error and does not change the exit status.
fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

impl Write for UntilClosed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let guarded = self.guard.as_mut().map(|guard| guard.pass(bytes));
        unless_closed(self.stream.write_all(guarded.as_deref().unwrap_or(bytes)))
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.stream.flush())
    }
}

/// GitHub obeys a line of a log that starts with `::`. No line of goesred's starts with a colon, so
/// this puts `./` before any that does, which leaves a path as it was.
#[derive(Default)]
pub(super) struct CommandGuard {
    is_inside_line: bool,
}

impl CommandGuard {
    pub fn pass(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut passed = Vec::with_capacity(bytes.len());
        for mut line in bytes.split_inclusive(|byte| *byte == b'\n') {
            if !self.is_inside_line {
                let (indent, rest) =
                    line.split_at(line.iter().take_while(|it| **it == b' ').count());
                passed.extend(indent);
                passed.extend(if rest.starts_with(b":") { &b"./"[..] } else { b"" });
                (line, self.is_inside_line) = (rest, !rest.is_empty());
            }
            passed.extend(line);
            self.is_inside_line &= !line.ends_with(b"\n");
        }
        passed
    }
}
