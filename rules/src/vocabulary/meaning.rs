//! What a framework file can say that a name means.

use serde::Deserialize;

/// What a name means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Meaning {
    // Checks. Those up to `Check` are comparisons, and those up to `Exit` are checks.
    /// Its two operands are equal.
    Equal,
    NotEqual,
    Truthy,
    Falsy,
    /// Its operand is not null.
    Exists,
    /// Its operand is null.
    Absent,
    /// Its operand is not undefined, though it may be null.
    Defined,
    /// Its first operand is greater than its second.
    Greater,
    AtLeast,
    Less,
    AtMost,
    /// Its first operand is of the type that its second is, in either order.
    HasType,
    /// Its first operand is of some kind that the name says, or has the member that its second names.
    HasShape,
    /// Its first operand has all that its second has.
    Includes,
    /// Any other assertion about its operands.
    Check,
    /// An assertion that even constant operands do not decide: a snapshot, a throwing query.
    Inspect,
    /// Waits for something or looks it up, and fails if it is not there.
    Wait,
    /// Applies a matcher to the operand before it; with none, asserts a condition.
    Matches,
    /// An expected exception, warning or exit.
    Raises,
    /// An expected exception, which ends the code that it covers.
    Throws,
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
    /// Asks whether its first operand is of the type that its second is.
    IsType,
    /// Asks what `has_shape` asserts.
    IsShape,
    /// Says that the test is meant to have no check.
    Smoke,
    /// Takes the callback through which a `delegated` chain compares.
    Comparer,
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
    /// Replaces what a module exports with what its callback gives.
    PatchModule,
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
    /// Marks a stub as one that must be called.
    Expectation,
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
    /// Makes its callback a helper of the name that its first argument gives.
    Command,

    // Values.
    /// Prints, or does other housekeeping that runs no code under test.
    Log,
    /// Gives a constant when its arguments are constants.
    Pure,
    /// Gives a collection of its arguments.
    Collection,
    /// Gives its operand back, in effect.
    Same,
    /// Gives a copy of the function that it is called on.
    Alias,
    /// Gives the source text of its operand, and does not run it.
    Source,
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
    IsSuccess,

    // Control.
    /// A framework's own call that runs its callbacks, if any, and checks nothing.
    Run,
    /// The same, for a part of a test that a skip inside it ends alone.
    Subtest,
    /// An ordinary call, which is no check whatever its name.
    Plain,
    /// Runs a callback for each item and forgets what it returns.
    Each,
    /// Runs a callback for each item and keeps what it returns.
    Map,
    /// A context manager that drops the exceptions named by its arguments.
    Suppress,
    /// Runs a callback, and leaves the test green whether or not that fails.
    Tolerate,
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
    /// Waits for threads.
    Join,
    /// Waits for the task that it is called on, and does not pass its failure on.
    Outlast,
    /// A queue of commands that the runner waits for, whose `then` is no promise's.
    Queue,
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
    /// The same, and the test fails if it returns false.
    Property,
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

/// What a mark, an option or a call says about a test that no verdict depends on. The gate tells
/// when a change adds one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Marking {
    /// The test runs only where the mark as a whole allows, as with `@EnabledOnOs(LINUX)`.
    Condition,
    /// It is skipped if the first argument is true.
    SkipIf,
    SkipUnless,
    /// It passes only if, or even if, its checks fail.
    MustFail,
    /// It is run again when it fails.
    Retry,
    /// The arguments are one row of its table.
    Row,
    /// An argument is its whole table.
    Rows,
    /// The first argument names the function that gives its table.
    RowsFrom,
}

/// What is known of a value, whatever the code under test does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Nature {
    /// It is never negative.
    Length,
    /// It is never null or false.
    Object,
    /// An object until it is awaited.
    Promise,
    /// It is never null.
    Primitive,
    /// It may be null, and is never undefined.
    Nullable,
    /// It is null, since the call changes a list in place.
    Nothing,
    /// It is null if it comes from a list, which is not known.
    InPlace,
    /// It is the type of something, or the name of that type.
    Type,
    /// It is equal to anything.
    Wildcard,
    /// It is equal to anything of some type.
    Shape,
}

impl Meaning {
    /// Whether a call of this meaning is a check on its operands.
    pub fn is_check(self) -> bool {
        self <= Meaning::Exit
    }

    /// Whether its operands alone decide such a check.
    pub fn is_comparison(self) -> bool {
        self <= Meaning::Check
    }

    /// Whether a call of this meaning can run no code but what it is given.
    pub fn is_self_contained(self) -> bool {
        use Meaning::*;
        let looks_elsewhere = matches!(
            self,
            Inspect
                | Wait
                | Exit
                | TypeCheck
                | Query
                | Calls
                | Register
                | Command
                | Source
                | Probe
                | Run
                | Plain
                | Finish
                | Queue
                | PatchModule
                | Comparer
                | Test
                | Suite
                | Hook
        );
        !looks_elsewhere
    }

    /// How many operands such a check has, before any message.
    pub fn arity(self) -> usize {
        use Meaning::*;
        if matches!(self, Equal | NotEqual | Greater | AtLeast | Less | AtMost) { 2 } else { 1 }
    }
}
