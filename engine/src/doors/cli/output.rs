//! Standard output. It escapes nothing: each format does that for the text that it takes in.

use std::io::{self, BufWriter, Write};

/// Standard output: buffered, in colour only on a terminal, and silent once its reader has gone.
pub(super) struct Output(BufWriter<UntilClosed>);

struct UntilClosed(anstream::AutoStream<io::Stdout>);

impl Output {
    pub fn new() -> Output {
        Output(BufWriter::with_capacity(1 << 16, UntilClosed(anstream::stdout())))
    }

    /// Writes a document as JSON, which needs none of the care that styled text does.
    pub fn json(&mut self, document: &impl serde::Serialize) -> io::Result<()> {
        self.flush()?;
        self.0.get_mut().0 = anstream::AutoStream::always_ansi(io::stdout());
        crate::documents::document::write(self, document)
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
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

impl Write for UntilClosed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush())
    }
}
