//! Talks to a shell at the other end of a pipe. Each answer ends in a line with a random word.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

pub(super) struct Shell {
    client: Child,
    answers: Receiver<Vec<u8>>,
    /// What the runtime itself says.
    complaints: Receiver<Vec<u8>>,
    most_bytes: usize,
}

/// Why a command gave no exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    TimedOut,
    TooLong,
    /// The shell itself is gone.
    Ended,
}

/// What a command printed, and its exit status.
type Answer = (String, Result<i32, Stop>);

pub(super) fn random_word() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

/// `text` as one word of a shell command.
pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Reads on a thread, so that waiting can time out. A reader that falls behind stalls the writer.
fn chunks(mut pipe: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = sync_channel(64);
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send(buffer[..length].to_vec()).is_ok()
        {}
    });
    receiver
}

impl Shell {
    pub fn start(command: &mut Command, most_bytes: usize) -> io::Result<Shell> {
        // Ctrl-C must not stop the client before it has seen its container out.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut client =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let answers = chunks(client.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let complaints = chunks(client.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Shell { client, answers, complaints, most_bytes })
    }

    pub fn run(&mut self, script: &str, limit: Duration) -> Answer {
        self.ask(|report| format!("{script}\n{report}\n"), limit, true)
    }

    /// The shell goes on listening meanwhile, for [`Shell::interrupt`] and for the end of its input.
    pub fn run_in_background(&mut self, script: &str, limit: Duration) -> Answer {
        self.ask(|report| format!("( ( {script} ) </dev/null; {report} ) &\n"), limit, true)
    }

    /// Runs `script`, and drops whatever is printed until it ends.
    pub fn interrupt(&mut self, script: &str, limit: Duration) -> Result<i32, Stop> {
        self.ask(|report| format!("{script}\n{report}\n"), limit, false).1
    }

    fn ask(&mut self, script: impl Fn(&str) -> String, limit: Duration, keeps: bool) -> Answer {
        let (word, deadline) = (random_word(), Instant::now() + limit);
        let script = script(&format!("printf '{word}%03d\\n' $?"));
        let ending = word.len() + "000\n".len();
        let (mut heard, mut searched) = (Vec::new(), 0);
        let sent = self.client.stdin.iter_mut().try_for_each(|it| it.write_all(script.as_bytes()));
        let status = loop {
            let found = memchr::memmem::find(&heard[searched..], word.as_bytes());
            if let Some(at) = found.map(|at| searched + at).filter(|at| at + ending <= heard.len())
            {
                let status =
                    String::from_utf8_lossy(&heard[at + word.len()..at + ending]).trim().parse();
                heard.truncate(at);
                break status.map_err(|_| Stop::Ended);
            }
            searched = heard.len().saturating_sub(ending);
            if !keeps {
                heard.drain(..std::mem::take(&mut searched));
            }
            let left = deadline.saturating_duration_since(Instant::now());
            match self.answers.recv_timeout(left) {
                _ if sent.is_err() => break Err(Stop::Ended),
                _ if left.is_zero() => break Err(Stop::TimedOut),
                Ok(_) if heard.len() > self.most_bytes => break Err(Stop::TooLong),
                Ok(chunk) => heard.extend(chunk),
                Err(RecvTimeoutError::Timeout) => break Err(Stop::TimedOut),
                Err(RecvTimeoutError::Disconnected) => break Err(Stop::Ended),
            }
        };
        (String::from_utf8_lossy(&heard).into_owned(), status)
    }

    /// What the runtime has said, on lines of its own.
    pub fn complaints(&self) -> String {
        let next = || self.complaints.recv_timeout(Duration::from_millis(200)).ok();
        let said: Vec<u8> = std::iter::from_fn(next).take(8).flatten().take(2000).collect();
        String::from_utf8_lossy(&said).lines().flat_map(|line| ["\n", line]).collect()
    }

    /// Ends the shell, and says whether the client then ended in good order.
    pub fn end(&mut self, limit: Duration) -> bool {
        if let Some(mut input) = self.client.stdin.take() {
            input.write_all(b"exit 0\n").ok();
        }
        let deadline = Instant::now() + limit;
        while Instant::now() < deadline && matches!(self.client.try_wait(), Ok(None)) {
            thread::sleep(Duration::from_millis(10));
        }
        self.client.kill().ok();
        self.client.wait().is_ok_and(|status| status.success())
    }
}
