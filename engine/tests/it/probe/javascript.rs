//! JavaScript's runners that stay warm, their settings, components and built output.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::runners::{ages, probe_with};
use super::{entries, outcome, outcomes, probe, results};
use crate::support::Repository;

const METER: &str = "export const fare = (km) => km + 2;\n";
const EXACT: &str = "import assert from 'node:assert';\nimport { fare } from '../meter.js';\n\
                     it('exact', () => { assert.equal(fare(4), 6); });\n";

fn package(script: &str) -> String {
    format!(r#"{{ "type": "module", "scripts": {{ "test": "{script}" }} }}"#)
}

fn with_packages(folder: &Path, files: &[(&str, &str)]) -> Repository {
    let repository = Repository::with(files);
    symlink(folder.join("node_modules"), repository.root().join("node_modules")).unwrap();
    repository
}

/// The folder that holds Svelte and Vite+.
fn toolkits() -> PathBuf {
    ages()[1].with_file_name("toolkits")
}

#[test]
fn a_runner_that_stays_leaks_nothing_and_ends_each_mutant_as_a_rewritten_one() {
    let code = "let rides = 0;\nexport function fare(km) {\n  while (km < 0);\n  return ++rides + km;\n}\n";
    let tests = "import assert from 'node:assert';\nimport { fare } from '../meter.js';\n\
                 import { seen } from '../shelf/node_modules/counter/index.mjs';\n\
                 it('first', () => {\n  \
                 assert.ok(!seen.length && !globalThis.left && !process.env.LEFT && ![].left);\n  \
                 seen.push((globalThis.left = process.env.LEFT = Array.prototype.left = 'x'));\n  \
                 assert.equal(fare(4), 5);\n});\n";
    let [_, newest] = ages();
    for runner in ["vitest --globals", "mocha"] {
        let repository = with_packages(
            &newest,
            &[
                ("package.json", &package(runner)),
                ("meter.js", code),
                ("shelf/node_modules/counter/index.mjs", "export const seen = [];\n"),
                ("test/meter.test.js", tests),
            ],
        );
        let (_, warm) = probe_with(&newest, &repository, &["--all"]);
        assert_eq!(results(&warm), ["first: goes-red"], "{runner}");
        assert_eq!(outcome(&warm, 3, "negate-condition"), "timeout", "{runner}");
        assert_eq!(outcome(&warm, 3, "shift-boundary"), "survived", "{runner}");
        let (_, rewritten) = probe_with(&newest, &repository, &["--all", "--rewrite"]);
        assert_eq!(outcomes(&warm), outcomes(&rewritten), "{runner}");
    }
}

#[test]
fn one_vitest_sees_each_side_of_a_change_and_then_the_mutants() {
    let test =
        |name: &str, check: &str| format!("it('{name}', () => {{ assert.ok({check}); }});\n");
    let head = "import assert from 'node:assert';\nimport { fare, tip } from '../index.js';\n";
    let tip = "export const tip = (fare) => fare / 2;\n";
    for age in ages() {
        let repository = Repository::committed(&[
            ("package.json", &package("vitest --globals")),
            ("index.js", "export * from './meter.js';\n"),
            ("meter.js", &format!("{METER}{tip}")),
            ("test/meter.test.js", &format!("{head}{}", test("bent", "fare(4) === 6"))),
        ]);
        symlink(age.join("node_modules"), repository.outside("node_modules")).unwrap();
        repository.write("meter.js", format!("{}{tip}", METER.replace('2', "3")));
        let tests = [
            test("bent", "fare(4) > 5"),
            test("new", "fare(1) === 4"),
            test("tip", "tip(8) === 4"),
        ];
        repository.write("test/meter.test.js", format!("{head}{}", tests.concat()));

        let (_, report) = probe_with(&age, &repository, &["--since=HEAD"]);
        let answers = Vec::from_iter(entries(&report, "changes").map(|test| &test["answer"]));
        assert_eq!(answers, ["made-green", "catches-change", "passes-on-both"]);
        assert_eq!(results(&report), ["bent: goes-red", "new: goes-red", "tip: goes-red"]);
    }
}

#[test]
fn mocha_stays_unless_a_test_can_tell() {
    // Nothing undoes a change to an object that Node hands out.
    let tell =
        "it('alone', () => { assert.ok(!process.versions.left); process.versions.left = 1; });";
    for (more, stays) in [("", true), (tell, false)] {
        let [oldest, _] = ages();
        let repository =
            with_packages(&oldest, &[("package.json", &package("mocha")), ("meter.js", METER)]);
        let log = repository.outside("log");
        let note =
            format!("(await import('node:fs')).appendFileSync({log:?}, `${{process.pid}}\\n`);");
        repository.write("test/meter.test.js", format!("{EXACT}{more}\n{note}\n"));

        let flags = ["--all", &super::allow_outside(&repository)];
        let (_, report) = probe_with(&oldest, &repository, &flags);

        assert_eq!(results(&report)[0], "exact: goes-red");
        assert!(!results(&report).concat().contains("not-run"), "{report}");
        let log = std::fs::read_to_string(log).unwrap();
        assert_eq!(log.lines().next() == log.lines().last(), stays, "{log}");
    }
}

#[test]
fn a_projects_own_filter_and_reporter_do_not_get_in_the_way() {
    let reporter = "export default { test: { globals: true, reporters: [['json', { outputFile: 'own.json' }]] } };";
    for (runner, settings) in [
        ("mocha", (".mocharc.json", r#"{ "grep": "@slow", "invert": true }"#)),
        ("vitest", ("vitest.config.js", reporter)),
    ] {
        let [_, newest] = ages();
        let manifest = package(runner);
        let files = [
            ("package.json", &*manifest),
            ("meter.js", METER),
            ("test/meter.test.js", EXACT),
            settings,
        ];
        let (_, report) = probe_with(&newest, &with_packages(&newest, &files), &[]);
        assert_eq!(results(&report), ["exact: goes-red"], "{runner}");
    }
}

#[test]
fn vite_plus_runs_the_tests_of_a_svelte_component() {
    let manifest = r#"{ "type": "module", "scripts": { "test": "vp test" }, "devDependencies": { "vite-plus": "1" } }"#;
    let settings = "import { svelte } from '@sveltejs/vite-plugin-svelte';\nexport default { plugins: [svelte()] };\n";
    let component = "<script>\n  let { km } = $props();\n  let tip = $state(1);\n  const fare = $derived(km + tip);\n</script>\n\n<b>{fare}</b>\n";
    let tests = "import { expect, it } from 'vite-plus/test';\nimport { render } from 'svelte/server';\n\
                 import Fare from './Fare.svelte';\n\
                 it('shows', () => { expect(render(Fare, { props: { km: 4 } }).body).toContain('<b>5</b>'); });\n";
    let repository = with_packages(
        &toolkits(),
        &[
            ("package.json", manifest),
            ("vite.config.js", settings),
            ("src/Fare.svelte", component),
            ("src/fare.test.js", tests),
        ],
    );
    let (_, report) = probe_with(&ages()[1], &repository, &["--all"]);
    assert_eq!(results(&report), ["shows: goes-red"]);
    assert_eq!(outcome(&report, 4, "swap-arithmetic"), "killed");
}

#[test]
fn a_minified_file_is_named_and_left_alone() {
    let bundle: String = (0..1000).map(|number| format!("var a{number}=1;")).collect();
    let tests = format!("import {{ it }} from 'node:test';\n{EXACT}");
    let repository = Repository::with(&[
        ("package.json", &package("node --test")),
        ("meter.js", METER),
        ("web/charts.js", &bundle),
        ("test/meter.test.js", &tests),
    ]);
    let (_, report) = probe(&repository, &[]);
    assert_eq!(results(&report), ["exact: goes-red"]);
    assert_eq!(
        report["unmutated"],
        json!([{ "path": "web/charts.js", "reason": "it is minified" }])
    );
}

#[test]
fn a_workspaces_source_is_followed_behind_its_built_output() {
    let core = r#"{ "name": "core", "type": "module", "main": "dist/meter.js", "scripts": { "build": "cp src/* dist" } }"#;
    let tests = "import assert from 'node:assert';\nimport { it } from 'node:test';\nimport { fare } from 'core';\n\
                 it('exact', () => { assert.equal(fare(4), 6); });\n\
                 it('twice', () => { const first = fare(4); assert.equal(fare(4), first); });\n";
    let repository = Repository::committed(&[
        (".gitignore", "dist/\nnode_modules/\n"),
        ("package.json", r#"{ "workspaces": ["core", "app"] }"#),
        ("core/package.json", core),
        ("core/src/meter.js", METER),
        ("core/dist/meter.js", METER),
        ("app/package.json", r#"{ "type": "module", "dependencies": { "core": "*" } }"#),
        ("app/ride.test.js", tests),
    ]);
    std::fs::create_dir(repository.root().join("node_modules")).unwrap();
    symlink("../core", repository.root().join("node_modules/core")).unwrap();

    let (_, switched) = probe(&repository, &["--all"]);

    assert_eq!(results(&switched), ["exact: goes-red", "twice: stays-green"]);
    assert_eq!(outcomes(&switched), outcomes(&probe(&repository, &["--all", "--rewrite"]).1));
}
