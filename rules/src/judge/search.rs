//! Follows what a function touches, through all the test code that it leads to.
//!
//! The search looks for a road to the product, and takes for one whatever it cannot follow. So
//! there is no road only when every name on the way has been accounted for.

use std::collections::BTreeSet;

use goesred_grammars::{ClassForm, Text};
use rustc_hash::FxHashSet;

use super::Judge;
use crate::collect::Found;
use crate::model::*;
use crate::resolve::{ClassRef, Entity, FileRole, FunctionRef, Scope};
use crate::vocabulary::{Sense, covers, first_word, matches_any};

/// What leads to more functions and variables than this is taken to have a road.
const MOST_NODES: usize = 256;

/// A way to the product, or one that cannot be ruled out.
pub(super) struct Road(Lead);

pub(super) type Outcome = Result<(), Road>;

fn unless(is_ruled_out: bool) -> Outcome {
    if is_ruled_out { Ok(()) } else { Err(Road(Lead::Unknown)) }
}

fn unless_product(is_ruled_out: bool) -> Outcome {
    if is_ruled_out { Ok(()) } else { Err(Road(Lead::Product)) }
}

/// What a search is to find out.
#[derive(Clone, Copy)]
pub(super) enum Aim<'a, 'p> {
    /// Who can change one value. Shared state is noted, and not followed.
    Value,
    /// Whether a test runs any of the product. The first road settles that.
    FirstRoad(&'a Found<'p>),
    /// All that a test uses, roads or not.
    Everything(&'a Found<'p>),
}

pub(super) struct Search<'a, 'p> {
    judge: &'a Judge<'a, 'p>,
    aim: Aim<'a, 'p>,
    /// The function that it starts from.
    start: Scope<'p>,
    pub seen: FxHashSet<FunctionRef<'p>>,
    shared: FxHashSet<(File<'p>, u32)>,
    unvisited: Vec<Scope<'p>>,
    /// The test's hooks, once it is known to use something that they could have set.
    hooks: Option<Vec<Scope<'p>>>,
    /// The other users of the constants that it has met.
    users_of_constants: Vec<Scope<'p>>,
    /// The packages and types from outside that it uses.
    pub libraries: BTreeSet<String>,
    /// The members of values that it uses.
    pub members: Vec<(File<'p>, Text)>,
    pub files: Files,
    pub grounds: Grounds,
    /// The greatest lead so far, and the name at which it was met.
    pub lead: Lead,
    pub name: Option<&'p str>,
    following: Option<&'p str>,
}

/// What a search has seen of the file system.
#[derive(Default)]
pub(super) struct Files {
    pub are_used: bool,
    pub names_source: bool,
    pub names_shipped: bool,
    pub names_temporary: bool,
}

impl<'a, 'p> Search<'a, 'p> {
    pub fn new(judge: &'a Judge<'a, 'p>, aim: Aim<'a, 'p>, start: Scope<'p>) -> Self {
        Search {
            judge,
            aim,
            start,
            seen: FxHashSet::default(),
            shared: FxHashSet::default(),
            unvisited: Vec::new(),
            hooks: None,
            users_of_constants: Vec::new(),
            libraries: BTreeSet::new(),
            members: Vec::new(),
            files: Files::default(),
            grounds: Grounds::Proof,
            lead: Lead::Own,
            name: None,
            following: None,
        }
    }

    fn test(&self) -> Option<&'a Found<'p>> {
        match self.aim {
            Aim::Value => None,
            Aim::FirstRoad(test) | Aim::Everything(test) => Some(test),
        }
    }

    fn note(&mut self, lead: Lead) {
        if lead > self.lead {
            (self.lead, self.name) = (lead, self.following);
        }
    }

    /// Notes a road, and ends the search if that answers its question.
    pub fn meet(&mut self, outcome: Outcome) -> Outcome {
        let Err(Road(lead)) = outcome else { return Ok(()) };
        self.note(lead);
        match self.aim {
            Aim::Value if lead < Lead::Product => Ok(()),
            Aim::Everything(_) => Ok(()),
            _ => Err(Road(lead)),
        }
    }

    /// Goes through the functions that have been come upon, and those that they lead to.
    pub fn finish(&mut self) -> Outcome {
        while let Some(scope) = self.unvisited.pop() {
            self.touches(scope, &scope.function.facts().touches)?;
        }
        Ok(())
    }

    pub fn touches(&mut self, scope: Scope<'p>, touches: &[u32]) -> Outcome {
        for index in touches {
            let outcome = self.touch(scope, &scope.function.file.facts.touches[*index as usize]);
            self.meet(outcome)?;
        }
        Ok(())
    }

    fn touch(&mut self, scope: Scope<'p>, touch: &'p Touch) -> Outcome {
        self.following = (scope != self.start).then_some(&scope.function.facts().name);
        match touch {
            Touch::Name(name) => {
                self.following = Some(&name.text);
                return self.name(scope, name);
            }
            Touch::Member(name) => {
                self.following = Some(name);
                self.member(scope, name)?;
                self.members.push((scope.function.file, name.clone()));
            }
            Touch::Shared(index) => return self.variable(scope, *index),
            Touch::Mock => self.note(Lead::Mock),
            Touch::Ambient => self.note(Lead::Shared),
            Touch::Installed => {
                self.note(Lead::Shared);
                return self.follow_hooks();
            }
            Touch::SourceText => self.files.names_source = true,
            Touch::ShippedPath => self.files.names_shipped = true,
            Touch::TemporaryPath => self.files.names_temporary = true,
            // Whoever calls the function has touched these.
            Touch::Parameter(_) | Touch::Returned => {}
            Touch::Unknown => return unless(false),
        }
        Ok(())
    }

    /// Goes on into a function, provided that it is test code.
    pub fn follow(&mut self, scope: Scope<'p>) -> Outcome {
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
        let (test, linker) = (self.start.function, self.judge.linker);
        let path = function.file.path;
        unless_product(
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
        unless_product(!is_subject && linker.context.role(path) == FileRole::Test)?;
        if function.file == test.file {
            // A module of tests inside a file is there for the rest of that file.
            return unless(function.class().is_some() || test.class().is_none());
        }
        let guess = self.judge.guesses(function.file).make(Guess::HelperByFolder, true);
        self.grounds = self.grounds.and(guess.into());
        unless(guess.is_some())
    }

    fn follow_hooks(&mut self) -> Outcome {
        let Some(test) = self.test().filter(|_| self.hooks.is_none()) else { return Ok(()) };
        let hooks = self.judge.collector.hooks(self.judge.linker, test);
        self.hooks = Some(hooks.clone());
        for hook in hooks {
            self.follow(hook)?;
            self.supplied(hook)?;
        }
        Ok(())
    }

    /// Goes on to whatever else could have written the files that the test reads.
    pub fn follow_other_writers(&mut self) -> Outcome {
        self.follow_hooks()?;
        self.finish()?;
        while let Some(user) = self.users_of_constants.pop() {
            self.follow_user(user)?;
            self.finish()?;
        }
        Ok(())
    }

    /// The parameters of a function that no code in sight calls.
    pub fn supplied(&mut self, scope: Scope<'p>) -> Outcome {
        let Some(test) = self.test() else { return Ok(()) };
        let facts = scope.function.facts();
        let semantics = &self.judge.lexicon(scope.function.file).semantics;
        for parameter in facts.parameters.iter().filter(|it| it.is_used) {
            let is_a_case = semantics.decorators_wrap
                && facts.attributes.iter().any(|mark| gives_cases_for(mark, &parameter.name));
            let is_among = |patterns: &[Text]| {
                let mut names = parameter.declared_type.iter().chain([&parameter.name]);
                names.any(|name| covers(patterns, &format!("${name}")))
            };
            if is_among(&semantics.temporary_paths) {
                (self.files.are_used, self.files.names_temporary) = (true, true);
                continue;
            }
            if is_a_case || is_among(&semantics.self_contained) {
                continue;
            }
            let mut hooks = self.judge.collector.hooks(self.judge.linker, test).into_iter();
            // `def client(client)` is given the fixture that it overrides, which may be a plugin's.
            let gives_it = |hook: &Scope<'p>| {
                hook.function != scope.function && hook.function.facts().name == parameter.name
            };
            let Some(fixture) = hooks.find(gives_it) else { return unless(false) };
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
        let is_accounted_for =
            owner.function.facts().runs_as_a_whole() && self.seen.contains(&owner.function);
        if is_accounted_for || !self.shared.insert((file, index)) {
            return Ok(());
        }
        let users = variable.users.iter().map(|id| in_scope(*id));
        if variable.constancy == Constancy::Fixed {
            unless(self.shared.len() < MOST_NODES)?;
            self.is_test_code(owner.function)?;
            self.users_of_constants.extend(users.take(MOST_NODES));
            return self.touches(owner, &variable.touches);
        }
        if self.test().is_none() {
            self.following = Some(&variable.name);
            self.note(if variable.constancy == Constancy::Table {
                Lead::Surroundings
            } else {
                Lead::Shared
            });
            let value = self.judge.linker.resolve(owner, &variable.value);
            return unless_product(!matches!(value, Entity::Production));
        }
        unless(self.shared.len() + variable.users.len() < MOST_NODES)?;
        self.touches(owner, &variable.touches)?;
        if owner.this.is_some() {
            self.follow_hooks()?;
        }
        for user in users {
            self.follow_user(user)?;
        }
        Ok(())
    }

    fn follow_user(&mut self, user: Scope<'p>) -> Outcome {
        let facts = user.function.facts();
        if self.seen.contains(&user.function) || facts.skip.is_some() && facts.declares(Role::Test)
        {
            return Ok(());
        }
        // A helper gets its arguments from those who call it, and a test or a hook from the runner.
        if facts.callers.is_empty() || facts.declared().is_some() {
            self.supplied(user)?;
        }
        self.follow(user)?;
        unless(facts.callers.len() < MOST_NODES)?;
        for id in facts.callers.iter().filter(|_| facts.declared().is_none()) {
            let caller = FunctionRef { id: *id, ..user.function };
            self.follow_user(Scope { function: caller, ..user })?;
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
            unless_product(!paths.iter().any(|it| linker.context.role(it).may_be_product()))?;
            unless(paths.iter().all(|it| linker.context.role(it) == FileRole::Test))?;
        }
        // A method may be named after the type that it tests.
        if name.root == Root::Global && name.text.starts_with(char::is_uppercase) {
            let namesakes = linker.context.files_with_stem(name.root_name());
            unless_product(!namesakes.iter().any(|it| linker.context.role(it).may_be_product()))?;
        }
        let root = Reference::new(name.root, name.root_name());
        let entity = match name.root {
            Root::Class(_) | Root::Function(_) => linker.resolve(scope, &root),
            _ => linker.resolve(scope, name),
        };
        // An object that another file keeps in a variable, such as a list of calls, is open to all.
        let is_kept_object = match &entity {
            Entity::Outside(outside) => outside.text.contains('('),
            Entity::Functions(functions) => {
                functions.iter().any(|it| it.function.facts().form == FunctionForm::Holder)
            }
            entity => matches!(entity, Entity::Instance(_)),
        };
        if is_kept_object && matches!(name.root, Root::Module | Root::Global) {
            self.note(Lead::Shared);
            self.follow_hooks()?;
        }
        match entity {
            Entity::Functions(functions) => {
                functions.into_iter().try_for_each(|it| self.follow(it))
            }
            Entity::Class(class) | Entity::Instance(class) => {
                // `Recorder.calls` is there for whoever has the class.
                if !name.is_bare() && name.name() != "new" {
                    self.note(Lead::Shared);
                }
                self.class(class)
            }
            Entity::Outside(outside) => self.library(scope, &outside),
            Entity::Production => unless_product(false),
            // A macro is out of sight, unless it is a framework's own, as `EXPECT_EQ` is.
            Entity::OutOfSight => {
                unless(name.is_bare() && self.is_inert(scope.function.file, name))
            }
            _ => unless(false),
        }
    }

    fn own_member(&mut self, scope: Scope<'p>, name: &Reference) -> Outcome {
        let Some(this) = scope.this else { return self.library(scope, name) };
        if Some(this) != self.start.this {
            return self.class(this);
        }
        let first = match name.steps().next() {
            Some(Step::Member(member)) => Reference::new(Root::This, "").member(member),
            _ => return unless(false),
        };
        match self.judge.linker.resolve(scope, &first) {
            Entity::Functions(functions) => {
                // A field may share its name with a method, and hold anything.
                let namesakes = this.facts().members.named(first.name());
                unless(namesakes.iter().all(|it| matches!(it.value.root, Root::Function(_))))?;
                functions.into_iter().try_for_each(|it| self.follow(it))
            }
            _ if self.is_inert(scope.function.file, &first) => Ok(()),
            Entity::Production => unless_product(false),
            _ if self.test().is_none() => {
                self.note(Lead::Shared);
                Ok(())
            }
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
        unless_product(!lineage.has_production_base)?;
        unless(!lineage.has_unseen_base)?;
        lineage.outside.iter().try_for_each(|base| self.library(class.body().into(), base))
    }

    fn library(&mut self, scope: Scope<'p>, name: &Reference) -> Outcome {
        let file = scope.function.file;
        let semantics = &self.judge.lexicon(file).semantics;
        self.libraries.insert(first_word(name.text.trim_start_matches("node:")).to_owned());
        // A member of a library's constant, as in `string.Empty.Slug()`, may be an extension.
        // Where classes are open, so may one of the class itself.
        let own_steps = usize::from(!semantics.open_classes);
        if name.text.matches('.').count() > own_steps && !self.is_inert(file, name) {
            self.members.push((file, name.name().into()));
        }
        // A module that is only imported does no more than what is then used of it.
        let is_import = name.root == Root::Module
            && name.is_bare()
            && self.judge.lexicon(file).may_be_library(name);
        let is_shipped = covers(&semantics.shipped_paths, &name.text);
        let is_temporary = covers(&semantics.temporary_paths, &name.text);
        if is_shipped || is_temporary || covers(&semantics.file_readers, &name.text) {
            self.files.are_used = true;
            self.files.names_shipped |= is_shipped;
            self.files.names_temporary |= is_temporary;
            self.note(Lead::Surroundings);
            return Ok(());
        }
        if covers(&semantics.surroundings, &name.text) {
            self.note(Lead::Surroundings);
            if self.test().is_none() {
                return Ok(());
            }
        } else if covers(&semantics.ambient, &name.text) {
            self.note(Lead::Shared);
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
        match self.judge.dialect(file).lookup(name, &file.facts.imported_whole) {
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
}

/// Whether a mark such as `parametrize("grams, price", …)` supplies a parameter itself. With
/// `indirect` it hands its values to a fixture of that name.
fn gives_cases_for(mark: &Attribute, parameter: &str) -> bool {
    let mut names = mark.arguments.iter().flat_map(|(_, value)| value.split(','));
    mark.argument("indirect").is_none() && names.any(|name| name.trim() == parameter)
}
