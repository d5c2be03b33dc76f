//! The protocol: what each message does, and what is sent back.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::actions::{self, Actions, Wanted};
use super::documents::{self, Document, Lines, Position};
use super::project::{Judged, Project, Subject};
use super::wire::Garbled;
use super::{diagnostics, watching};
use crate::scanning::scan::Fixes;
use crate::{Error, Options};

const ERROR_MESSAGE: u8 = 1;
const WHOLE_TEXT_SYNC: u8 = 1;

pub(super) struct Server<'o> {
    out: &'o mut dyn Write,
    options: Options,
    stage: Stage,
    has_exited: bool,
    /// The folders that are open in the editor.
    folders: Vec<PathBuf>,
    can_watch_files: bool,
    /// By URI.
    documents: BTreeMap<String, Document>,
    /// By root.
    projects: BTreeMap<PathBuf, Project>,
    /// The documents whose diagnostics may be out of date, and the one that is being typed in.
    stale: BTreeSet<String>,
    edited: Option<String>,
    /// What was last said of each document, and of each project's settings.
    published: BTreeMap<String, Vec<Value>>,
    complaints: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

type Refusal = (ErrorCode, String);

/// The parameter at a JSON pointer.
fn parameter<T: DeserializeOwned>(parameters: &Value, pointer: &str) -> Result<T, Refusal> {
    let value = parameters.pointer(pointer).and_then(|it| T::deserialize(it).ok());
    value.ok_or_else(|| (ErrorCode::InvalidParams, format!("`{pointer}` is missing or not valid")))
}

/// The paths in a list of workspace folders.
fn folders(list: &Value) -> Vec<PathBuf> {
    let uris = list.as_array().into_iter().flatten().filter_map(|it| it["uri"].as_str());
    uris.filter_map(documents::path_of).collect()
}

impl<'o> Server<'o> {
    pub fn new(out: &'o mut dyn Write, options: Options) -> Server<'o> {
        Server {
            out,
            options,
            stage: Stage::Starting,
            has_exited: false,
            folders: Vec::new(),
            can_watch_files: false,
            documents: BTreeMap::new(),
            projects: BTreeMap::new(),
            stale: BTreeSet::new(),
            edited: None,
            published: BTreeMap::new(),
            complaints: BTreeMap::new(),
        }
    }

    pub fn has_exited(&self) -> bool {
        self.has_exited
    }

    pub fn was_shut_down(&self) -> bool {
        self.stage == Stage::ShutDown
    }

    pub fn handle(&mut self, message: Result<Message, Garbled>) -> io::Result<()> {
        match message {
            Ok(Message::Request(Request { id, method, params })) => {
                let response = match self.answer(&method, &params) {
                    Ok(result) => Response::new_ok(id, result),
                    Err((code, cause)) => Response::new_err(id, code as i32, cause),
                };
                self.send(response)
            }
            Ok(Message::Notification(Notification { method, params })) => {
                match self.heed(&method, &params) {
                    Ok(reply) => reply.map_or(Ok(()), |it| self.send(it)),
                    Err((_, cause)) => self.log(&format!("`{method}` was ignored: {cause}")),
                }
            }
            Ok(Message::Response(_)) => Ok(()),
            Err(Garbled { id, code, cause }) => {
                let cause = format!("a message was ignored: {cause}");
                if let Ok(id) = serde_json::from_value(id) {
                    return self.send(Response::new_err(id, code as i32, cause));
                }
                // `lsp_server` has no response without an id.
                let error = json!({ "code": code as i32, "message": cause });
                let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
                write!(self.out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
                self.log(&cause)
            }
        }
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.out)
    }

    fn log(&mut self, text: &str) -> io::Result<()> {
        let entry = json!({ "type": ERROR_MESSAGE, "message": text });
        self.send(Notification::new("window/logMessage".to_owned(), entry))
    }

    fn answer(&mut self, method: &str, parameters: &Value) -> Result<Value, Refusal> {
        match (self.stage, method) {
            (Stage::Starting, "initialize") => Ok(self.initialize(parameters)),
            (Stage::Starting, _) => {
                Err((ErrorCode::ServerNotInitialized, "send `initialize` first".to_owned()))
            }
            (Stage::ShutDown, _) | (_, "initialize") => {
                Err((ErrorCode::InvalidRequest, format!("it is too late for `{method}`")))
            }
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                self.stale.clear();
                Ok(Value::Null)
            }
            (_, "textDocument/hover") => {
                let uri: String = parameter(parameters, "/textDocument/uri")?;
                let position: Position = parameter(parameters, "/position")?;
                Ok(self.hover(&uri, position).unwrap_or_default())
            }
            (_, "textDocument/codeAction") => {
                let uri: String = parameter(parameters, "/textDocument/uri")?;
                let only = parameter(parameters, "/context/only").ok();
                let wanted = Wanted { range: parameter(parameters, "/range")?, only };
                Ok(self.actions(&uri, &wanted).unwrap_or_default().into())
            }
            _ => Err((ErrorCode::MethodNotFound, format!("goesred does not offer `{method}`"))),
        }
    }

    fn initialize(&mut self, parameters: &Value) -> Value {
        self.stage = Stage::Running;
        self.folders = folders(&parameters["workspaceFolders"]);
        self.folders.extend(parameters["rootUri"].as_str().and_then(documents::path_of));
        let watching = &parameters["capabilities"]["workspace"]["didChangeWatchedFiles"];
        self.can_watch_files = watching["dynamicRegistration"] == true;
        json!({
            "serverInfo": { "name": "goesred", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT_SYNC, "save": true },
                "hoverProvider": true,
                "codeActionProvider": { "codeActionKinds": [actions::QUICK_FIX, actions::FIX_ALL] },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        })
    }

    /// Takes in a notification, and gives any message that it calls for.
    fn heed(&mut self, method: &str, parameters: &Value) -> Result<Option<Message>, Refusal> {
        let uri = || parameter::<String>(parameters, "/textDocument/uri");
        let version = parameter(parameters, "/textDocument/version").unwrap_or_default();
        let mut reply = None;
        match method {
            "exit" => self.has_exited = true,
            _ if self.stage != Stage::Running => return Ok(None),
            "initialized" => return Ok(self.can_watch_files.then(watching::request)),
            "textDocument/didOpen" => {
                let (uri, text) = (uri()?, parameter(parameters, "/textDocument/text")?);
                let file = documents::path_of(&uri);
                let place = file.and_then(|file| documents::place(&file, &self.folders));
                let Some((root, path)) = place else { return Ok(None) };
                self.documents.insert(uri.clone(), Document { root, path, text, version });
                self.edited = Some(uri);
            }
            "textDocument/didChange" => {
                let (uri, changes): (_, Vec<Value>) =
                    (uri()?, parameter(parameters, "/contentChanges")?);
                let Some((document, last)) = self.documents.get_mut(&uri).zip(changes.last())
                else {
                    return Ok(None);
                };
                if !last["range"].is_null() {
                    return Err((ErrorCode::InvalidParams, "send the whole text".to_owned()));
                }
                (document.text, document.version) = (parameter(last, "/text")?, version);
                self.edited = Some(uri);
            }
            "textDocument/didClose" => {
                let uri = uri()?;
                self.documents.remove(&uri);
                self.projects.retain(|root, _| self.documents.values().any(|it| it.root == *root));
                reply = self.published.remove(&uri).map(|_| publication(&uri, None, &[]));
            }
            "workspace/didChangeWorkspaceFolders" => {
                let removed = folders(&parameters["event"]["removed"]);
                self.folders.retain(|it| !removed.contains(it));
                self.folders.extend(folders(&parameters["event"]["added"]));
            }
            "workspace/didChangeWatchedFiles" if watching::matters(&parameters["changes"]) => {}
            "textDocument/didSave" => {}
            _ => return Ok(None),
        }
        self.stale = self.documents.keys().cloned().collect();
        Ok(reply)
    }

    /// Renews the diagnostics of one document, the edited one first. Says whether there was one.
    pub fn judge_one(&mut self) -> io::Result<bool> {
        let edited = self.edited.take().and_then(|uri| self.stale.take(&uri));
        let is_edited = edited.is_some();
        let Some(uri) = edited.or_else(|| self.stale.pop_first()) else { return Ok(false) };
        let Some(judged) = self.in_project(&uri, Project::judge) else { return Ok(true) };
        let document = &self.documents[&uri];
        let (root, found) = (document.root.clone(), diagnostics_of(&judged, &uri, document));
        if is_edited || self.published.get(&uri) != Some(&found) {
            self.send(publication(&uri, Some(document.version), &found))?;
            self.published.insert(uri, found);
        }
        self.complain(root, judged.trouble)?;
        Ok(true)
    }

    /// Asks the project of an open document about it.
    fn in_project<T>(
        &mut self,
        uri: &str,
        ask: impl FnOnce(&mut Project, Subject) -> T,
    ) -> Option<T> {
        let document = self.documents.get(uri)?;
        let project = self.projects.entry(document.root.clone()).or_default();
        Some(ask(project, Subject { document, all: &self.documents, options: &self.options }))
    }

    /// Shows once what is wrong with a project, unless a diagnostic in an open file says it.
    fn complain(&mut self, root: PathBuf, trouble: Option<Error>) -> io::Result<()> {
        let Some(trouble) = trouble else {
            self.complaints.remove(&root);
            return Ok(());
        };
        let mut open = self.documents.values().filter(|it| it.root == root);
        let is_shown = matches!(&trouble, Error::Configuration { file, .. } if open.any(|it| it.path == *file));
        let text = format!("goesred, in {}: {trouble}", root.display());
        if is_shown || self.complaints.insert(root, text.clone()).as_ref() == Some(&text) {
            return Ok(());
        }
        let message = json!({ "type": ERROR_MESSAGE, "message": text });
        self.send(Notification::new("window/showMessage".to_owned(), message))
    }

    fn actions(&mut self, uri: &str, wanted: &Wanted) -> Option<Vec<Value>> {
        let judged =
            self.in_project(uri, |project, subject| project.judge_with(Fixes::Confirmed, subject))?;
        let document = &self.documents[uri];
        let file = judged.evidence.files.iter().find(|it| it.path == document.path)?;
        Some(Actions::of(file, uri, document).list(wanted))
    }

    fn hover(&mut self, uri: &str, position: Position) -> Option<Value> {
        let line = Lines::of(&self.documents.get(uri)?.text).number(position);
        let reason = self.in_project(uri, |project, subject| project.why(subject, line))??;
        // An indented block is shown as it is, whatever a test's name or code holds.
        let block: String = reason.lines().map(|line| format!("    {line}\n")).collect();
        Some(json!({ "contents": { "kind": "markdown", "value": block } }))
    }
}

fn diagnostics_of(judged: &Judged, uri: &str, document: &Document) -> Vec<Value> {
    let Judged { evidence, trouble } = judged;
    let files = evidence.files.iter().filter(|it| it.path == document.path);
    let mut found: Vec<Value> =
        files.flat_map(|it| diagnostics::of_file(it, uri, document)).collect();
    for unread in evidence.unread.iter().filter(|it| it.path == document.path && it.may_hold_tests)
    {
        found.push(diagnostics::of_trouble(&format!("not judged: {}", unread.reason), 1));
    }
    if let Some(Error::Configuration { file, cause }) = trouble
        && *file == document.path
    {
        let line = cause.strip_prefix("on line ").and_then(|it| it.split(',').next()?.parse().ok());
        found.push(diagnostics::of_trouble(cause, line.unwrap_or(1)));
    }
    found
}

fn publication(uri: &str, version: Option<i64>, diagnostics: &[Value]) -> Message {
    let mut parameters = json!({ "uri": uri, "diagnostics": diagnostics });
    if let Some(version) = version {
        parameters["version"] = version.into();
    }
    Notification::new("textDocument/publishDiagnostics".to_owned(), parameters).into()
}
