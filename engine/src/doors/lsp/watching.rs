//! Which changes on disk the server wants to hear of.

use lsp_server::{Message, Request};
use serde_json::{Value, json};

use crate::documents::{baseline, config};
use crate::input::files;
use crate::scanning::scan::is_input;

/// Asks for the project's settings and for git's `HEAD`, which a checkout moves. To watch every
/// source file of a large tree would make an editor stutter, and the next edit or save reads those.
pub(super) fn request() -> Message {
    let names = [config::FILE, baseline::FILE, ".git/HEAD"];
    let watchers = names.map(|name| json!({ "globPattern": format!("**/{name}") }));
    let registration = json!({
        "id": "files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": watchers },
    });
    let parameters = json!({ "registrations": [registration] });
    Request::new(0.into(), "client/registerCapability".to_owned(), parameters).into()
}

/// Whether some of these events can change a finding. An editor may send more than was asked for.
pub(super) fn matters(events: &Value) -> bool {
    let mut uris = events.as_array().into_iter().flatten().filter_map(|one| one["uri"].as_str());
    uris.any(|uri| {
        [config::FILE, baseline::FILE, "HEAD"].contains(&files::split(uri).1) || is_input(uri)
    })
}
