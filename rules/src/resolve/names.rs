//! Resolves a reference, step by step, to the thing that it names.

use goesred_grammars::{ClassForm, Language};

use super::{ClassRef, Declaration, Entity, FunctionRef, Linker, Scope, barrel};
use crate::model::{File, FunctionForm, Member, Reference, Root, Step, paths};

/// Enough for a name that is re-exported through many files, and little enough to end a cycle.
const FUEL: u32 = 300;

/// Resolutions start others, each with fuel of its own. This keeps them all within the stack.
const DEEPEST: u32 = 500;

impl<'p> Linker<'_, 'p> {
    pub fn resolve(&self, scope: Scope<'p>, reference: &Reference) -> Entity<'p> {
        let resolve = || self.refuelled(|| self.follow(scope, reference));
        let (class, this) = match reference.root {
            // A lineage that is being worked out gives provisional answers.
            _ if self.is_in_lineage() => return resolve(),
            Root::Module => (None, None),
            Root::This => (None, scope.this),
            Root::Global => (scope.function.facts().class, scope.this),
            _ => return resolve(),
        };
        let key = (scope.function.file, class, this, reference.clone());
        if let Some(known) = self.resolved.borrow().get(&key) {
            return known.clone();
        }
        let entity = resolve();
        self.resolved.borrow_mut().insert(key, entity.clone());
        entity
    }

    pub(super) fn refuelled<T>(&self, resolve: impl FnOnce() -> T) -> T {
        let (fuel, searched) = (self.fuel.replace(FUEL), self.searched.take());
        let result = resolve();
        self.fuel.set(fuel);
        self.searched.replace(searched);
        result
    }

    /// Resolves with the fuel that is left, as a part of another resolution.
    pub fn follow(&self, scope: Scope<'p>, reference: &Reference) -> Entity<'p> {
        self.nested(|| self.follow_steps(scope, reference)).unwrap_or(Entity::OutOfSight)
    }

    fn nested<T>(&self, resolve: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() >= DEEPEST {
            self.context.refusal.set(Some("a name in it leads through more than 500 others"));
        }
        if self.context.refusal.get().is_some() {
            return None;
        }
        self.depth.update(|depth| depth + 1);
        let result = resolve();
        self.depth.update(|depth| depth - 1);
        Some(result)
    }

    fn follow_steps(&self, scope: Scope<'p>, reference: &Reference) -> Entity<'p> {
        let Some(fuel) = self.fuel.get().checked_sub(1) else { return Entity::OutOfSight };
        self.fuel.set(fuel);
        let file = scope.function.file;
        let mut steps = reference.steps();
        let root = match reference.root {
            Root::Function(id) => {
                let namesake = |id: &usize| file.facts.functions[*id].namesake;
                let namesakes = std::iter::successors(Some(id as usize), namesake);
                // A closure runs on the same object as the method around it.
                let in_scope =
                    |function: FunctionRef<'p>| match function.class() == scope.function.class() {
                        true => Scope { function, ..scope },
                        false => function.into(),
                    };
                self.functions(namesakes.map(|id| in_scope(FunctionRef { file, id })).collect())
            }
            Root::Class(id) => self.class(ClassRef { file, id: id as usize }),
            Root::This => scope.this.map_or(Entity::Unknown, Entity::Instance),
            Root::Super => match (steps.next(), scope.this) {
                (Some(Step::Member(name)), Some(this)) => {
                    self.inherited(this, scope.function.class(), name)
                }
                // Called by itself, it is the method that the enclosing one overrides.
                (None, Some(this)) => {
                    let name = &scope.function.facts().name;
                    self.class_member(this, scope.function.class(), name).unwrap_or(Entity::Unknown)
                }
                _ => Entity::Unknown,
            },
            Root::Module => self.module(file, reference.root_name()),
            Root::Global => self.global(scope, reference.root_name()),
            Root::Variable => self.context.modules(file.language).parameter(self, scope, reference),
            Root::Unknown => Entity::Unknown,
        };
        steps.fold(root, |entity, step| match step {
            Step::Member(name) => self.member(entity, name),
            Step::Call => self.result(entity),
        })
    }

    fn functions(&self, mut functions: Vec<Scope<'p>>) -> Entity<'p> {
        functions.retain(|it| {
            self.context.modules(it.function.file.language).is_support_function(self, it.function)
        });
        if functions.is_empty() { Entity::Production } else { Entity::Functions(functions) }
    }

    fn class(&self, class: ClassRef<'p>) -> Entity<'p> {
        match class.facts().form {
            ClassForm::Mount => self.context.modules(class.file.language).mounted(self, class),
            _ => Entity::Class(class),
        }
    }

    /// The module that `file` imports by this name.
    pub fn module(&self, file: File<'p>, name: &str) -> Entity<'p> {
        let find = || {
            let found = self.context.modules(file.language).module(self, file, name);
            found.unwrap_or_else(|| Entity::Outside(Reference::new(Root::Module, name)))
        };
        // A module may be a class, and a lineage that is being worked out is provisional.
        if self.is_in_lineage() {
            return find();
        }
        let key = (file, name.to_owned());
        if let Some(known) = self.modules.borrow().get(&key) {
            return known.clone();
        }
        let module = find();
        self.modules.borrow_mut().insert(key, module.clone());
        module
    }

    fn global(&self, scope: Scope<'p>, name: &str) -> Entity<'p> {
        let file = scope.function.file;
        let ecosystem = self.context.modules(file.language);
        let implicit_this = self.context.vocabulary.of(file.language).semantics.implicit_this;
        let enclosing =
            file.facts.nesting(scope.function.facts().class).map(|id| ClassRef { file, id });
        let mut owners = scope.this.into_iter().chain(enclosing).filter(|_| implicit_this);
        let as_member = owners.find_map(|class| self.class_member(class, None, name));
        let found = as_member.or_else(|| self.top_level(file, name)).or_else(|| {
            let companions = self.companions_with(file, Declaration::TopLevel, name, 1);
            let declared = companions.iter().find(|it| declares(**it, name));
            declared.and_then(|companion| self.top_level(*companion, name))
        });
        found.or_else(|| ecosystem.unbound(self, scope, name)).unwrap_or_else(|| {
            let has_unseen_base = |this| self.lineage(this).has_unseen_base;
            match implicit_this
                && scope.this.is_some_and(has_unseen_base)
                && !name.starts_with(char::is_uppercase)
            {
                true => Entity::OutOfSight,
                false => Entity::Outside(Reference::new(Root::Global, name)),
            }
        })
    }

    /// Starts a new resolution of a name at the top of `file`.
    pub fn named_in(&self, file: File<'p>, name: &str) -> Option<Entity<'p>> {
        self.refuelled(|| self.top_level(file, name))
    }

    /// A name at the top of `file`, or in a module that it imports whole.
    pub fn top_level(&self, file: File<'p>, name: &str) -> Option<Entity<'p>> {
        self.members(file.facts.names.named(name), Scope::top_of(file))
            .or_else(|| self.imported_whole(file, name))
    }

    /// A name in a module that `file` imports whole.
    pub fn imported_whole(&self, file: File<'p>, name: &str) -> Option<Entity<'p>> {
        let whole = &file.facts.imported_whole;
        if whole.is_empty() || !self.searched.borrow_mut().insert((file, name.into())) {
            return None;
        }
        // A barrel file may pass on more modules than there is fuel for.
        let modules = barrel::suppliers(self.context, file, name).into_iter().map(|module| {
            match module.root {
                Root::Module if module.is_bare() => self.module(file, module.root_name()),
                _ => self.follow(Scope::top_of(file), module),
            }
        });
        // Which names a function's result has is not known, so it cannot claim them all.
        let is_a_result = |it: &Entity| matches!(it, Entity::Functions(_) | Entity::Product(_));
        let found = modules.filter(|it| !is_a_result(it)).map(|it| self.member(it, name));
        let is_in_sight = |it: &Entity| {
            !matches!(
                it,
                Entity::Unknown | Entity::Production | Entity::Outside(_) | Entity::OutOfSight
            )
        };
        self.nested(|| found.into_iter().find(is_in_sight))?
    }

    /// What the members of one name stand for: all the functions, or else the last known value.
    pub(super) fn members(&self, members: &'p [Member], owner: Scope<'p>) -> Option<Entity<'p>> {
        const MOST_TRIED: usize = 32;
        let mut functions = Vec::new();
        let mut other = None;
        for member in members.iter().rev().take(MOST_TRIED) {
            match self.follow(owner, &member.value) {
                Entity::Functions(found) => functions.extend(found),
                Entity::Unknown => {}
                entity if functions.is_empty() => {
                    other = Some(entity);
                    break;
                }
                _ => {}
            }
        }
        let functions = (!functions.is_empty()).then_some(Entity::Functions(functions));
        functions.or(other).or((!members.is_empty()).then_some(Entity::Unknown))
    }

    pub fn member(&self, entity: Entity<'p>, name: &str) -> Entity<'p> {
        match entity {
            Entity::Class(class)
                if name == "new" && self.class_member(class, None, name).is_none() =>
            {
                entity
            }
            // A model of the tests' own has the class members of the product's, such as `objects`.
            Entity::Class(class) if self.lineage(class).has_production_base => {
                self.class_member(class, None, name).unwrap_or(Entity::Production)
            }
            Entity::Class(class) | Entity::Instance(class) => self.inherited(class, None, name),
            Entity::Module(paths) => self.module_member(&paths, name),
            Entity::Outside(reference) => Entity::Outside(reference.member(name)),
            // `helper.bind(…)` and the members of a table of closures still lead to that code.
            Entity::Functions(_) | Entity::Product(_) | Entity::Production | Entity::OutOfSight => {
                entity
            }
            Entity::Unknown => Entity::Unknown,
        }
    }

    /// A member of `class`, from the part of its lineage that follows `after`.
    fn inherited(
        &self,
        class: ClassRef<'p>,
        after: Option<ClassRef<'p>>,
        name: &str,
    ) -> Entity<'p> {
        self.class_member(class, after, name).unwrap_or_else(|| {
            let lineage = self.lineage(class);
            match lineage.outside.first() {
                _ if lineage.has_unseen_base => Entity::OutOfSight,
                Some(base) => Entity::Outside(base.clone().called().member(name)),
                None => Entity::Unknown,
            }
        })
    }

    fn module_member(&self, module: &[String], name: &str) -> Entity<'p> {
        let mut result = Entity::Unknown;
        for path in module {
            let Some(ecosystem) = Language::of_path(path).map(|it| self.context.modules(it)) else {
                continue;
            };
            if let Some(submodule) = ecosystem.submodule(self.context, path, name) {
                return Entity::module(submodule);
            }
            if !self.context.is_support(path) {
                result = Entity::Production;
                continue;
            }
            let Some(file) = self.context.project.file(path) else {
                result = Entity::OutOfSight;
                continue;
            };
            if !ecosystem.passes_on_imports() && !declares(file, name) {
                continue;
            }
            let in_default = || {
                Some(self.member(
                    self.members(file.facts.names.named("default"), Scope::top_of(file))?,
                    name,
                ))
            };
            if let Some(found) = self.top_level(file, name).or_else(in_default) {
                return found;
            }
        }
        result
    }

    /// Starts a new resolution of what a call of `reference` runs.
    pub fn callee(&self, scope: Scope<'p>, reference: &Reference) -> Entity<'p> {
        match self.resolve(scope, reference) {
            module @ Entity::Module(_) => self.refuelled(|| self.callable(module)),
            other => other,
        }
    }

    /// What is called when `entity` is. Calling a module calls what it exports by default.
    pub(super) fn callable(&self, entity: Entity<'p>) -> Entity<'p> {
        let Entity::Module(module) = &entity else { return entity };
        match self.module_member(module, "default") {
            Entity::Unknown => {
                self.module_member(module, module.first().map_or("", |path| paths::stem(path)))
            }
            found => found,
        }
    }

    /// What calling `entity` gives.
    pub fn result(&self, entity: Entity<'p>) -> Entity<'p> {
        match self.callable(entity) {
            Entity::Class(class) | Entity::Instance(class) => Entity::Instance(class),
            Entity::Functions(functions) => {
                let first = functions[0];
                let facts = first.function.facts();
                match facts.result.as_ref().map(|result| self.follow(first, result)) {
                    _ if facts.form == FunctionForm::Holder => Entity::Functions(functions),
                    Some(
                        known @ (Entity::Functions(_) | Entity::Class(_) | Entity::Instance(_)),
                    ) => known,
                    _ if facts.has_closures => Entity::Product(first),
                    other => other.unwrap_or(Entity::Unknown),
                }
            }
            Entity::Outside(reference) => Entity::Outside(reference.called()),
            same @ (Entity::Product(_) | Entity::Production) => same,
            _ => Entity::Unknown,
        }
    }
}

/// Whether `name` is declared in `file`, as opposed to imported into it.
fn declares(file: File, name: &str) -> bool {
    file.facts.names.named(name).iter().any(is_declaration)
}

pub(super) fn is_declaration(member: &Member) -> bool {
    member.value.root != Root::Module || !member.value.is_bare()
}
