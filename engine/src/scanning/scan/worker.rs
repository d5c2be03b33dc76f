//! Parses in child processes, so that a grammar which aborts or hangs costs one file.
//!
//! Parent and worker exchange frames: a length in four bytes, then that many bytes.

use std::io::{self, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use cpu_time::ProcessTime;
use goesred_grammars::{Language, Source};
use goesred_rules::{PANIC, Vocabulary};
use serde::{Deserialize, Serialize};

/// The hidden argument that makes the binary a worker.
pub(crate) const ARGUMENT: &str = "--serve-as-worker";

/// The parser's own budget ends ordinary runaways. This ends a scanner that never comes back.
const CPU_SECONDS_A_FILE: u64 = if cfg!(debug_assertions) { 60 } else { 5 };
const OUT_OF_TIME: i32 = 3;

#[derive(Serialize, Deserialize)]
struct Request<'a> {
    version: &'a str,
    language: Language,
    path: &'a str,
    text: &'a str,
    outside_macros: &'a str,
    frameworks: Vec<&'a str>,
}

/// The encoded facts of a file, or the encoded reason why there are none.
pub(super) fn analyse_here(language: Language, source: Source, vocabulary: &Vocabulary) -> Vec<u8> {
    let outcome = match catch_unwind(AssertUnwindSafe(|| {
        goesred_rules::analyse(language, source, vocabulary)
    })) {
        Ok(outcome) => outcome.map_err(|refusal| refusal.to_string()),
        Err(_) => Err(PANIC.to_owned()),
    };
    postcard::to_stdvec(&outcome).expect("plain data can be encoded")
}

/// The idle workers. A thread takes one, or starts one, for each file.
pub(super) struct Workers {
    program: PathBuf,
    idle: Mutex<Vec<Worker>>,
}

struct Worker {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Workers {
    pub fn new(program: PathBuf) -> Workers {
        Workers { program, idle: Mutex::default() }
    }

    pub fn analyse(
        &self,
        language: Language,
        source: Source,
        frameworks: &[String],
    ) -> Result<Vec<u8>, String> {
        let Source { path, text, outside_macros } = source;
        let frameworks = frameworks.iter().map(String::as_str).collect();
        let request = Request {
            version: env!("CARGO_PKG_VERSION"),
            language,
            path,
            text,
            outside_macros,
            frameworks,
        };
        let request = postcard::to_stdvec(&request).expect("plain data can be encoded");

        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let started = idle.map_or_else(|| self.start(), Ok);
        let mut worker =
            started.map_err(|cause| format!("no worker process could be started: {cause}"))?;
        let sent =
            worker.process.stdin.iter_mut().try_for_each(|input| write_frame(input, &request));
        match sent.and_then(|()| read_frame(&mut worker.answers)) {
            Ok(answer) => {
                self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
                Ok(answer)
            }
            Err(_) => Err(match worker.process.wait().ok().and_then(|status| status.code()) {
                Some(OUT_OF_TIME) => {
                    format!("parsing it took more than {CPU_SECONDS_A_FILE} s of CPU time")
                }
                _ => "the parser crashed or ran out of memory on it".to_owned(),
            }),
        }
    }

    fn start(&self) -> io::Result<Worker> {
        let mut command = Command::new(&self.program);
        let mut process = command
            .arg(ARGUMENT)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Worker { process, answers })
    }
}

impl Drop for Worker {
    /// Waiting closes its input first, which ends it.
    fn drop(&mut self) {
        self.process.wait().ok();
    }
}

fn write_frame(output: &mut impl Write, contents: &[u8]) -> io::Result<()> {
    output.write_all(&[&(contents.len() as u32).to_le_bytes(), contents].concat())?;
    output.flush()
}

fn read_frame(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let mut contents = vec![0; u32::from_le_bytes(length) as usize];
    input.read_exact(&mut contents)?;
    Ok(contents)
}

/// The worker's side: answers requests until its input closes, or one takes too long.
pub(crate) fn serve() -> io::Result<()> {
    static FILES_STARTED: AtomicU64 = AtomicU64::new(0);
    thread::Builder::new().stack_size(super::STACK_BYTES).spawn(|| {
        // SAFETY: a worker does nothing else, and this is its only thread that parses.
        unsafe { goesred_grammars::parse_in_arena() };
        let outcome = answer_requests(|| _ = FILES_STARTED.fetch_add(1, Ordering::Relaxed));
        std::process::exit(i32::from(outcome.is_err()));
    })?;
    let (mut watched, mut since) = (0, ProcessTime::now());
    loop {
        thread::sleep(Duration::from_millis(250));
        let current = FILES_STARTED.load(Ordering::Relaxed);
        if current != watched {
            (watched, since) = (current, ProcessTime::now());
        } else if since.elapsed().as_secs() >= CPU_SECONDS_A_FILE {
            std::process::exit(OUT_OF_TIME);
        }
    }
}

fn answer_requests(on_request: impl Fn()) -> anyhow::Result<()> {
    let (mut input, mut output) =
        (io::stdin().lock(), io::BufWriter::with_capacity(1 << 16, io::stdout().lock()));
    let (mut frameworks, mut vocabulary) = (Vec::<String>::new(), Vocabulary::default());
    while let Ok(frame) = read_frame(&mut input) {
        on_request();
        let request: Request = postcard::from_bytes(&frame)?;
        anyhow::ensure!(request.version == env!("CARGO_PKG_VERSION"));
        if request.frameworks != frameworks {
            frameworks = request.frameworks.iter().map(|text| (*text).to_owned()).collect();
            vocabulary = super::analyser::vocabulary(&frameworks)?;
        }
        let source = Source {
            path: request.path,
            text: request.text,
            outside_macros: request.outside_macros,
        };
        write_frame(&mut output, &analyse_here(request.language, source, &vocabulary))?;
    }
    Ok(())
}
