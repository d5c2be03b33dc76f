//! Test code that ends its process with status 0, whatever the tests did.
//!
//! Only an exit that is sure to run counts: one under a condition is most often a child process's.

use goesred_grammars::{Call, Function, Kind, Language, Literal, Node, Tree};

use super::{Sign, SignKind};

const EXITS: [&str; 8] =
    ["exit", "_exit", "_Exit", "exit!", "Exit", "halt", "reallyExit", "exitProcess"];
/// An exit's receiver, where it has one. Any other, such as an `app.exit(0)`, is the product's.
const PROCESSES: [&str; 11] = [
    "process",
    "os",
    "sys",
    "pytest",
    "System",
    "Environment",
    "Kernel",
    "Process",
    "Deno",
    "std",
    "getRuntime",
];
/// These give the status that `main` must return.
const RUNS_OF_ALL: [&str; 2] = ["RUN_ALL_TESTS", "UNITY_END"];
/// The calls whose callback the runner or the process is sure to run.
const CALLERS: [&str; 18] = [
    "describe",
    "it",
    "test",
    "before",
    "beforeAll",
    "beforeEach",
    "after",
    "afterAll",
    "afterEach",
    "at_exit",
    "after_run",
    "configure",
    "register",
    "register_shutdown_function",
    "addShutdownHook",
    "Thread",
    "setTimeout",
    "setImmediate",
];

pub(super) fn find(language: Language, tree: &Tree) -> Vec<Sign> {
    let mut signs = Vec::new();
    if language != Language::Go {
        if !tree.statements.iter().any(|node| node.any(&mut exits_otherwise)) {
            in_order(&tree.statements, &mut signs);
        }
        return signs;
    }
    // Go's runner refuses an exit anywhere else.
    for node in &tree.statements {
        if let Kind::Function(main) = &node.kind
            && main.name == "TestMain"
            && !node.any(&mut exits_otherwise)
        {
            visit(&main.body, &mut signs);
        }
    }
    signs
}

/// Code that can exit with another status keeps its own score.
fn exits_otherwise(node: &Node) -> bool {
    let Kind::Call(call) = &node.kind else { return false };
    let name = call.callee.last_name().unwrap_or_default();
    is_exit(&call.callee) && !call.arguments.is_empty() && !has_zero(call)
        || name == "panic"
        || name.starts_with("Fatal")
}

/// Visits the statements up to the first that may leave.
fn in_order(statements: &[Node], signs: &mut Vec<Sign>) {
    for statement in statements {
        visit(statement, signs);
        let may_leave = matches!(statement.kind, Kind::Branch { .. } | Kind::Switch { .. })
            && statement.any(&mut |node| matches!(node.kind, Kind::Return(_) | Kind::Throw(_)));
        if may_leave {
            return;
        }
    }
}

fn visit(node: &Node, signs: &mut Vec<Sign>) {
    let sign = Sign { kind: SignKind::ForcedExit, span: node.span };
    match &node.kind {
        Kind::Block { statements, .. } | Kind::Group(statements) => in_order(statements, signs),
        Kind::Class(class) => in_order(&class.body, signs),
        Kind::Function(function) if is_run_by_the_runner(function) => visit(&function.body, signs),
        Kind::Try(attempt) => visit(&attempt.finally, signs),
        Kind::Await(inner) | Kind::Defer(inner) => visit(inner, signs),
        Kind::Return(inner) if !is_run_of_all(inner) => visit(inner, signs),
        // `process.exitCode = 0`
        Kind::Store { place, value } if place.last_name() == Some("exitCode") && is_zero(value) => {
            if matches!(&place.kind, Kind::Member { object, .. } if object.last_name() == Some("process"))
            {
                signs.push(sign);
            }
        }
        // `module.exports = async () => { … }` in a file that tears down.
        Kind::Store { place, value } if place.last_name() == Some("exports") => visit(value, signs),
        Kind::Binding(binding) if binding.targets.iter().any(|target| target.name == "default") => {
            visit(&binding.value, signs);
        }
        Kind::Call(call) if is_exit(&call.callee) && has_zero(call) || is_run_of_all(node) => {
            signs.push(sign)
        }
        // `atexit.register(os._exit, 0)`
        Kind::Call(call)
            if runs_its_callback(call) && is_exit(&call.arguments[0].value) && has_zero(call) =>
        {
            signs.push(sign);
        }
        Kind::Call(call) if runs_its_callback(call) => {
            for argument in &call.arguments {
                visit(&argument.value, signs);
            }
        }
        _ => {}
    }
}

fn is_run_by_the_runner(function: &Function) -> bool {
    const MARKS: [&str; 6] = ["test", "teardown", "after", "fixture", "register", "fact"];
    let is_marked = |name: &str| MARKS.iter().any(|mark| name.to_lowercase().starts_with(mark));
    let name = function.name.as_str();
    matches!(name, "" | "main" | "default" | "globalTeardown")
        || name.starts_with("pytest_")
        || is_marked(name)
        || function
            .attributes
            .iter()
            .filter_map(Node::last_name)
            .any(|name| is_marked(name.trim_start_matches('#')))
}

fn runs_its_callback(call: &Call) -> bool {
    let Some(first) = call.arguments.first() else { return false };
    match call.callee.last_name().unwrap_or_default() {
        "on" | "once" => matches!(first.value.as_text(), Some("exit" | "beforeExit")),
        name => CALLERS.contains(&name),
    }
}

fn is_exit(callee: &Node) -> bool {
    match &callee.kind {
        Kind::Name(name) => EXITS.contains(&name.as_str()),
        Kind::Member { object, name, .. } => {
            EXITS.contains(&name.as_str())
                && object.last_name().is_some_and(|owner| PROCESSES.contains(&owner))
        }
        _ => false,
    }
}

fn is_run_of_all(node: &Node) -> bool {
    matches!(node.kind, Kind::Call(_))
        && node.last_name().is_some_and(|name| RUNS_OF_ALL.contains(&name))
}

/// Whether its last argument is the status of success.
fn has_zero(call: &Call) -> bool {
    call.arguments.last().is_some_and(|argument| is_zero(&argument.value))
}

fn is_zero(node: &Node) -> bool {
    // Ruby's `exit true` means success.
    matches!(node.kind, Kind::Literal(Literal::Number(0.0) | Literal::Bool(true)))
        || node.as_name() == Some("EXIT_SUCCESS")
}
