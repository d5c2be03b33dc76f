//! Finds included files without knowing the build's include path.

use rustc_hash::FxHashSet;

use super::{C, is_header, is_source};
use crate::collect::Collector;
use crate::model::{File, paths};
use crate::resolve::{Context, Modules};
use crate::vocabulary::matches_any;

/// Each framework, with patterns for the end of the path of its headers.
const HEADERS: &[(&str, &[&str])] = &[
    ("googletest", &["*gtest/*", "*gmock/*", "*gtest.h", "*gmock.h"]),
    ("catch2", &["*catch2/*", "*catch.hpp", "*catch_amalgamated.*"]),
    ("doctest", &["*doctest.h"]),
    ("boost", &["*boost/test/*"]),
    ("unity", &["unity.h", "*/unity.h", "*unity_fixture.h"]),
    ("cmocka", &["*cmocka.h"]),
    ("criterion", &["*criterion/*"]),
    ("check", &["check.h"]),
    ("cunit", &["CUnit/*"]),
    ("acutest", &["*acutest.h"]),
    ("qt", &["QTest", "QtTest*", "qtest.h"]),
];

/// Whether a file is a copy of a framework itself, which is known by its vocabulary.
pub(super) fn is_framework(path: &str) -> bool {
    let names = [
        "acutest.h",
        "catch.hpp",
        "catch_amalgamated.*",
        "doctest.h",
        "gtest.h",
        "gmock.h",
        "gtest-all.cc",
        "gmock-gtest-all.cc",
        "unity.c",
        "unity.h",
        "unity_internals.h",
        "unity_fixture.*",
        "cmocka.c",
        "cmocka.h",
    ];
    let projects =
        ["unity", "cmock", "googletest", "googlemock", "catch2", "doctest", "cmocka", "criterion"];
    let is_copy = |folder: &str| projects.iter().any(|name| folder.eq_ignore_ascii_case(name));
    let mut inside_copy = paths::folder_names(path).skip_while(|folder| !is_copy(folder));
    // That goes for its own tests too, in which the assertions are the code under test.
    matches_any(&names, paths::name(path))
        || inside_copy.any(|folder| {
            matches!(folder, "test" | "tests" | "src" | "include" | "examples" | "samples")
        })
}

/// The file of the project that `from` includes by this name: the nearest whose path ends so.
pub(super) fn find(context: &Context, from: &str, name: &str) -> Option<String> {
    let mut above = paths::ancestors(from).map(|folder| paths::join(folder, name));
    above.find(|path| context.project.has_file(path)).or_else(|| {
        let ending = format!("/{}", paths::join("", name));
        let named = context.files_with_stem(paths::stem(name));
        let fitting = named.iter().filter(|path| path.ends_with(&ending) && is_source(path));
        fitting.max_by_key(|path| paths::shared_length(path, from)).cloned()
    })
}

/// The framework that a file includes, itself or through the headers of the test support.
pub(super) fn framework(context: &Context, path: &str) -> Option<&'static str> {
    let file = context.project.file(path)?;
    // Many projects have a `check.h` of their own.
    let is_own = |include: &str| include == "check.h" && find(context, path, include).is_some();
    let files = included(context, file);
    let mut includes = files.iter().flat_map(|file| &file.facts.imports).filter(|it| !is_own(it));
    includes.find_map(|include| {
        HEADERS.iter().find(|(_, patterns)| matches_any(patterns, include)).map(|(name, _)| *name)
    })
}

/// A file, and the test support that it includes at any depth.
fn included<'p>(context: &Context<'p>, file: File<'p>) -> Vec<File<'p>> {
    let mut files = vec![file];
    let mut seen = FxHashSet::from_iter([file.path.to_owned()]);
    let mut next = 0;
    while let Some(&includer) = files.get(next) {
        let found = includer.facts.imports.iter().filter_map(|it| find(context, includer.path, it));
        let support = found.filter(|path| C.is_support(context, path) && seen.insert(path.clone()));
        files.extend(support.filter_map(|path| context.project.file(&path)));
        next += 1;
    }
    files
}

/// What a file includes, the sources behind those headers, and the helper sources beside it.
pub(super) fn compiled_with<'p>(context: &Context<'p>, file: File<'p>) -> Vec<File<'p>> {
    let mut files = included(context, file);
    let headers = files.iter().filter(|it| is_header(it.path));
    let behind = headers.flat_map(|header| {
        let stem = paths::join(paths::folder(header.path), paths::stem(header.path));
        ["c", "cc", "cpp", "cxx"].map(|extension| format!("{stem}.{extension}"))
    });
    let folder = paths::folder(file.path);
    let is_helper = |name: &&String| {
        is_source(name)
            && ["util", "helper", "common", "support"].iter().any(|it| name.contains(it))
    };
    let beside = context.project.files_in(folder).unwrap_or_default().iter().filter(is_helper);
    let beside =
        beside.map(|name| paths::join(folder, name)).filter(|path| !C.is_named_like_test(path));
    let sources: Vec<String> = behind.chain(beside).collect();
    for path in
        sources.iter().filter(|it| context.project.has_file(it) && C.is_support(context, it))
    {
        let source = context.project.file(path).filter(|it| !files.contains(it));
        files.extend(source);
    }
    files
}
