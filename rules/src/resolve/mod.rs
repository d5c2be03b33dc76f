//! Follows references across files.
//!
//! Names are resolved by scope, class, import and package, and only into test-support code: nearly
//! all production code holds an assertion somewhere, and none of them is the test's.

mod barrel;
mod context;
mod extensions;
mod index;
mod journal;
mod lineage;
mod modules;
mod names;
mod namesakes;
mod own_names;
mod package;
mod reader;
mod recall;
mod role;
mod spellers;
mod words;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub(crate) use context::{Context, Languages, Shared};
use goesred_grammars::Text;
pub(crate) use index::{Index, Recipe};
pub(crate) use journal::{Question, Read, ReadId};
pub(crate) use lineage::Lineage;
use lineage::Lineages;
pub(crate) use modules::Modules;
pub(crate) use package::{Companions, Declaration, Package, is_free};
use reader::Reader;
pub(crate) use reader::Sight;
pub(crate) use recall::Recall;
pub use role::FileRole;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use words::{Words, spells, words};

use crate::model::{
    ClassFacts, ClassId, File, FunctionFacts, FunctionId, Reference, TOP_LEVEL, count_step,
};

/// A reference, with its file, the class that it is written in, and the one that `self` means.
type Lookup<'p> = (File<'p>, Option<ClassId>, Option<ClassRef<'p>>, Reference);

/// The linker for the tests of one file. What it remembers never changes an answer.
pub(crate) struct Linker<'a, 'p> {
    pub context: &'a Context<'p>,
    lineages: RefCell<Lineages<'p>>,
    modules: RefCell<FxHashMap<(File<'p>, String), Entity<'p>>>,
    /// What references lead to, where that is the same all over a class.
    resolved: RefCell<FxHashMap<Lookup<'p>, Entity<'p>>>,
    namesakes: RefCell<FxHashMap<(File<'p>, String), Vec<FunctionRef<'p>>>>,
    imported: RefCell<FxHashMap<File<'p>, Rc<[File<'p>]>>>,
    companions: RefCell<FxHashMap<File<'p>, Rc<Companions<'p>>>>,
    hooks: RefCell<FxHashMap<ClassRef<'p>, Vec<Scope<'p>>>>,
    /// The files whose whole imports the present resolution has searched, with the name sought.
    searched: RefCell<FxHashSet<(File<'p>, Text)>>,
    /// How many more steps the present resolution may take, since names can form cycles.
    fuel: Cell<u32>,
    /// How many resolutions are under way, one inside another.
    depth: Cell<u32>,
}

impl<'a, 'p> Linker<'a, 'p> {
    pub fn new(context: &'a Context<'p>) -> Self {
        Linker {
            context,
            lineages: RefCell::default(),
            modules: RefCell::default(),
            resolved: RefCell::default(),
            namesakes: RefCell::default(),
            imported: RefCell::default(),
            companions: RefCell::default(),
            hooks: RefCell::default(),
            searched: RefCell::default(),
            fuel: Cell::new(0),
            depth: Cell::new(0),
        }
    }

    /// What runs around every test of a class, which `find` is asked for only once.
    pub fn hooks_of(
        &self,
        class: ClassRef<'p>,
        find: impl FnOnce() -> Vec<Scope<'p>>,
    ) -> Vec<Scope<'p>> {
        if let Some(known) = self.hooks.borrow().get(&class) {
            return known.clone();
        }
        let hooks = find();
        self.hooks.borrow_mut().insert(class, hooks.clone());
        hooks
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionRef<'p> {
    pub file: File<'p>,
    pub id: FunctionId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ClassRef<'p> {
    pub file: File<'p>,
    pub id: ClassId,
}

impl<'p> FunctionRef<'p> {
    pub fn facts(self) -> &'p FunctionFacts {
        count_step();
        &self.file.facts.functions[self.id]
    }

    /// The class that it is written in.
    pub fn class(self) -> Option<ClassRef<'p>> {
        self.facts().class.map(|id| ClassRef { file: self.file, id })
    }

    /// The functions around it, innermost first.
    pub fn enclosing(self) -> impl Iterator<Item = FunctionRef<'p>> {
        self.file.facts.enclosing(self.id).map(move |id| FunctionRef { id, ..self })
    }

    pub fn all_in(file: File<'p>) -> impl Iterator<Item = FunctionRef<'p>> {
        (0..file.facts.functions.len()).map(move |id| FunctionRef { file, id })
    }
}

impl<'p> ClassRef<'p> {
    pub fn facts(self) -> &'p ClassFacts {
        count_step();
        &self.file.facts.classes[self.id]
    }

    /// The function that stands for its attributes and the statements of its body.
    pub fn body(self) -> FunctionRef<'p> {
        FunctionRef { file: self.file, id: self.facts().body }
    }

    pub fn all_in(file: File<'p>) -> impl Iterator<Item = ClassRef<'p>> {
        (0..file.facts.classes.len()).map(move |id| ClassRef { file, id })
    }
}

/// A function, with the class of the object that it runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope<'p> {
    pub function: FunctionRef<'p>,
    pub this: Option<ClassRef<'p>>,
}

impl<'p> Scope<'p> {
    pub fn top_of(file: File<'p>) -> Scope<'p> {
        FunctionRef { file, id: TOP_LEVEL }.into()
    }
}

impl<'p> From<FunctionRef<'p>> for Scope<'p> {
    fn from(function: FunctionRef<'p>) -> Self {
        Scope { function, this: function.class() }
    }
}

/// What a reference leads to.
#[derive(Clone, Debug)]
pub(crate) enum Entity<'p> {
    /// A function, with its overloads.
    Functions(Vec<Scope<'p>>),
    Class(ClassRef<'p>),
    Instance(ClassRef<'p>),
    /// The files that make up a module of the project. They need not exist.
    Module(Rc<[String]>),
    /// What a support function returned, which may be or hold its closures.
    Product(Scope<'p>),
    /// Code of the project that is not test support.
    Production,
    /// Something from a library, by its full name.
    Outside(Reference),
    /// Test support whose code cannot be found.
    OutOfSight,
    Unknown,
}

impl Entity<'_> {
    pub fn module(path: String) -> Self {
        Entity::Module(Rc::new([path]))
    }

    /// The path of a module that is one file.
    pub fn only_file(&self) -> Option<String> {
        match self {
            Entity::Module(paths) if paths.len() == 1 => Some(paths[0].clone()),
            _ => None,
        }
    }
}
