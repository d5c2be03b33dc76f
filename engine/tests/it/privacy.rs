//! No password or token of a URL is printed, stored or shown to other users.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;

use crate::history::CHECKED;
use crate::support::{Repository, Run};

const SECRET: &str = "plum4417";

fn holds_secret(folder: &Path) -> bool {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let mut contents = walk.filter_map(|entry| std::fs::read(entry.path()).ok());
    contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(SECRET))
}

#[test]
fn the_token_of_an_origin_is_in_no_document() {
    let repository = Repository::committed(&[("test_a.py", CHECKED)]);
    let url = format!("https://git.invalid/shop.git?private_token={SECRET}");
    repository.git(&["remote", "add", "origin", &url]);

    for command in ["scan", "check", "batch"] {
        let run = repository.run(&[command, ".", "--rev", "HEAD", "--format", "json"]);
        assert!(run.status == 0 && !run.stdout.contains(SECRET), "{run:#?}");
    }
}

#[test]
fn a_password_reaches_its_server_and_neither_the_disk_nor_the_report() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let list = format!("\"http://clerk:{SECRET}@{}/shop.git\"\n", server.local_addr().unwrap());
    let repository = Repository::with(&[("list.txt", &list), ("../temporary/.keep", "")]);
    let mut command = repository.command(&["batch", "--list", "list.txt", "--format", "csv"]);
    command.env("TMPDIR", repository.outside("temporary")).env("no_proxy", "127.0.0.1");
    let batch = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    let mut request = Vec::new();
    for status in ["401 Unauthorized", "404 Not Found"] {
        let mut connection = server.accept().unwrap().0;
        let lines = BufReader::new(&connection).lines().map(Result::unwrap);
        request = lines.take_while(|line| !line.is_empty()).collect();
        assert!(!holds_secret(&repository.outside("temporary")));
        let headers = "WWW-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close";
        write!(connection, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n").unwrap();
    }

    // The login, in Base64.
    assert!(
        request.contains(&"Authorization: Basic Y2xlcms6cGx1bTQ0MTc=".to_owned()),
        "{request:?}"
    );
    let output = batch.wait_with_output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(said.contains("cannot clone it") && !said.contains(SECRET), "{said}");
}

#[test]
fn a_mirror_opens_where_git_wants_bare_repositories_named() {
    let repository = Repository::committed(&[("test_a.py", CHECKED)]);
    repository.git(&["clone", "--mirror", ".", "../mirror.git"]);
    repository.write("../settings", "[safe]\nbareRepository = explicit\n");
    let mut command = repository.command(&["check", "../mirror.git"]);

    let run = Run::of(command.env("GIT_CONFIG_GLOBAL", repository.outside("settings")));

    assert_eq!(run.status, 0, "{run:#?}");
}
