//! Provenance: whether anything that a test touches leads to the project's own code.
//!
//! The search looks for a road, and takes for one whatever it cannot follow. So a test is said not
//! to reach the product only when every name in it, and in all that it uses, has been accounted for.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use goesred_grammars::{ClassForm, Text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Judge;
use super::test::Walk;
use crate::model::*;
use crate::resolve::{ClassRef, Entity, FileRole, FunctionRef, Scope};
use crate::vocabulary::{Sense, covers, first_word, matches_any};

/// A test that uses more functions and variables than this is taken to have a road.
const MOST_NODES: usize = 256;

/// What the searches of one file's tests have in common.
#[derive(Default)]
pub(super) struct Roads<'p> {
    texts: RefCell<FxHashMap<&'p str, Rc<str>>>,
}

/// The search has found a way to the product, or one that it cannot rule out.
struct Road;

type Outcome = Result<(), Road>;

fn unless(is_ruled_out: bool) -> Outcome {
    if is_ruled_out { Ok(()) } else { Err(Road) }
}

struct Search<'a, 'p> {
    judge: &'a Judge<'a, 'p>,
    walk: &'a Walk<'a, 'p>,
    seen: FxHashSet<FunctionRef<'p>>,
    shared: FxHashSet<(File<'p>, u32)>,
    unvisited: Vec<Scope<'p>>,
    /// The test's hooks, once it is known to use something that they could have set.
    hooks: Option<Vec<Scope<'p>>>,
    /// The packages and types from outside that it uses.
    libraries: BTreeSet<String>,
    /// The members of values that it uses.
    members: Vec<(File<'p>, Text)>,
    reads_files: bool,
    names_source: bool,
    grounds: Grounds,
    following: Option<&'p str>,
}

impl<'p> Judge<'_, 'p> {
    /// Whether the test gets to the product, and the name at which the search ended.
    pub(super) fn reach<'a>(&'a self, walk: &'a Walk<'a, 'p>) -> (Reach, Option<&'p str>) {
        // The compiler's checks are of types, and what is assumed or recorded outside is out of sight.
        if walk.found.outer_check.is_some() || walk.live().any(|it| it.grade >= Grade::Static) {
            return (Reach::Possible, None);
        }
        let mut search = Search {
            judge: self,
            walk,
            seen: FxHashSet::default(),
            shared: FxHashSet::default(),
            unvisited: Vec::new(),
            hooks: None,
            libraries: BTreeSet::new(),
            members: Vec::new(),
            reads_files: false,
            names_source: false,
            grounds: Grounds::Proof,
            following: None,
        };
        match (search.run(), search.reads_files, search.names_source) {
            (Ok(()), true, true) => (Reach::SourceText, None),
            (Ok(()), false, _) => (Reach::Never(search.grounds), None),
            _ => (Reach::Possible, search.following),
        }
    }
}

impl<'p> Search<'_, 'p> {
    fn run(&mut self) -> Outcome {
        let (test, linker) = (self.walk.scope, self.judge.linker);
        self.seen.insert(test.function);
        self.touches(test, &test.function.facts().touches)?;
        self.supplied(test)?;
        self.walk.hooks.iter().try_for_each(|hook| self.follow(*hook))?;
        // What costs more comes last, since few tests get that far.
        let mut unscanned = vec![test];
        loop {
            if let Some(scope) = self.unvisited.pop() {
                self.touches(scope, &scope.function.facts().touches)?;
                unscanned.push(scope);
            } else if let Some(scope) = unscanned.pop() {
                self.dropped_types(scope)?;
            } else {
                break;
            }
        }
        let file = test.function.file;
        // A mark of the project's own on the test's class may be what is being tested.
        let marks = test.function.class().into_iter().flat_map(|it| &it.body().facts().attributes);
        let mut marks = marks.map(|it| linker.resolve(Scope::top_of(file), &it.name));
        unless(marks.all(|it| matches!(it, Entity::Outside(_) | Entity::Unknown)))?;
        let is_library = |name: &&Text| matches!(linker.module(file, name), Entity::Outside(_));
        unless(file.facts.imported_for_effect.iter().all(|it| is_library(&it)))?;
        let context = linker.context;
        unless(!context.modules(file.language).is_toolchain(context, file.path))?;
        unless(!self.members.iter().any(|(file, name)| context.may_extend_with(*file, name)))?;
        unless(context.has_product() && !self.libraries.iter().any(|it| context.is_own_name(it)))
    }

    fn touches(&mut self, scope: Scope<'p>, touches: &[u32]) -> Outcome {
        let facts = scope.function.file.facts;
        let touches = || touches.iter().map(|index| &facts.touches[*index as usize]);
        self.following = (scope != self.walk.scope).then_some(&scope.function.facts().name);
        unless(!touches().any(|it| *it == Touch::Unknown))?;
        for touch in touches() {
            match touch {
                Touch::Name(name) => {
                    self.following = Some(&name.text);
                    self.name(scope, name)?;
                }
                Touch::Member(name) => {
                    self.following = Some(name);
                    self.member(scope, name)?;
                    self.members.push((scope.function.file, name.clone()));
                }
                Touch::Shared(index) => self.variable(scope, *index)?,
                Touch::SourceText => self.names_source = true,
                Touch::Unknown => return Err(Road),
            }
        }
        Ok(())
    }

    /// Goes on into a function, provided that it is test code.
    fn follow(&mut self, scope: Scope<'p>) -> Outcome {
        if !self.seen.insert(scope.function) {
            return Ok(());
        }
        unless(
            self.seen.len() + self.shared.len() < MOST_NODES
                && !scope.function.facts().modifiers.is_abstract,
        )?;
        self.is_test_code(scope.function)?;
        self.unvisited.push(scope);
        Ok(())
    }

    fn is_test_code(&mut self, function: FunctionRef<'p>) -> Outcome {
        let (test, linker) = (self.walk.scope.function, self.judge.linker);
        let path = function.file.path;
        unless(
            linker.context.modules(function.file.language).is_support_function(linker, function),
        )?;
        let is_beside_test = |outer: FunctionRef| {
            outer.id != TOP_LEVEL && (outer == test || test.enclosing().any(|it| it == outer))
        };
        if self.judge.collector.is_named_like_test(path)
            || [function].into_iter().chain(function.enclosing()).any(is_beside_test)
        {
            return Ok(());
        }
        let is_subject =
            function.file != test.file && paths::stem(test.file.path).contains(paths::stem(path));
        unless(!is_subject && linker.context.role(path) == FileRole::Test)?;
        if function.file == test.file {
            // A module of tests inside a file is there for the rest of that file.
            return unless(function.class().is_some() || test.class().is_none());
        }
        let guess =
            self.judge.guesses(function.file).make(Guess::HelperByFolder, true).ok_or(Road)?;
        self.grounds = self.grounds.and(Grounds::Guess(guess));
        Ok(())
    }

    fn follow_hooks(&mut self) -> Outcome {
        if self.hooks.is_some() {
            return Ok(());
        }
        let hooks = self.judge.collector.hooks(self.judge.linker, self.walk.found);
        self.hooks = Some(hooks.clone());
        hooks.into_iter().try_for_each(|hook| self.follow(hook).and_then(|()| self.supplied(hook)))
    }

    /// The parameters of a function that no code in sight calls.
    fn supplied(&mut self, scope: Scope<'p>) -> Outcome {
        let facts = scope.function.facts();
        let known = &self.judge.lexicon(scope.function.file).semantics.self_contained;
        for parameter in facts.parameters.iter().filter(|it| it.is_used) {
            let is_listed =
                |(_, value): &(_, Text)| value.split(',').any(|it| it.trim() == parameter.name);
            let is_a_case = facts.attributes.iter().any(|it| it.arguments.iter().any(is_listed))
                && self.judge.lexicon(scope.function.file).semantics.decorators_wrap;
            let is_fixture = |hook: &Scope| hook.function.facts().name == parameter.name;
            let hooks = || self.judge.collector.hooks(self.judge.linker, self.walk.found);
            let is_the_runners =
                parameter.declared_type.as_ref().is_some_and(|it| covers(known, &format!("${it}")))
                    || covers(known, &format!("${}", parameter.name));
            if is_a_case || is_the_runners {
                continue;
            }
            let fixture = hooks().into_iter().find(is_fixture).ok_or(Road)?;
            let is_new = !self.seen.contains(&fixture.function);
            self.follow(fixture)?;
            if is_new {
                self.supplied(fixture)?;
            }
        }
        Ok(())
    }

    fn variable(&mut self, scope: Scope<'p>, index: u32) -> Outcome {
        let file = scope.function.file;
        let variable = &file.facts.shared[index as usize];
        let in_scope = |id| {
            let function = FunctionRef { file, id };
            if function.class() == scope.function.class() {
                Scope { function, ..scope }
            } else {
                function.into()
            }
        };
        let owner = in_scope(variable.owner);
        // A function that was followed has touched all that its own variables can hold.
        let is_local = owner.function.facts().form == FunctionForm::Plain
            || owner.function.facts().declares(Role::Test);
        if (is_local && self.seen.contains(&owner.function)) || !self.shared.insert((file, index)) {
            return Ok(());
        }
        unless(self.shared.len() + variable.users.len() < MOST_NODES)?;
        self.touches(owner, &variable.touches)?;
        if owner.this.is_some() {
            self.follow_hooks()?;
        }
        for user in variable.users.iter().map(|id| in_scope(*id)) {
            if !self.seen.contains(&user.function) {
                self.supplied(user)?;
            }
            self.follow(user)?;
        }
        Ok(())
    }

    fn name(&mut self, scope: Scope<'p>, name: &Reference) -> Outcome {
        let linker = self.judge.linker;
        if name.root == Root::This {
            return self.own_member(scope, name);
        }
        // A module of the product is known by its path, with no need to read it.
        if name.root == Root::Module
            && let Entity::Module(paths) = linker.module(scope.function.file, name.root_name())
        {
            unless(paths.iter().all(|it| linker.context.role(it) == FileRole::Test))?;
        }
        // A method may be named after the type that it tests.
        if name.root == Root::Global && name.text.starts_with(char::is_uppercase) {
            let namesakes = linker.context.files_with_stem(name.root_name());
            unless(!namesakes.iter().any(|it| linker.context.role(it).may_be_product()))?;
        }
        let root = Reference::new(name.root, name.root_name());
        let entity = match name.root {
            Root::Class(_) | Root::Function(_) => linker.resolve(scope, &root),
            _ => linker.resolve(scope, name),
        };
        match entity {
            Entity::Functions(functions) => {
                functions.into_iter().try_for_each(|it| self.follow(it))
            }
            Entity::Class(class) | Entity::Instance(class) => self.class(class),
            Entity::Outside(outside) => self.library(scope, &outside),
            _ => Err(Road),
        }
    }

    fn own_member(&mut self, scope: Scope<'p>, name: &Reference) -> Outcome {
        let Some(this) = scope.this else { return self.library(scope, name) };
        if Some(this) != self.walk.scope.this {
            return self.class(this);
        }
        let first = match name.steps().next() {
            Some(Step::Member(member)) => Reference::new(Root::This, "").member(member),
            _ => return Err(Road),
        };
        match self.judge.linker.resolve(scope, &first) {
            Entity::Functions(functions) => {
                // A field may share its name with a method, and hold anything.
                let namesakes = this.facts().members.named(first.name());
                unless(namesakes.iter().all(|it| matches!(it.value.root, Root::Function(_))))?;
                functions.into_iter().try_for_each(|it| self.follow(it))
            }
            _ if self.is_inert(scope.function.file, &first) => Ok(()),
            // A field has what the class and its hooks put there.
            _ => {
                let lineage = self.judge.linker.lineage(this);
                self.bases(this)?;
                self.follow_hooks()?;
                let lifecycle = &self.judge.lexicon(this.file).semantics.lifecycle;
                let is_set = |hook: &Scope| {
                    let facts = hook.function.file.facts;
                    hook.function
                        .facts()
                        .touches
                        .iter()
                        .any(|it| facts.touches[*it as usize] == Touch::Name(first.clone()))
                };
                unless(
                    self.hooks.iter().flatten().any(is_set)
                        || lineage.member(first.name()).is_some(),
                )?;
                let bodies = lineage
                    .classes
                    .iter()
                    .map(|class| Scope { function: class.body(), this: Some(this) });
                bodies.chain(lineage.methods(lifecycle, this)).try_for_each(|it| self.follow(it))
            }
        }
    }

    /// Whoever has an object may call any of its methods.
    fn class(&mut self, class: ClassRef<'p>) -> Outcome {
        if self.seen.contains(&class.body()) {
            return Ok(());
        }
        // The rest of a namespace, or of a class that is reopened, may be in the product.
        let is_open =
            self.judge.lexicon(class.file).semantics.open_classes && class.facts().bases.is_empty();
        unless(class.facts().form == ClassForm::Type && !is_open)?;
        self.bases(class)?;
        for part in self.judge.linker.lineage(class).classes.clone() {
            let code = [part.body()].into_iter().chain(part.methods());
            code.map(|function| Scope { function, this: Some(class) })
                .try_for_each(|it| self.follow(it))?;
            for member in &part.facts().members.0 {
                if let Root::Class(id) = member.value.root {
                    self.class(ClassRef { id: id as usize, ..part })?;
                }
            }
        }
        Ok(())
    }

    fn bases(&mut self, class: ClassRef<'p>) -> Outcome {
        let lineage = self.judge.linker.lineage(class);
        unless(!lineage.has_production_base && !lineage.has_unseen_base)?;
        lineage.outside.iter().try_for_each(|base| self.library(class.body().into(), base))
    }

    fn library(&mut self, scope: Scope<'p>, name: &Reference) -> Outcome {
        let file = scope.function.file;
        let semantics = &self.judge.lexicon(file).semantics;
        self.libraries.insert(first_word(name.text.trim_start_matches("node:")).to_owned());
        // A member of a library's constant, as in `string.Empty.Slug()`, may be an extension.
        if name.text.matches('.').count() > 1 && !self.is_inert(file, name) {
            self.members.push((file, name.name().into()));
        }
        // A module that is only imported does no more than what is then used of it.
        let is_import = name.root == Root::Module
            && name.is_bare()
            && self.judge.lexicon(file).may_be_library(name);
        if covers(&semantics.file_readers, &name.text) {
            self.reads_files = true;
            return Ok(());
        }
        let is_import = is_import && self.is_only_imported(scope, name);
        // A method that any object may have says nothing of the object that it is called on.
        let is_own = name.root == Root::This && name.split().0 == "self";
        let is_of_any_object = !name.is_bare()
            && !is_own
            && self.is_inert(file, &Reference::default().member(name.name()));
        let is_ruled_in =
            semantics.self_contained.iter().any(|it| it.strip_prefix('!') == Some(&name.text));
        if is_import || covers(&semantics.self_contained, &name.text) {
            return Ok(());
        }
        // A bare name may be known only as a member of a module that is imported whole.
        let open = file
            .facts
            .imported_whole
            .iter()
            .filter(|_| name.root == Root::Global && !semantics.implicit_this);
        self.libraries.extend(open.map(|it| first_word(&it.text).to_owned()));
        unless(self.is_inert(file, name) && !is_of_any_object && !is_ruled_in)
    }

    /// Whether a function that imports a module goes on to use members of it, which are judged.
    fn is_only_imported(&self, scope: Scope<'p>, module: &Reference) -> bool {
        let touches = scope
            .function
            .facts()
            .touches
            .iter()
            .map(|it| &scope.function.file.facts.touches[*it as usize]);
        { touches }.any(|it| matches!(it, Touch::Name(name) if !name.is_bare() && name.root_name() == module.root_name()))
    }

    /// Whether the vocabulary knows a name as one that does nothing but with what it is given.
    fn is_inert(&self, file: File<'p>, name: &Reference) -> bool {
        let dialect = self.judge.lexicon(file).for_imports(&file.facts.imports);
        match dialect.lookup(name, &file.facts.imported_whole) {
            Some(Sense::Api { meaning, .. }) => meaning.is_self_contained(),
            Some(Sense::Chain { chain, .. }) => !chain.uncertain,
            None => false,
        }
    }

    /// A member of a value, which is the product's unless it is known to be another's.
    fn member(&mut self, scope: Scope<'p>, name: &str) -> Outcome {
        let file = scope.function.file;
        let namesakes = self.judge.linker.namesakes(file, name);
        let own = || namesakes.iter().filter(|it| it.file == file);
        own().try_for_each(|it| self.follow((*it).into()))?;
        // What implements an interface shares its name with the product's own implementations.
        let is_only_own =
            |class: &ClassFacts| class.bases.is_empty() && !class.members.named(name).is_empty();
        unless(
            own().any(|it| it.class().is_none_or(|it| it.facts().bases.is_empty()))
                || matches_any(&self.judge.lexicon(file).semantics.standard_members, name)
                || file.facts.classes.iter().any(is_only_own)
                || self.is_inert(file, &Reference::default().member(name)),
        )
    }

    /// The types in a function's text, since the neutral tree keeps no type argument and no cast.
    fn dropped_types(&mut self, scope: Scope<'p>) -> Outcome {
        let (file, facts) = (scope.function.file, scope.function.facts());
        if !self.judge.lexicon(file).semantics.types_run_code || facts.parent.is_none() {
            return Ok(());
        }
        let read = || self.judge.linker.context.project.text(file.path).unwrap_or_default().into();
        let text =
            self.judge.roads.texts.borrow_mut().entry(file.path).or_insert_with(read).clone();
        let is_suite = facts.declares(Role::Suite)
            || (facts.form == FunctionForm::Body && scope.this == self.walk.scope.this);
        let start = if facts.form == FunctionForm::Body {
            facts.span.start
        } else {
            facts.name_span.end.min(facts.span.end)
        };
        let start = if facts.name_span == facts.span { facts.span.start } else { start };
        let code = goesred_grammars::Span { start, ..facts.span }.of(&text);
        // A lambda that is returned takes the methods of the result's type, which may stand first.
        let result = type_names(facts.result_type.as_deref().unwrap_or_default());
        let result = result.filter(|_| facts.has_closures && scope != self.walk.scope);
        for word in type_names(code).chain(result).filter(|_| !is_suite) {
            let is_local =
                |class: &ClassFacts| class.name == word && facts.span.contains(class.span);
            if word != facts.name && !file.facts.classes.iter().any(is_local) {
                self.name(scope, &Reference::new(Root::Global, word))?;
            }
        }
        Ok(())
    }
}

/// The capitalised words in code that are no member, label or annotation, roughly. A word in a
/// block comment or a raw string may be among them, which can only add a road.
fn type_names(code: &str) -> impl Iterator<Item = &str> {
    static WORDS: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#"//.*|'\\?.'|"(?:\\.|[^"\\\n])*"|(?:[.@]|::)\s*\w+|\w+:\s|\w+"#)
            .expect("the pattern is valid")
    });
    let words = WORDS.find_iter(code).map(|it| it.as_str());
    words.filter(|it| it.starts_with(char::is_uppercase) && !it.ends_with(char::is_whitespace))
}
