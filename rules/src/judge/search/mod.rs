//! Follows what a function touches, through all the test code that it leads to.
//!
//! The search looks for a road to the product, and takes for one whatever it cannot follow. So
//! there is no road only when every name on the way has been accounted for.

mod names;

use std::collections::BTreeSet;

use goesred_grammars::Text;
use rustc_hash::FxHashSet;

use super::Judge;
use crate::collect::Found;
use crate::model::*;
use crate::resolve::{Entity, FileRole, FunctionRef, Scope};
use crate::vocabulary::covers;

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
            Touch::Attribute(name) => {
                self.following = Some(&name.text);
                let entity = self.judge.linker.resolve(scope, name);
                return unless(matches!(entity, Entity::Outside(_)));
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
        // In Rust, the product's constants share a file with their tests.
        self.is_test_code(owner.function)?;
        let users = variable.users.iter().map(|id| in_scope(*id));
        if variable.constancy == Constancy::Fixed {
            unless(self.shared.len() < MOST_NODES)?;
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
}

/// Whether a mark such as `parametrize("grams, price", …)` supplies a parameter itself. With
/// `indirect` it hands its values to a fixture of that name.
fn gives_cases_for(mark: &Attribute, parameter: &str) -> bool {
    let mut names = mark.arguments.iter().flat_map(|(_, value)| value.split(','));
    mark.argument("indirect").is_none() && names.any(|name| name.trim() == parameter)
}
