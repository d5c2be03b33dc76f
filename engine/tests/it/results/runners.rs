//! The cases of `benchmark/results`, with reports that the real runners write.

use std::process::Command;

use super::Case;
use crate::support::Run;

fn faults(name: &str) -> Vec<String> {
    let variable = |name| std::env::var(name).expect("source the files of .ci/setup.d first");
    let newest = variable("GOESRED_TEST_RUNNERS") + "/newest";
    let case = Case::named(name);
    assert!(!case.commands.is_empty());
    let mut faults = Vec::new();
    for (runner, command) in &case.commands {
        let repository = case.repository();
        let reports = repository.outside("reports");
        std::fs::create_dir(&reports).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(repository.root()).env("REPORTS", &reports);
        shell.env("NEWEST", format!("{newest}/node_modules/.bin"));
        shell.env("MODULES", variable("GOESRED_TEST_REPORTERS") + "/node_modules");
        if command.contains("$NEWEST") {
            shell.env("PATH", format!("{newest}/node/bin:{}", variable("PATH")));
        }
        let run = Run::of(&mut shell);
        let list = repository.run(&["list", "--format", "json", "--results", "../reports"]);
        assert_eq!(list.status, 0, "{runner}: {run:#?} {list:#?}");
        faults.extend(case.faults(&list.json()).iter().map(|fault| format!("{runner}: {fault}")));
    }
    faults
}

macro_rules! runners {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            assert_eq!(faults(stringify!($name)), [""; 0]);
        }
    )*};
}

runners!(
    bats, go, googletest, jest, jvm, minitest, mocha, nextest, node, phpunit, playwright, pytest,
    rspec
);
