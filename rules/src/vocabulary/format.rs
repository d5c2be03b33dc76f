//! The format of a framework file. `docs/extending.md` describes it for its writers.

use std::collections::BTreeMap;

use goesred_grammars::Text;
use serde::Deserialize;

use crate::model::Delivery;

/// The definition of one test framework or library.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framework {
    pub(crate) name: Text,
    /// The languages that it applies to. The built-in files are listed by their ecosystem instead.
    #[serde(default)]
    pub(crate) languages: Vec<Text>,
    /// If there are any, it applies only to files that import a module matching one of them.
    #[serde(default)]
    pub(crate) imports: Vec<Text>,
    /// The name under which a test's first parameter is matched.
    pub(crate) handle: Option<Text>,
    pub(crate) language: Option<Semantics>,
    #[serde(default)]
    pub(crate) api: Vec<Api>,
    #[serde(default)]
    pub(crate) chain: Vec<Chain>,
    /// What `test.NAME` does to a declaration.
    #[serde(default)]
    pub(crate) modifiers: BTreeMap<Modifier, Vec<Text>>,
    /// What a labelled argument does to a declaration or an attribute.
    #[serde(default)]
    pub(crate) options: BTreeMap<Modifier, Vec<Text>>,
    /// What a title does to a declaration that stands in no suite.
    #[serde(default)]
    pub(crate) titles: BTreeMap<Modifier, Vec<Text>>,
    /// The names of the language's own version, each with the oldest and the newest that can be in use.
    #[serde(default)]
    pub(crate) versions: BTreeMap<Text, [Vec<u32>; 2]>,
}

/// The few ways in which languages differ that the neutral tree does not hide.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Semantics {
    /// Assigning makes a variable of the enclosing function, and blocks open no scope.
    pub assignment_declares: bool,
    /// A call can change a plain variable that is passed to it.
    pub passes_by_reference: bool,
    /// A bare name may be a member of the enclosing class.
    pub implicit_this: bool,
    /// An object is made by calling its type, whose name starts with a capital.
    pub types_are_called: bool,
    /// A future does nothing until it is awaited.
    pub lazy_futures: bool,
    /// Awaiting a spawned task gives its failure as a value, and does not throw it.
    pub tasks_give_results: bool,
    /// An attribute is a function that can replace what it is applied to.
    pub decorators_wrap: bool,
    /// Only `false` and null are false; zero and empty things are true.
    pub only_null_is_false: bool,
    /// An empty collection is false.
    pub empty_is_false: bool,
    /// The handler types that catch each kind of failure; `""` is a bare handler.
    pub catches: BTreeMap<Thrown, Vec<Text>>,
    /// The errors which mean that a module or program is not installed.
    pub missing_errors: Vec<Text>,
    /// The variables whose value is a mark for their whole class or file.
    pub mark_variables: Vec<Text>,
    /// The methods that run without being named when an object is made, used or dropped.
    pub lifecycle: Vec<Text>,
    /// The methods of standard interfaces, so common that one of the same name is no hint.
    pub common_methods: Vec<Text>,
    /// The types of the runner's handle, through which any function can fail a test.
    pub handles: Vec<Text>,
    /// Patterns for the library names whose every check is in the vocabulary.
    pub known_libraries: Vec<Text>,
}

/// The deliveries that a handler can catch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thrown {
    Assertion,
    Abort,
    Error,
}

/// Names that share a qualifier and a way of being called.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Api {
    /// Patterns for what stands before the name. `""` is a bare name, and `import` any name that
    /// is imported directly.
    pub on: Vec<Text>,
    /// The position of the first operand among the arguments.
    #[serde(default)]
    pub first: usize,
    /// Whether the object that the name is called on is the first operand.
    #[serde(default)]
    pub receiver: bool,
    /// Whether a message may stand before the operands, so that they are the last arguments.
    #[serde(default)]
    pub message_first: bool,
    /// A call with more arguments means something else.
    pub most_arguments: Option<usize>,
    #[serde(default)]
    pub delivery: Delivery,
    /// Whether a check gives a promise that must be awaited.
    #[serde(default)]
    pub deferred: bool,
    /// Whether failures are only collected, to be reported by a call that means `flush`.
    #[serde(default)]
    pub soft: bool,
    /// Whether the names make no check, but a matcher for a call that means `matches`.
    #[serde(default)]
    pub matcher: bool,
    /// Whether a skip may be given a condition in place of its reason.
    #[serde(default)]
    pub takes_condition: bool,
    /// Whether a call that stands directly in a suite or class declares a test. If its meaning is
    /// `check`, that test makes a check of its own.
    #[serde(default)]
    pub declares_in_suites: bool,
    #[serde(flatten)]
    pub names: BTreeMap<Meaning, Vec<Text>>,
}

/// A fluent assertion such as `expect(x).not.toBe(y)`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Chain {
    pub on: Vec<Text>,
    /// Calls whose argument is the subject.
    pub start: Vec<Text>,
    /// Members whose object is the subject.
    pub start_on_subject: Vec<Text>,
    /// The position of the subject among the arguments.
    pub first: usize,
    pub delivery: Delivery,
    /// A call with more arguments is some other library's of the same name.
    pub most_arguments: Option<usize>,
    /// Steps that assert nothing.
    pub links: Vec<Text>,
    pub negations: Vec<Text>,
    /// Steps after which the assertion is a promise.
    pub deferring: Vec<Text>,
    /// Matchers that give a promise.
    pub deferred: Vec<Text>,
    /// Calls that take the matcher as an argument, as in `.to eq(1)`.
    pub applies: Vec<Text>,
    /// Matchers that assert without being called.
    pub properties: Vec<Text>,
    /// Whether failures are only collected, to be reported by a call that means `flush`.
    pub soft: bool,
    /// Any other matcher is a check that the code under test decides.
    pub matchers: BTreeMap<Meaning, Vec<Text>>,
}

/// What a name means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Meaning {
    // Checks.
    /// Its two operands are equal.
    Equal,
    NotEqual,
    Truthy,
    Falsy,
    /// Its operand is not null.
    Exists,
    /// Its operand is null.
    Absent,
    /// Any other assertion about its operands.
    Check,
    /// An assertion that even constant operands do not decide: a snapshot, a throwing query.
    Inspect,
    /// Applies a matcher to the operand before it; with none, asserts a condition.
    Matches,
    /// An expected exception, warning or exit.
    Raises,
    Fail,
    /// Ends the process. A test that does so runs as a child process, so its switch is no gate.
    Exit,
    /// A check that always passes.
    Pass,
    /// The number of assertions that must run.
    Plan,
    /// Ends an asynchronous test, as `done` does.
    Done,
    /// Fails unless its operand holds a value.
    Unwrap,
    /// A check that the compiler makes.
    TypeCheck,
    /// Looks like an assertion and is none.
    Incomplete,
    /// Answers a yes-or-no question and does nothing else.
    Predicate,
    /// Answers such a question about the state of things, whatever its arguments are.
    Query,
    /// Makes warnings fail the test, if its first argument starts with `error`.
    Escalate,
    /// Reports what soft assertions collected.
    Flush,

    // Mocks.
    /// Makes a mock.
    Mock,
    /// Makes a mock that runs its argument.
    MockOf,
    /// Makes what is a mock if it is later stubbed or given expectations.
    MaybeMock,
    /// Replaces what its arguments name with a mock.
    Patch,
    /// Watches what its arguments name, and still runs it until it is stubbed.
    Spy,
    /// Picks out the mock, or the call on one, that is about to be stubbed.
    When,
    /// Gives a mock its result.
    Stub,
    /// Gives a mock a body.
    Implement,
    /// Asserts how a mock was or will be called.
    Verify,
    /// A mock's record of its calls.
    Calls,

    // Skips and marks.
    Skip,
    SkipIf,
    SkipUnless,
    /// An attribute with no effect but through its options.
    Mark,
    MarkSkip,
    MarkSkipIf,
    MarkSkipUnless,
    /// Lets a test fail, unless it is conditional or strict.
    MarkMayFail,
    /// Runs a test once for each item of its last argument.
    MarkCases,

    // Declarations.
    Test,
    Suite,
    Hook,
    /// Hands its arguments to the runner.
    Register,

    // Values.
    /// Prints, or does other housekeeping that runs no code under test.
    Log,
    /// Gives a constant when its arguments are constants.
    Pure,
    /// Gives a collection of its arguments.
    Collection,
    /// Gives its operand back, in effect.
    Same,
    /// Hashes or orders its operand.
    Hash,
    /// Reads the environment or looks for a program.
    Probe,
    /// Gives its operand, or else a default.
    Fallback,
    /// Whether its operand holds a value.
    IsPresent,
    IsMissing,
    /// Whether its operand is a failure or is empty.
    IsFailure,

    // Control.
    /// A framework's own call that runs its callbacks, if any, and checks nothing.
    Run,
    /// The same, for a part of a test that a skip inside it ends alone.
    Subtest,
    /// Runs a callback for each item and forgets what it returns.
    Each,
    /// Runs a callback for each item and keeps what it returns.
    Map,
    /// A context manager that drops the exceptions named by its arguments.
    Suppress,
    /// Runs a callback and gives its failure as a value.
    Capture,
    /// Stops a failure from inside deferred code.
    Recover,
    /// Runs a callback when a promise is kept, and gives another promise.
    Then,
    /// Runs a callback when a promise fails.
    Rescue,
    /// Sends a request, and hands its failure to a callback.
    Finish,
    /// Gives one promise for several.
    Gather,
    /// Waits for promises, and gives their failures as values.
    Settle,
    /// Makes a promise that its callback must resolve.
    Promise,
    Thread,
    Timer,
}

/// What a modifier or an option does to a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Modifier {
    /// No effect.
    Plain,
    Skip,
    /// Skips when false.
    Enable,
    Focus,
    Pending,
    /// The test must fail or throw, or must return a stated result.
    Raises,
    /// The test stays green when it fails.
    MayFail,
    /// Takes a table of cases, and gives a declaration with a template for a title.
    Each,
    /// Takes a condition, and gives a declaration.
    SkipIf,
    RunIf,
    /// Takes anything, and gives a declaration.
    Extend,
    Test,
    Suite,
    Hook,
    /// The option that holds the title.
    Title,
    /// The option that holds the callback.
    Body,
}

impl Meaning {
    /// Whether a call of this meaning is a check on its operands.
    pub fn is_check(self) -> bool {
        use Meaning::*;
        matches!(
            self,
            Equal
                | NotEqual
                | Truthy
                | Falsy
                | Exists
                | Absent
                | Check
                | Inspect
                | Matches
                | Raises
                | Fail
                | Exit
        )
    }
}
