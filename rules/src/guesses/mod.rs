//! Every guess: what is inferred from a name, a title or a folder where no runner does so.
//!
//! [`Guesses`] is the only way to make one, so that each can be switched off.

pub(crate) mod folders;
pub(crate) mod naming;
mod remains;
mod smoke;

use goesred_grammars::Text;
use naming::{ends_with_word, has_word, starts_with_word};

use crate::model::{Grade, Guess, Reference, Smoke, paths};

/// The guesses that may be made.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Guesses {
    /// One bit for each that is switched off.
    distrusted: u32,
}

impl Guesses {
    pub fn without(distrusted: impl IntoIterator<Item = Guess>) -> Guesses {
        Guesses { distrusted: distrusted.into_iter().fold(0, |all, it| all | 1 << it as u32) }
    }

    /// `guess`, if its sign is there and it is not switched off.
    pub fn make(self, guess: Guess, has_sign: bool) -> Option<Guess> {
        (has_sign && self.distrusted >> guess as u32 & 1 == 0).then_some(guess)
    }

    /// The grade of a check that is assumed to be in code which cannot be followed.
    pub fn assume(self, guess: Guess) -> Option<Grade> {
        self.make(guess, true).map(Grade::Assumed)
    }

    /// A name that says outright that it asserts, or follows a step that does.
    pub fn named_like_an_assertion(self, callee: &Reference) -> Option<Guess> {
        let is_named =
            naming::promises_assertion(callee.name()) || naming::opens_assertion(callee.split().0);
        self.make(Guess::NamedLikeACheck, is_named)
    }

    pub fn named_like_a_check(self, name: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeACheck, naming::promises_check(name))
    }

    /// A matcher of a fluent assertion that the project wrote itself.
    pub fn follows_assert_that(self, callee: &Reference) -> Option<Guess> {
        self.make(Guess::NamedLikeACheck, naming::follows_assert_that(callee.split().0))
    }

    /// A method of a class such as `JsonAssert` or `StepVerifier`.
    pub fn of_an_assertion_class(self, callee: &Reference) -> Option<Guess> {
        let owner = callee.split().0.rsplit('.').next().unwrap_or_default();
        let is_named = naming::promises_assertion(owner)
            || ends_with_word(owner, &["test", "tester", "verifier"]);
        self.make(Guess::NamedLikeACheck, owner.starts_with(char::is_uppercase) && is_named)
    }

    /// A module that is imported only to put mocks in place, such as `./browser-mock`.
    pub fn module_of_mocks(self, module: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeAMock, naming::suggests_fake(paths::name(module)))
    }

    /// The names that the original of a test's copy may have: `slug` for `localSlug` or `_slug_copy`.
    pub fn names_of_original(self, copy: &str) -> Vec<Text> {
        const AFFIXES: &[&str] =
            &["copy", "copied", "local", "inline", "simulate", "simulated", "mock", "fake", "my"];
        let mut bare = copy.trim_matches('_');
        for affix in AFFIXES {
            let suffix = [&affix[..1].to_uppercase(), &affix[1..]].concat();
            bare = bare
                .strip_prefix(affix)
                .filter(|_| starts_with_word(bare, &[affix]))
                .unwrap_or(bare);
            bare = bare
                .strip_suffix(&suffix)
                .or(bare.strip_suffix(&format!("_{affix}")))
                .unwrap_or(bare);
        }
        let mut letters = bare.trim_matches('_').chars();
        let Some(first) = letters.next() else { return Vec::new() };
        let rest = letters.as_str();
        let (lower, upper) = (first.to_lowercase(), first.to_uppercase());
        let mut names: Vec<Text> = vec![
            copy.into(),
            format!("{lower}{rest}").into(),
            format!("_{lower}{rest}").into(),
            format!("{upper}{rest}").into(),
        ];
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether one of a test's `titles` spells the name of `helper`, in any style.
    pub fn named_after_a_helper(self, titles: &[&str], helper: &str) -> Option<Guess> {
        const SHORTEST: usize = 6;
        let letters =
            |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "").to_lowercase();
        let helper = letters(helper);
        let is_named =
            helper.len() >= SHORTEST && titles.iter().any(|title| letters(title).contains(&helper));
        self.make(Guess::HelperByFolder, is_named)
    }

    /// A fake that ships with the product still checks on the test's behalf.
    pub fn check_of_a_fake(self, callee: &Reference) -> Option<Guess> {
        self.named_like_a_check(callee.name()).filter(|_| naming::suggests_fake(callee.split().0))
    }

    /// Hooks call much that is out of sight, and only a plain name makes that a check.
    pub fn verifies(self, name: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeACheck, name.starts_with("verify") || name.starts_with("assert"))
    }

    /// A context manager that probably expects its block to throw.
    pub fn expects_a_throw(self, manager: &str) -> Option<Guess> {
        let is_named = naming::promises_check(manager) || manager.contains("aises");
        self.make(Guess::NamedLikeACheck, is_named)
    }

    /// Some libraries overload a comparison, as in `expect(x) == 1`.
    pub fn overloads_comparison(self, left: &Reference) -> Option<Guess> {
        self.make(Guess::NamedLikeACheck, left.name() == "expect" && left.callee().is_some())
    }

    /// An exception of the project's own, such as `ComparisonFailure`.
    pub fn named_like_a_failure(self, thrown: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeACheck, has_word(thrown, &["assertion", "failure"]))
    }

    /// A `t` of the project's own interface type is still the runner's handle.
    pub fn typed_like_the_handle(self, type_name: &str) -> Option<Guess> {
        self.make(Guess::PassesTheHandle, has_word(type_name, &["t", "tb", "testing"]))
    }

    pub fn library_for_tests(self, module: &str) -> Option<Guess> {
        self.make(Guess::OutOfSight, naming::suggests_test_support(module))
    }

    /// Whether `variable`, made by calling `maker`, is compared with itself on purpose.
    pub fn about_equality(self, title: &str, variable: &str, maker: &str) -> Option<Guess> {
        const WORDS: &[&str] = &[
            "reflexive",
            "reflexivity",
            "hash",
            "hashcode",
            "hashable",
            "hashing",
            "eq",
            "equality",
            "nan",
            "nans",
        ];
        let lower = title.to_lowercase();
        let is_about_equals = lower.trim_start_matches("test").starts_with("equals");
        // A factory is as good as a constructor in a test that says it is about being equal.
        let is_made = starts_with_word(maker, &["make", "create", "new"]);
        let is_meant = has_word(title, WORDS)
            || title.contains("NaN")
            || (is_about_equals && !title.contains(' '))
            || (is_made && lower.contains("equals"))
            // Only a floating-point number can differ from itself.
            || has_word(variable, &["nan", "na", "inf"]);
        self.make(Guess::AboutEquality, is_meant)
    }

    pub fn child_process(self, title: &str) -> Option<Guess> {
        self.make(Guess::ChildProcess, has_word(title, &["helper", "child", "subprocess", "crash"]))
    }

    /// `comment` follows a comparison on its line.
    pub fn shows_its_value(self, comment: &str) -> Option<Guess> {
        let said = comment.trim_start_matches(['/', '#', '=', '>', ' ']).trim_end();
        let is_value = ["true", "false"].iter().any(|it| said.eq_ignore_ascii_case(it));
        self.make(Guess::ShowsItsValue, is_value)
    }

    /// What a test's title, and the comments in and above it, say of its purpose.
    pub fn only_must_not_crash<'a>(
        self,
        title: &str,
        remarks: impl Iterator<Item = &'a str>,
    ) -> Option<Smoke> {
        self.make(Guess::OnlyMustNotCrash, true)?;
        let is_said = smoke::title_says_so(title) || remarks.into_iter().any(smoke::says_so);
        is_said.then_some(Smoke::Said)
    }

    /// A comment that is the code of a check.
    pub fn check_in_comment(self, comment: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeACheck, remains::holds_a_check(comment))
    }

    /// The text of a message that reports a wrong result.
    pub fn reports_failure(self, message: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeAnError, remains::reports_failure(message))
    }

    /// A callee that is looked up at run time, as in `assert[name](…)` or `getattr(self, assertion)(…)`.
    pub fn picks_an_assertion(self, code: &str) -> Option<Guess> {
        const LONGEST: usize = 80;
        let is_named = code.len() <= LONGEST && has_word(code, &["assert", "assertion"]);
        self.make(Guess::NamedLikeACheck, is_named)
    }

    /// A call that only lets time pass, so that a loop of it waits for its condition.
    pub fn named_like_a_pause(self, name: &str) -> bool {
        let is_named = has_word(name, &["sleep", "usleep", "delay", "yield", "gosched"]);
        self.make(Guess::NamedLikeACheck, is_named).is_some()
    }

    /// What the name of a test's file, and those of the helpers that it calls, say of its purpose.
    pub fn surroundings_only_must_not_crash<'a>(
        self,
        path: &str,
        mut helpers: impl Iterator<Item = &'a str>,
    ) -> Option<Smoke> {
        let is_meant = smoke::file_says_so(paths::stem(path))
            || helpers.any(|name| naming::promises_assertion(name) && smoke::says_so(name));
        self.make(Guess::OnlyMustNotCrash, is_meant).map(|_| Smoke::Said)
    }

    /// A type that is named like a mock, unless one of the `suites` around is named after it.
    pub fn named_like_a_mock<'a>(
        self,
        made: &Reference,
        mut suites: impl Iterator<Item = &'a str>,
    ) -> Option<Guess> {
        let name = made.name();
        let mut is_subject = || {
            naming::suggests_mock(name)
                && !matches!(name, "Mock" | "MagicMock")
                && suites.any(|title| {
                    title
                        .to_lowercase()
                        .trim_start_matches("test")
                        .trim_start_matches('_')
                        .starts_with(&name.to_lowercase())
                })
        };
        self.make(Guess::NamedLikeAMock, naming::suggests_mock(&made.text) && !is_subject())
    }

    pub fn named_like_a_question(self, name: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeAQuestion, starts_with_word(name, &["is"]))
    }

    pub fn named_like_an_error(self, variable: &str) -> Option<Guess> {
        self.make(Guess::NamedLikeAnError, variable.starts_with("err"))
    }

    /// A name that is not among a mock's `assertions`, and nearly is.
    pub fn misspelt<'a>(
        self,
        name: &str,
        mut assertions: impl Iterator<Item = &'a str>,
    ) -> Option<Guess> {
        const SHORTEST: usize = 12;
        // A project's own `assert_called_on` is two slips from `assert_called_once`.
        let most = if starts_with_word(name, &["assert"]) { 1 } else { 2 };
        // One slip takes away at most one letter and brings at most one, which is quicker to see.
        let letters = |word: &str| word.bytes().fold(0_u64, |all, byte| all | 1 << (byte % 64));
        let is_near = |known: &str| {
            known.len().abs_diff(name.len()) <= most
                && (letters(name) ^ letters(known)).count_ones() as usize <= 2 * most
                && strsim::osa_distance(name, known) <= most
        };
        self.make(Guess::MisspeltAssertion, name.len() >= SHORTEST && assertions.any(is_near))
    }
}
