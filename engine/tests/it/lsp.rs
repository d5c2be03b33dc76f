//! `goesred lsp`, over its real pipes.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::Message;
use serde_json::{Value, json};

use crate::history::{CHECKED, FAKE};
use crate::support::Repository;

struct Editor {
    repository: Repository,
    server: Child,
    answers: BufReader<ChildStdout>,
    /// What the server said besides what was waited for.
    others: Vec<Value>,
}

impl Editor {
    fn on(files: &[(&str, &str)]) -> Editor {
        let repository = Repository::with(files);
        let mut command = repository.command(&["lsp"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { repository, server, answers, others: Vec::new() };
        editor.ask("initialize", json!({ "rootUri": editor.uri(""), "capabilities": {} }));
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, path: &str) -> String {
        let path = self.repository.root().join(path).display().to_string().replace('\\', "/");
        format!(
            "file:///{}",
            path.trim_start_matches('/').replace(' ', "%20").replace('é', "%C3%A9")
        )
    }

    fn write(&mut self, bytes: &str) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    fn send(&mut self, body: &str) {
        self.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    fn tell(&mut self, method: &str, parameters: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": parameters }).to_string());
    }

    fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.send(&json!({ "id": 7, "method": method, "params": parameters }).to_string());
        self.wait_for(|it| it["id"] == 7)
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            // An error with a null id is no message to `lsp_server`.
            let Ok(message) = Message::read(&mut self.answers) else { continue };
            let message = serde_json::to_value(message.expect("the server goes on")).unwrap();
            if is_wanted(&message) {
                return message;
            }
            self.others.push(message);
        }
    }

    fn next_diagnostics(&mut self, path: &str) -> Vec<Value> {
        let uri = self.uri(path);
        let mut message = self.wait_for(|it| it["params"]["uri"] == uri);
        serde_json::from_value(message["params"]["diagnostics"].take()).unwrap()
    }

    fn open(&mut self, path: &str, text: &str) -> Vec<Value> {
        let document = json!({ "uri": self.uri(path), "version": 1, "text": text });
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
        self.next_diagnostics(path)
    }

    fn change(&mut self, path: &str, text: &str) -> Vec<Value> {
        let document = json!({ "uri": self.uri(path), "version": 2 });
        let parameters = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.tell("textDocument/didChange", parameters);
        self.next_diagnostics(path)
    }

    fn has_said(&mut self, words: &str) -> bool {
        self.others.iter().any(|it| it.to_string().contains(words))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

fn codes(diagnostics: Vec<Value>) -> Value {
    diagnostics.iter().map(|it| it["code"].clone()).collect()
}

#[test]
fn a_finding_in_a_file_that_was_never_saved_has_its_cause_and_is_cleared() {
    let mut editor = Editor::on(&[]);
    let path = "new folder/test_é.py";

    let found = editor.open(path, "def test_a():\r\n    return run('😀'); assert run() == 1\r\n");

    assert_eq!(found[0]["range"]["start"], json!({ "line": 1, "character": 22 }), "{found:#?}");
    let cause = &found[0]["relatedInformation"][0]["location"];
    assert_eq!(
        (&cause["uri"], &cause["range"]["start"]["character"]),
        (&json!(editor.uri(path)), &json!(4))
    );
    assert_eq!(codes(editor.change(path, CHECKED)), json!([]));
    editor.change(path, FAKE);
    editor.tell("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(path) } }));
    assert_eq!(codes(editor.next_diagnostics(path)), json!([]));
}

#[test]
fn an_edit_to_a_helper_updates_the_open_tests_that_use_it() {
    let helper = "def compare(got, wanted):\n    assert got == wanted\n";
    let test = "from helpers import compare\n\n\ndef test_a():\n    compare(total([]), 0)\n";
    let mut editor = Editor::on(&[("tests/helpers.py", helper), ("tests/test_a.py", test)]);
    assert_eq!(codes(editor.open("tests/test_a.py", test)), json!([]));

    editor.open("tests/helpers.py", "def compare(got, wanted):\n    print(got)\n");

    assert_eq!(codes(editor.next_diagnostics("tests/test_a.py")), json!(["no-assertion"]));
    editor.change("tests/helpers.py", helper);
    assert_eq!(codes(editor.next_diagnostics("tests/test_a.py")), json!([]));
}

#[test]
fn the_configuration_and_the_baseline_are_followed_as_they_change() {
    let mut editor = Editor::on(&[("test_a.py", FAKE)]);
    assert_eq!(editor.open("test_a.py", FAKE)[0]["severity"], 1);
    let mut after = |change: &dyn Fn(&Repository)| {
        change(&editor.repository);
        let changes = json!([{ "uri": editor.uri("goesred.toml"), "type": 2 }]);
        editor.tell("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
        editor.next_diagnostics("test_a.py")
    };

    let lowered = after(&|it| it.write("goesred.toml", "[rules]\nconstant-assertion = \"note\""));
    let excused = after(&|it| drop(it.run(&["--write-baseline", "--fail-on", "note"])));

    assert_eq!((&lowered[0]["severity"], excused.len()), (&json!(3), 0));
}

#[test]
fn the_quick_fix_suppresses_the_finding_and_the_hover_gives_the_reason() {
    let text = "class CartTest {\r\n\t@org.junit.Test\r\n\tpublic void adds() {\r\n\t\tnew Cart().add();\r\n\t}\r\n}\r\n";
    let mut editor = Editor::on(&[]);
    let range = editor.open("CartTest.java", text)[0]["range"].take();
    let document = json!({ "uri": editor.uri("CartTest.java") });

    let hover = editor
        .ask("textDocument/hover", json!({ "textDocument": document, "position": range["start"] }));
    let fixes =
        editor.ask("textDocument/codeAction", json!({ "textDocument": document, "range": range }));

    let reason = hover["result"]["contents"]["value"].as_str().unwrap();
    assert!(reason.contains("is hollow.") && reason.contains("Checks: none"), "{reason}");
    let edit = &fixes["result"][0]["edit"]["changes"][editor.uri("CartTest.java")][0];
    assert_eq!(edit["newText"], "\t// goesred: allow(no-assertion) TODO: say why\r\n");
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.insert(
        edit["range"]["start"]["line"].as_u64().unwrap() as usize,
        edit["newText"].as_str().unwrap(),
    );
    assert_eq!(codes(editor.change("CartTest.java", &lines.concat())), json!([]));
    let outside = json!({ "textDocument": document, "position": { "line": 99, "character": 0 } });
    assert_eq!(editor.ask("textDocument/hover", outside)["result"], Value::Null);
}

#[test]
fn a_fix_comes_before_the_suppression_and_fixing_all_takes_only_safe_ones() {
    let text = "test.only('😀', () => {\n  expect(f()).toBe(1); f('😀') === 2;\n});\n";
    let mut editor = Editor::on(&[]);
    let range = editor.open("a.test.js", text)[1]["range"].take();
    let uri = editor.uri("a.test.js");
    let mut actions = |only: Value| {
        let asked =
            json!({ "textDocument": { "uri": uri }, "range": range, "context": { "only": only } });
        editor.ask("textDocument/codeAction", asked)["result"].as_array().unwrap().clone()
    };

    let (quick, all) = (actions(Value::Null), actions(json!(["source.fixAll"])));

    let titles: Vec<&Value> = quick.iter().map(|action| &action["title"]).collect();
    assert_eq!(titles, ["Assert it", "Allow discarded-check in this test"]);
    let last = &quick[0]["edit"]["changes"][&uri][2];
    assert_eq!(last["range"]["start"], json!({ "line": 1, "character": 36 }));
    assert_eq!((all.len(), all[0]["edit"]["changes"][&uri].as_array().unwrap().len()), (1, 1));
    assert!(actions(json!(["refactor"])).is_empty());
}

#[test]
fn a_uri_as_java_writes_it_and_a_lone_return_are_understood() {
    let mut editor = Editor::on(&[]);
    let uri = editor.uri("test_a.py").replace("file:///", "file:/");
    let text = "def test_a():\n    # one\r# two\n    assert True\n";

    editor.tell("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "text": text } }));

    let found = editor.wait_for(|message| message["params"]["uri"] == uri);
    let start = &found["params"]["diagnostics"][0]["range"]["start"];
    assert_eq!(start, &json!({ "line": 3, "character": 4 }));
}

#[test]
fn it_outlives_half_typed_code_and_a_file_that_cannot_be_read() {
    let mut editor = Editor::on(&[]);
    editor.open("test_a.py", "");

    let typed = FAKE.char_indices().map(|(end, _)| &FAKE[..end]);
    typed.for_each(|text| drop(editor.change("test_a.py", text)));
    let nested = format!("def test_a():\n    x = {}1{}\n", "(".repeat(5000), ")".repeat(5000));
    let refused = editor.change("test_a.py", &nested);

    assert!(refused[0]["message"].as_str().unwrap().starts_with("not judged: "), "{refused:#?}");
    assert_eq!(codes(editor.change("test_a.py", FAKE)), json!(["constant-assertion"]));
}

#[test]
fn it_outlives_malformed_messages_and_says_what_is_wrong() {
    let mut editor = Editor::on(&[]);

    editor.send("{ not json");
    editor.write("Content-Length: many\r\n\r\n{\"lost\": true}");
    editor.write("Content-Length: 99999999999999\r\n\r\n");
    editor.tell("textDocument/didOpen", json!({ "textDocument": 3 }));

    assert_eq!(editor.ask("textDocument/hover", json!([]))["error"]["code"], -32602);
    assert_eq!(editor.ask("textDocument/rename", json!({}))["error"]["code"], -32601);
    for words in ["is not JSON", "no valid Content-Length", "larger than", "didOpen` was ignored"] {
        assert!(editor.has_said(words), "{words}: {:#?}", editor.others);
    }
    assert_eq!(codes(editor.open("test_a.py", FAKE)), json!(["constant-assertion"]));
}

#[test]
fn a_broken_configuration_is_named_and_findings_go_on() {
    let broken = "\nexlude = []\n";
    let mut editor = Editor::on(&[("goesred.toml", broken)]);

    assert_eq!(codes(editor.open("test_a.py", FAKE)), json!(["constant-assertion"]));

    let shown = editor.wait_for(|it| it["method"] == "window/showMessage");
    assert!(shown.to_string().contains("did you mean `exclude`"), "{shown}");
    assert_eq!(editor.open("goesred.toml", broken)[0]["range"]["start"]["line"], 1);
    assert_eq!(codes(editor.change("goesred.toml", "")), json!([]));
}

#[test]
fn it_ends_cleanly_only_when_asked_to() {
    let statuses = [true, false].map(|is_asked| {
        let mut editor = Editor::on(&[]);
        if is_asked {
            editor.ask("shutdown", Value::Null);
        }
        editor.tell("exit", Value::Null);
        editor.server.wait().unwrap().code()
    });

    assert_eq!(statuses, [Some(0), Some(1)]);
}

#[cfg(feature = "real-integrations")]
#[test]
fn neovim_gets_and_clears_a_diagnostic() {
    use crate::support::{Run, in_project};

    let repository = Repository::with(&[("test_é.py", CHECKED)]);
    let mut neovim = std::process::Command::new("nvim");
    neovim.args(["--headless", "--clean", "-n", "test_é.py", "-S"]);
    neovim.arg(in_project("engine/tests/editor/drive.lua")).current_dir(repository.root());
    neovim.env("GOESRED", env!("CARGO_BIN_EXE_goesred"));
    for folder in ["GOESRED_CACHE_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"] {
        neovim.env(folder, repository.outside("cache"));
    }

    let seen = Run::of(&mut neovim).json();

    assert_eq!((&seen["fault"], &seen["marked"]), (&Value::Null, &json!("assert True")));
    assert!(seen["hover"].as_str().unwrap().contains("hollow"), "{seen}");
    assert_eq!(seen["fixed"], "# goesred: allow(constant-assertion) TODO: say why");
}
