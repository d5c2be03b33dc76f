//! Seeded changes to the benchmark's cases, after which what is remembered must change no answer.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::sync::Mutex;

use fastrand::Rng;

use super::{Analyser, Options, Scan, Session, affected};
use crate::documents::evidence::{Evidence, File};
use crate::input::files::{Entry, Memory, Selection, Stamp, Store};

pub(super) type Files = BTreeMap<String, String>;

/// How many changes in a row each case undergoes. `GOESRED_TEST_CHANGES` asks for more.
fn changes() -> usize {
    std::env::var("GOESRED_TEST_CHANGES").map_or(3, |it| it.parse().unwrap())
}

/// The files of each case, by its path.
pub(super) fn all_cases() -> BTreeMap<String, Files> {
    let list = |folder| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../benchmark/cases");
    let cases = list(folder).flat_map(list).map(|path| {
        let mut case: toml::Table = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        (path.display().to_string(), case.remove("files").unwrap().try_into().unwrap())
    });
    cases.collect()
}

/// The cases that have several files.
fn cases() -> impl Iterator<Item = (String, Files)> {
    all_cases().into_iter().filter(|(_, files)| files.len() > 2)
}

/// Edits, renames, deletes, copies or restores one file.
fn change(files: &mut Files, original: &Files, chance: &mut Rng) {
    let (path, text) = chance.choice(original).unwrap();
    let Some(present) = files.remove(path) else {
        files.insert(path.clone(), text.clone());
        return;
    };
    let (folder, name) = crate::input::files::split(path);
    let mut lines: Vec<&str> = present.split_inclusive('\n').collect();
    let checks =
        |line: &&str| ["ssert", "xpect", "Fatal", "Error"].iter().any(|it| line.contains(it));
    match chance.u8(..8) {
        0 => return,
        1 => {
            return drop(
                files.insert(crate::input::files::join(folder, &format!("moved/{name}")), present),
            );
        }
        2 => {
            _ = files
                .insert(crate::input::files::join(folder, &format!("a{name}")), present.clone())
        }
        3 => lines.retain(|line| !checks(line)),
        4 => lines.insert(0, "\n"),
        5 => lines.clear(),
        _ if lines.is_empty() => lines.push(text),
        _ => _ = lines.remove(chance.usize(..lines.len())),
    }
    files.insert(path.clone(), lines.concat());
}

/// A tree with stamps, which notes the files that are opened.
struct Watched {
    files: Memory,
    opened: Mutex<BTreeSet<String>>,
}

impl Watched {
    fn of(files: &Files) -> Watched {
        let files =
            Memory(files.iter().map(|(path, it)| (path.clone(), it.clone().into())).collect());
        Watched { files, opened: Mutex::default() }
    }
}

impl Store for Watched {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.files.list(folder)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let file = self.files.open(path)?;
        self.opened.lock().unwrap().insert(path.to_owned());
        Ok(file)
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        Some([goesred_rules::digest_of(blake3::hash(self.files.0.get(path)?).as_bytes()) as u64; 4])
    }
}

/// Runs `work` with an analyser whose cache saves parsing the same bytes twice.
fn with_analyser(work: impl FnOnce(&Analyser) + Send) {
    let cache = tempfile::tempdir().unwrap();
    let options = Options::default().cache_in(cache.path());
    options.on_threads(|| work(&Analyser::new(&options, None))).unwrap();
}

/// A session as the next run finds it in the cache.
fn stored(session: &Session) -> Session {
    postcard::from_bytes(&postcard::to_stdvec(session).unwrap()).unwrap()
}

#[test]
fn a_warm_scan_equals_a_cold_one_after_any_change() {
    with_analyser(|analyser| {
        let mut chance = Rng::with_seed(17);
        for (case, original) in cases() {
            let part = chance.choice(original.keys()).unwrap().clone();
            let part = Selection { targets: vec![part], base: String::new() };
            let mut sessions = [Session::default(), Session::default()];
            let mut files = original.clone();
            for step in 0..=changes() {
                let store = Watched::of(&files);
                for (selection, session) in [&Selection::whole(), &part].iter().zip(&mut sessions) {
                    let scan = Scan::new(&store, selection, analyser);
                    assert_eq!(scan.run_in(session), scan.run(), "step {step} of {case}");
                    if chance.bool() {
                        *session = stored(session);
                    }
                }
                change(&mut files, &original, &mut chance);
            }
        }
    });
}

#[test]
fn the_gate_sees_all_that_two_whole_scans_differ_in_and_sees_it_as_they_do() {
    fn by_path(evidence: &Evidence) -> BTreeMap<&String, &File> {
        evidence.files.iter().map(|file| (&file.path, file)).collect()
    }
    let whole = &Selection::whole();
    with_analyser(|analyser| {
        let mut chance = Rng::with_seed(12);
        let mut reached_others = 0;
        for (case, original) in cases() {
            let mut files = original.clone();
            let scan = |store: &Watched, run: &dyn Fn(&Scan) -> Vec<Evidence>| {
                run(&Scan { with_digests: false, ..Scan::new(store, whole, analyser) })
            };
            let base = Watched::of(&original);
            let before = scan(&base, &|scan| vec![scan.run()]).remove(0);
            for _ in 0..changes() {
                change(&mut files, &original, &mut chance);
                let paths = BTreeSet::from_iter(original.keys().chain(files.keys()).cloned());
                let differs = |path: &&String| original.get(*path) != files.get(*path);
                let changed: Vec<String> = paths.iter().filter(differs).cloned().collect();
                let seen = scan(&Watched::of(&files), &|scan| {
                    let found = affected::find(scan, &base, &changed, &changed);
                    vec![scan.run(), found.before, found.after]
                });

                let [old, new, picked_old, picked_new] =
                    [&before, &seen[0], &seen[1], &seen[2]].map(by_path);
                for path in &paths {
                    let wholly = (old.get(path), new.get(path));
                    let picked = (picked_old.get(path), picked_new.get(path));
                    let is_rightly_left = picked == (None, None) && wholly.0 == wholly.1;
                    assert!(
                        is_rightly_left || picked == wholly,
                        "{path} after {changed:?} in {case}"
                    );
                    reached_others += usize::from(wholly.0 != wholly.1 && !changed.contains(path));
                }
            }
        }
        assert!(reached_others > 20, "only {reached_others} changes reached another file");
    });
}

/// The files that a scan opens, and judges again, after `path` has become `text`.
fn work_after(files: &[(&str, &str)], path: &str, text: &str) -> [Vec<String>; 2] {
    let mut files: Files =
        files.iter().map(|(path, it)| (path.to_string(), it.to_string())).collect();
    let (options, whole) = (Options::default(), Selection::whole());
    let analyser = Analyser::new(&options, None);
    let work = || {
        let mut session = Session::default();
        Scan::new(&Watched::of(&files), &whole, &analyser).run_in(&mut session);
        files.insert(path.to_owned(), text.to_owned());
        let (store, session) = (Watched::of(&files), stored(&session));
        let scan = Scan::new(&store, &whole, &analyser);
        let judged = session.judge(&scan);
        scan.evidence(&judged, None);
        [store.opened.lock().unwrap().clone(), judged.renewed].map(Vec::from_iter)
    };
    options.on_threads(work).unwrap()
}

const PYTHON: &[(&str, &str)] = &[
    ("cart.py", "def total():\n    return 1\n"),
    ("tests/helpers.py", "def same(a, b):\n    assert a == b\n"),
    (
        "tests/test_a.py",
        "from helpers import same\nfrom cart import total\ndef test_a():\n    same(total(), 1)\n",
    ),
    ("tests/test_b.py", "from cart import total\ndef test_b():\n    total()\n    assert True\n"),
];

#[test]
fn a_warm_scan_opens_no_file_that_is_unchanged() {
    assert_eq!(work_after(PYTHON, "notes.txt", ""), [[""; 0]; 2]);
}

#[test]
fn an_edit_reaches_only_the_tests_that_read_what_it_changed() {
    let renewed = |files, path, text| work_after(files, path, text)[1].clone();
    assert_eq!(
        renewed(PYTHON, "tests/helpers.py", "def same(a, b):\n    pass\n"),
        ["tests/test_a.py"]
    );
    assert_eq!(renewed(PYTHON, "cart.py", "def total():\n    return 2\n"), [""; 0]);

    let class = |name: &str, body: &str| {
        format!(
            "package shop;\nimport org.junit.Test;\npublic class {name} {{ @Test public void a() {{ {body} }} }}\n"
        )
    };
    let (a, b) = (class("ATest", "Cart.a();"), class("BTest", "Cart.b();"));
    let java = [("src/test/java/ATest.java", &*a), ("src/test/java/BTest.java", &*b)];
    let edited = class("ATest", "Cart.c();");
    assert_eq!(renewed(&java, "src/test/java/ATest.java", &edited), ["src/test/java/ATest.java"]);
}
