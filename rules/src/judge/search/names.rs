//! Where one name leads: to test code that the search goes on into, to a library, or to the product.

use goesred_grammars::ClassForm;

use super::{Outcome, Search, unless, unless_product};
use crate::model::*;
use crate::resolve::{ClassRef, Entity, FileRole, Scope};
use crate::vocabulary::{Sense, covers, first_word, matches_any};

impl<'p> Search<'_, 'p> {
    pub(super) fn name(&mut self, scope: Scope<'p>, name: &Reference) -> Outcome {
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
            // `self.Model()`, where the test's class holds that one.
            Entity::Class(class) => self.class(class),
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
    pub(super) fn member(&mut self, scope: Scope<'p>, name: &str) -> Outcome {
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
