//! Classes with their parts and their bases.
//!
//! A class's lineage is the same whichever classes were asked about before it.

use std::rc::Rc;

use goesred_grammars::ClassForm;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ClassRef, Declaration, Entity, FunctionRef, Linker, Scope};
use crate::model::{Member, Reference, Root};
use crate::vocabulary::matches_any;

/// A deeper hierarchy is not followed at all, and counts as a base that cannot be seen.
const DEEPEST: u32 = 64;
/// So does one with more classes that depend on one another's lineages.
const MOST_ON_CYCLES: usize = 256;
/// Further bases count as bases that cannot be seen.
const MOST_CLASSES: usize = 4096;

/// The lineages that one linker has worked out, and those that it is working out.
#[derive(Default)]
pub(super) struct Lineages<'p> {
    settled: FxHashMap<ClassRef<'p>, Traced<'p>>,
    /// Those that are being worked out, outermost first, each with only its own parts so far.
    open: Vec<Traced<'p>>,
    /// Those that rest on an open one, and so are good only until the outermost is done.
    provisional: FxHashMap<ClassRef<'p>, Traced<'p>>,
    /// Whether the outermost has met a limit, so that no more work on it is of use.
    is_abandoned: bool,
}

#[derive(Clone)]
struct Traced<'p> {
    lineage: Rc<Lineage<'p>>,
    /// The longest chain of lineages that it rests on, itself included.
    height: u32,
    /// Whether it rests on a cycle, where the answer depends on the class that one starts from.
    is_on_cycle: bool,
}

impl<'p> Lineages<'p> {
    fn known(&self, class: ClassRef<'p>) -> Option<Traced<'p>> {
        // This answers a class that inherits from itself, and the lookup of its own bases.
        if let Some(at) = self.open.iter().position(|it| it.lineage.classes[0] == class) {
            let (lineage, is_on_cycle) = (self.open[at].lineage.clone(), at + 1 < self.open.len());
            return Some(Traced { lineage, height: 0, is_on_cycle });
        }
        let settled = self.settled.get(&class).filter(|it| !it.is_on_cycle || self.open.is_empty());
        settled.or_else(|| self.provisional.get(&class)).cloned()
    }

    /// Notes that the innermost open lineage rests on `traced`.
    fn rest_on(&mut self, traced: &Traced) {
        let depth = self.open.len() as u32;
        let Some(heir) = self.open.last_mut() else { return };
        heir.height = heir.height.max(traced.height + 1);
        heir.is_on_cycle |= traced.is_on_cycle;
        self.is_abandoned |=
            depth + traced.height > DEEPEST || self.provisional.len() > MOST_ON_CYCLES;
    }

    /// Ends the work on the innermost open lineage.
    fn close(&mut self, whole: Lineage<'p>) -> Traced<'p> {
        let own = self.open.pop().expect("it was opened");
        let class = own.lineage.classes[0];
        let traced = match self.is_abandoned {
            true => Traced { is_on_cycle: own.is_on_cycle, ..cut_off(own.lineage.classes.clone()) },
            false => Traced { lineage: Rc::new(whole), ..own },
        };
        if self.open.is_empty() {
            let is_on_cycle = traced.is_on_cycle || !self.provisional.is_empty();
            (self.provisional, self.is_abandoned) = Default::default();
            self.settled.insert(class, Traced { is_on_cycle, ..traced.clone() });
        } else if !self.is_abandoned {
            let kept = if traced.is_on_cycle { &mut self.provisional } else { &mut self.settled };
            kept.insert(class, traced.clone());
        }
        traced
    }
}

/// The lineage of a class whose bases are past a limit. So are those of its heirs.
fn cut_off(parts: Vec<ClassRef<'_>>) -> Traced<'_> {
    let lineage = Lineage { classes: parts, has_unseen_base: true, ..Lineage::default() };
    Traced { lineage: Rc::new(lineage), height: DEEPEST, is_on_cycle: false }
}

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
        let known = self.lineages.borrow().known(class);
        let traced = known.unwrap_or_else(|| self.trace(class));
        self.lineages.borrow_mut().rest_on(&traced);
        traced.lineage
    }

    /// Whether a lineage is being worked out, so that answers may be provisional.
    pub(super) fn is_in_lineage(&self) -> bool {
        !self.lineages.borrow().open.is_empty()
    }

    fn trace(&self, class: ClassRef<'p>) -> Traced<'p> {
        let mut lineage = Lineage { classes: self.parts(class), ..Lineage::default() };
        let mut lineages = self.lineages.borrow_mut();
        if lineages.is_abandoned || lineages.open.len() as u32 >= DEEPEST {
            return cut_off(lineage.classes);
        }
        let so_far = Lineage { classes: lineage.classes.clone(), ..Lineage::default() };
        lineages.open.push(Traced { lineage: Rc::new(so_far), height: 1, is_on_cycle: false });
        drop(lineages);

        let own = lineage.classes.len();
        for part in lineage.classes.clone() {
            for base in &part.facts().bases {
                self.add_base(&mut lineage, part, base);
            }
        }
        // A base that is reached twice comes after all that derive from it.
        let mut inherited = lineage.classes.split_off(own);
        let mut seen: FxHashSet<ClassRef> = lineage.classes.iter().copied().collect();
        inherited.reverse();
        inherited.retain(|class| seen.insert(*class));
        lineage.classes.extend(inherited.into_iter().rev());
        self.lineages.borrow_mut().close(lineage)
    }

    fn add_base(&self, lineage: &mut Lineage<'p>, heir: ClassRef<'p>, base: &Reference) {
        let around = heir.body().enclosing().next().map_or(Scope::top_of(heir.file), Scope::from);
        let is_within_limits = lineage.classes.len() < MOST_CLASSES;
        match self.refuelled(|| self.callable(self.follow(around, base))) {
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
        let is_whole = facts.form == ClassForm::Type;
        let wanted = if is_whole { Declaration::Part } else { Declaration::TopLevel };
        let companions = self.companions_with(class.file, wanted, &facts.name, MOST_CLASSES);
        let elsewhere = companions
            .iter()
            .filter(|file| **file != class.file)
            .flat_map(|file| same_name(*file, &file.facts.names));
        let has_companions =
            self.context.vocabulary.of(class.file.language).semantics.companion_objects;
        let extends = |part: &ClassRef| {
            let is_companion = has_companions && part.file == class.file;
            *part != class && (is_companion || part.facts().form != ClassForm::Type || !is_whole)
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
        let overloads = self.context.vocabulary.of(class.file.language).semantics.overloads;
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
