//! Classes with their parts and their bases.

use std::rc::Rc;

use goesred_grammars::ClassForm;
use rustc_hash::FxHashSet;

use super::{ClassRef, Entity, FunctionRef, Linker, Scope};
use crate::model::{Member, Reference, Root};
use crate::vocabulary::matches_any;

/// Deeper or wider hierarchies are cut off, and count as having a base that cannot be seen.
const DEEPEST: u32 = 64;
const MOST_CLASSES: usize = 4096;

/// A class and all that it inherits from.
#[derive(Debug, Default)]
pub(crate) struct Lineage<'p> {
    /// In the order in which members are looked up, each class with its extensions.
    pub classes: Vec<ClassRef<'p>>,
    /// The bases that come from libraries.
    pub outside: Vec<Reference>,
    /// Whether some base is neither in sight nor from a library that the vocabulary describes.
    pub has_unseen_base: bool,
    /// Whether some base is production code.
    pub has_production_base: bool,
}

impl<'p> Lineage<'p> {
    /// The definition of `name` that an instance sees.
    pub fn member(&self, name: &str) -> Option<(ClassRef<'p>, &'p Member)> {
        self.classes
            .iter()
            .find_map(|class| Some((*class, class.facts().members.named(name).last()?)))
    }

    /// Every method with one of these names, overridden or not, as it runs on `this`.
    pub fn methods(&self, names: &[impl AsRef<str>], this: ClassRef<'p>) -> Vec<Scope<'p>> {
        let members = self.classes.iter().flat_map(|class| {
            let named = names.iter().flat_map(|name| class.facts().members.named(name.as_ref()));
            named.filter_map(|member| class.method(member))
        });
        members.map(|function| Scope { function, this: Some(this) }).collect()
    }
}

impl<'p> ClassRef<'p> {
    /// The function that one of its members is, if it is one.
    pub fn method(self, member: &Member) -> Option<FunctionRef<'p>> {
        match member.value.root {
            Root::Function(id) if member.value.is_bare() => {
                Some(FunctionRef { file: self.file, id: id as usize })
            }
            _ => None,
        }
    }

    pub fn methods(self) -> impl Iterator<Item = FunctionRef<'p>> {
        self.facts().members.0.iter().filter_map(move |member| self.method(member))
    }
}

impl<'p> Linker<'_, 'p> {
    pub fn lineage(&self, class: ClassRef<'p>) -> Rc<Lineage<'p>> {
        if let Some(known) = self.lineages.borrow().get(&class) {
            return known.clone();
        }
        let mut lineage = Lineage { classes: self.parts(class), ..Lineage::default() };
        // This entry answers a class that inherits from itself, and the lookup of its own bases.
        let provisional = Lineage { classes: lineage.classes.clone(), ..Lineage::default() };
        self.lineages.borrow_mut().insert(class, Rc::new(provisional));
        self.lineage_depth.update(|depth| depth + 1);
        let own = lineage.classes.len();
        for part in lineage.classes.clone() {
            for base in &part.facts().bases {
                self.add_base(&mut lineage, part, base);
            }
        }
        self.lineage_depth.update(|depth| depth - 1);
        // A base that is reached twice comes after all that derive from it.
        let mut inherited = lineage.classes.split_off(own);
        let mut seen: FxHashSet<ClassRef> = lineage.classes.iter().copied().collect();
        inherited.reverse();
        inherited.retain(|class| seen.insert(*class));
        lineage.classes.extend(inherited.into_iter().rev());
        let lineage = Rc::new(lineage);
        self.lineages.borrow_mut().insert(class, lineage.clone());
        lineage
    }

    fn add_base(&self, lineage: &mut Lineage<'p>, heir: ClassRef<'p>, base: &Reference) {
        let around = heir.body().enclosing().next().map_or(Scope::top_of(heir.file), Scope::from);
        let is_within_limits =
            self.lineage_depth.get() < DEEPEST && lineage.classes.len() < MOST_CLASSES;
        match self.callable(self.resolve(around, base)) {
            Entity::Class(base) | Entity::Instance(base) if is_within_limits => {
                let inherited = self.lineage(base);
                lineage.classes.extend(&inherited.classes);
                let is_new = |it: &&Reference| !lineage.outside.contains(it);
                let outside: Vec<Reference> =
                    inherited.outside.iter().filter(is_new).cloned().collect();
                lineage.outside.extend(outside);
                lineage.has_unseen_base |= inherited.has_unseen_base;
                lineage.has_production_base |= inherited.has_production_base;
            }
            Entity::Outside(base) => {
                let known =
                    &self.context.vocabulary.of(heir.file.language).semantics.known_libraries;
                lineage.has_unseen_base |= !matches_any(known, &base.text);
                lineage.outside.push(base);
            }
            base => {
                // An extension's base is an interface, which brings nothing that could check.
                lineage.has_unseen_base |= heir.facts().form != ClassForm::Extension;
                lineage.has_production_base |= matches!(base, Entity::Production);
            }
        }
    }

    /// The class itself, then the other declarations that add members to it.
    fn parts(&self, class: ClassRef<'p>) -> Vec<ClassRef<'p>> {
        let facts = class.facts();
        let same_name = |file: crate::model::File<'p>, members: &'p crate::model::Members| {
            members.named(&facts.name).iter().filter_map(move |member| match member.value.root {
                Root::Class(id) if member.value.is_bare() => {
                    Some(ClassRef { file, id: id as usize })
                }
                _ => None,
            })
        };
        let around = facts
            .outer
            .map_or(&class.file.facts.names, |outer| &class.file.facts.classes[outer].members);
        let companions = self.companions(class.file);
        let elsewhere = companions
            .iter()
            .filter(|file| **file != class.file)
            .flat_map(|file| same_name(*file, &file.facts.names));
        let extends = |part: &ClassRef| {
            *part != class
                && (part.facts().form != ClassForm::Type || facts.form != ClassForm::Type)
        };
        [class]
            .into_iter()
            .chain(same_name(class.file, around).chain(elsewhere).filter(extends))
            .collect()
    }

    /// A member of `class`, from the part of its lineage that follows `after`.
    pub(super) fn class_member(
        &self,
        class: ClassRef<'p>,
        after: Option<ClassRef<'p>>,
        name: &str,
    ) -> Option<Entity<'p>> {
        let lineage = self.lineage(class);
        let skipped =
            lineage.classes.iter().position(|it| Some(*it) == after).map_or(0, |at| at + 1);
        let mut found = lineage.classes[skipped..].iter().filter_map(|owner| {
            let scope = Scope { function: owner.body(), this: Some(class) };
            self.members(owner.facts().members.named(name), scope)
        });
        let overloads = self.context.vocabulary.of(class.file.language).semantics.implicit_this;
        match found.next()? {
            Entity::Functions(mut functions) if overloads => {
                for inherited in found {
                    if let Entity::Functions(more) = inherited {
                        functions.extend(more);
                    }
                }
                Some(Entity::Functions(functions))
            }
            entity => Some(entity),
        }
    }
}
