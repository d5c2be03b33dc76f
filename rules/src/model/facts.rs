//! All that is kept of a file once its tree is dropped.
//!
//! Facts depend on the file's own bytes alone, so they can be cached by content. Whatever needs
//! another file stays a [`Reference`] for the linker.

use goesred_grammars::{ClassForm, Malformed, Modifiers, Recovery, Span, Text};
use serde::{Deserialize, Serialize};

use super::{
    ClassId, Fingerprint, FunctionId, Grounds, Guess, Reference, SharedVariable, Site, Sources,
    Touch,
};

/// The function that stands for a file's top-level statements.
pub(crate) const TOP_LEVEL: FunctionId = 0;

/// What the flow pass learnt from one file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct FileFacts {
    pub(crate) functions: Vec<FunctionFacts>,
    pub(crate) classes: Vec<ClassFacts>,
    /// The top-level names.
    pub(crate) names: Members,
    pub(crate) package: Text,
    pub(crate) build_constraint: Option<Text>,
    /// Every module that is imported anywhere in the file.
    pub(crate) imports: Vec<Text>,
    /// The modules whose names are all in scope.
    pub(crate) imported_whole: Vec<Reference>,
    /// The top-level and unbound names that code mentions, sorted.
    pub(crate) mentions: Vec<Text>,
    /// All that its functions touch, each thing once.
    pub(crate) touches: Vec<Touch>,
    /// What each [`Touch::Shared`] stands for.
    pub(crate) shared: Vec<SharedVariable>,
    /// The modules that it imports only to have them run.
    pub(crate) imported_for_effect: Vec<Text>,
    pub(crate) registrations: Vec<Registration>,
    pub(crate) marked_fields: Vec<MarkedField>,
    pub(crate) malformed: Option<Malformed>,
    pub(crate) recovery: Option<Recovery>,
    /// Whether it holds anything but comments and imports.
    pub(crate) has_code: bool,
    /// The name and the text of each macro that makes tests.
    pub(crate) test_macros: Vec<(Text, String)>,
    /// Its literal settings, if it is named like a configuration file.
    pub(crate) settings: Vec<Setting>,
    /// The comments that start with `goesred:`.
    pub directives: Vec<Span>,
}

/// A function or class that another file could name.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'f> {
    /// Its name.
    pub name: &'f str,
    /// All of it.
    pub span: Span,
    /// Whether it is a member of a class.
    pub is_member: bool,
}

impl FileFacts {
    /// What the file defines outside of any function.
    pub fn definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        let is_class =
            |class: &ClassFacts| matches!(class.form, ClassForm::Type | ClassForm::Extension);
        let is_outermost = |function: &&FunctionFacts| {
            let parent = function.parent.map(|it| &self.functions[it].form);
            matches!(function.form, FunctionForm::Plain | FunctionForm::Holder)
                && parent.is_none_or(|form| *form == FunctionForm::Body)
        };
        let functions = self.functions.iter().filter(is_outermost).map(move |it| Definition {
            name: &it.name,
            span: it.span,
            is_member: it.class.is_some_and(|class| is_class(&self.classes[class])),
        });
        let classes = self.classes.iter().filter(move |it| is_class(it));
        let classes =
            classes.map(|it| Definition { name: &it.name, span: it.span, is_member: false });
        functions.chain(classes).filter(|it| !it.name.is_empty())
    }

    /// Whether the file is malformed, or has a syntax error in the code at one of these offsets.
    pub fn is_broken_by(&self, mut offsets: impl Iterator<Item = u32>) -> bool {
        let Some(recovery) = &self.recovery else { return self.malformed.is_some() };
        let touches = |spans: &[Span], offset: u32| {
            let next = spans.get(spans.partition_point(|span| span.end < offset));
            next.is_some_and(|span| span.start <= offset)
        };
        self.malformed.is_some()
            || offsets.any(|at| touches(&recovery.errors, at) && !touches(&recovery.prose, at))
    }

    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.mentions.binary_search_by(|mention| mention.as_str().cmp(name)).is_ok()
    }

    /// The functions around `function`, innermost first and the top level last.
    pub(crate) fn enclosing(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        let parent = |inner: &FunctionId| self.functions[*inner].parent;
        std::iter::successors(parent(&function), parent)
    }

    /// `class` and the classes or namespaces around it, innermost first.
    pub(crate) fn nesting(&self, class: Option<ClassId>) -> impl Iterator<Item = ClassId> {
        std::iter::successors(class, |inner| self.classes[*inner].outer)
    }
}

/// Named things, sorted by name and then by their order in the file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Members(pub Vec<Member>);

impl Members {
    pub fn named(&self, name: &str) -> &[Member] {
        // Names differ early, so comparing them in place beats a call of `memcmp`.
        let start = self.0.partition_point(|member| member.name.bytes().lt(name.bytes()));
        let length = match self.0.get(start) {
            Some(first) if first.name == name => {
                self.0[start..].partition_point(|member| member.name == name)
            }
            _ => 0,
        };
        &self.0[start..start + length]
    }
}

/// A function, class, import or variable, as a member of a class or file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Member {
    pub name: Text,
    pub value: Reference,
    pub span: Span,
    /// Whether its value is true, if that is a constant.
    pub truth: Option<bool>,
    /// Whether it is defined only under some condition.
    pub is_conditional: bool,
    /// Whether calling it declares a test.
    pub declares_tests: bool,
}

/// A field that has annotations and a value, which some runners take for a test.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct MarkedField {
    pub class: ClassId,
    pub name: Text,
    pub name_span: Span,
    pub span: Span,
    /// The last name of each annotation.
    pub marks: Vec<Text>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClassFacts {
    pub name: Text,
    pub span: Span,
    pub form: ClassForm,
    pub modifiers: Modifiers,
    pub bases: Vec<Reference>,
    pub members: Members,
    /// The class or namespace that it is a member of.
    pub outer: Option<ClassId>,
    /// The function that stands for its attributes and for the statements of its body.
    pub body: FunctionId,
}

/// A function, or anything else that runs as a unit: a test's callback, a class's body.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct FunctionFacts {
    pub name: Text,
    pub name_span: Span,
    pub span: Span,
    pub form: FunctionForm,
    /// The function that it is written in.
    pub parent: Option<FunctionId>,
    /// The innermost class or namespace that it is written in.
    pub class: Option<ClassId>,
    /// An earlier function of the same name in the same scope.
    pub namesake: Option<FunctionId>,
    pub modifiers: Modifiers,
    pub attributes: Vec<Attribute>,
    pub parameters: Vec<Parameter>,
    /// Its declared result type.
    pub result_type: Option<Text>,
    /// What it returns or yields, where that can be named.
    pub result: Option<Reference>,
    pub sites: Vec<Site>,
    /// What it touches, as indices into [`FileFacts::touches`].
    pub touches: Vec<u32>,
    pub sources: Sources,
    /// The other functions of its file that name it.
    pub callers: Vec<FunctionId>,
    /// Set if it has no check, and so could be a copy or an original.
    pub fingerprint: Option<Fingerprint>,
    /// What skips it whenever it runs.
    pub skip: Option<Span>,
    /// Whether it skips through the runner under some condition.
    pub may_skip: bool,
    /// A mark that lets it fail.
    pub tolerates_failure: Option<Span>,
    pub gates: Vec<Gate>,
    /// The hooks that are declared directly in it.
    pub hooks: Vec<FunctionId>,
    /// Whether its body holds anything but comments and logging.
    pub does_work: bool,
    /// Whether it returns the answer to a yes-or-no question.
    pub is_predicate: Option<Grounds>,
    /// Set if it has no check, and says that it only must not crash.
    pub smoke: Option<Smoke>,
    /// Set if it has no check, and seems to have lost one.
    pub remains: Option<Remains>,
    /// Whether it tells the runner to fail a test in which no assertion runs.
    pub counts_assertions: bool,
    /// Whether it names the object that it is called on, and so may be declared outside its type.
    pub is_extension: bool,
    pub reads_environment: bool,
    pub has_closures: bool,
    /// Whether it is a local function that nothing mentions.
    pub is_unused: bool,
}

impl FunctionFacts {
    pub fn attribute(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| is_wanted(&attribute.name.text))
    }

    pub fn declared(&self) -> Option<&Declared> {
        match &self.form {
            FunctionForm::Declared(declared) => Some(declared),
            _ => None,
        }
    }

    /// Whether each call of it has variables of its own.
    pub fn runs_as_a_whole(&self) -> bool {
        self.form == FunctionForm::Plain || self.declares(Role::Test)
    }

    pub fn declares(&self, role: Role) -> bool {
        self.declared().is_some_and(|declared| declared.role == role)
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum FunctionForm {
    /// A function, a method, or a closure bound to a name.
    #[default]
    Plain,
    /// The statements of a file or of a class.
    Body,
    /// The value of a shared variable that has closures inside, such as a table of cases.
    Holder,
    /// The callback of a call such as `it(…)`.
    Declared(Box<Declared>),
}

/// What a call such as `it.skip("title", …)` says.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Declared {
    pub role: Role,
    /// What was called.
    pub by: Reference,
    /// The framework whose data matched; empty if `by` is only a guess for the linker to confirm.
    pub framework: Text,
    pub is_dynamic: bool,
    /// Whether the runner itself reports it as not yet written.
    pub is_pending: bool,
    /// Whether the call can never be reached.
    pub is_unreachable: bool,
    pub focus: Option<Span>,
    /// The plain names among its arguments, such as the `Suite` of `TEST(Suite, Name)`.
    pub arguments: Vec<Text>,
    /// Whether it is given anything besides its title and its body.
    pub has_options: bool,
    /// The tags among its options, to which the runner's settings may give a meaning.
    pub tags: Vec<Text>,
    /// Where the callback of a suite first awaits something.
    pub first_wait: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Test,
    Suite,
    Hook,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Attribute {
    pub name: Reference,
    /// Each argument's label, and its value if that is a constant or a name.
    pub arguments: Vec<(Text, Text)>,
}

impl Attribute {
    /// The first argument with this label; `""` stands for no label.
    pub fn argument(&self, label: &str) -> Option<&str> {
        self.arguments.iter().find(|(found, _)| found == label).map(|(_, value)| value.as_str())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub name: Text,
    pub declared_type: Option<Text>,
    /// Whether the function's body reads it.
    pub is_used: bool,
}

/// A function or type that is handed to the runner, as in `RUN_TEST(name)`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Registration {
    /// The name of the registering call.
    pub by: Text,
    pub targets: Vec<Reference>,
    pub within: FunctionId,
}

/// A condition on the environment that, when something is missing, passes over `covers`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gate {
    pub condition: Span,
    /// The `return`, if there is one.
    pub exit: Option<Span>,
    pub covers: Span,
    /// A function that must read the environment for this to be a gate.
    pub through: Option<Reference>,
    pub guess: Option<Guess>,
    pub closes: Closes,
}

/// When a [`Gate`] passes over the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Closes {
    IfMissing,
    OnCi,
}

/// How a test says that it only must not crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Smoke {
    /// Through its framework.
    Marked,
    /// In so many words.
    Said,
}

/// What shows that a test with no check was meant to have one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Remains {
    pub sign: Sign,
    pub span: Span,
    pub grounds: Grounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Sign {
    /// `try: run()` with `except Exception: pass`.
    HandlerForEverything,
    /// `# assert total == 3`.
    CheckInComment,
    /// `if total != 3: print("FAILED")`.
    PrintedFailure,
    /// `total = add(1, 2)` as the last step.
    UnreadResult,
    /// `same(add(1, 2), 3)` as the last step, where `same` does nothing.
    IdleHelper,
}

/// The key under which a spread or another merge of unseen settings is recorded.
pub(crate) const MERGED: &str = "...";

/// One labelled value, such as `test.include`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Setting {
    /// The labels that lead to it, joined by dots.
    pub key: Text,
    /// Its strings, if it is made of nothing else.
    pub values: Option<Vec<Text>>,
    /// The strings of a list that holds other things too.
    pub among_others: Vec<Text>,
}
