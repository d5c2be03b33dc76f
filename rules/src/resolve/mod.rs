//! Follows references across files.
//!
//! Names are resolved by scope, class, import and package, and only into test-support code: nearly
//! all production code holds an assertion somewhere, and none of them is the test's.

mod context;
mod lineage;
mod modules;
mod names;
mod namesakes;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub(crate) use context::Context;
use goesred_grammars::Text;
pub(crate) use lineage::Lineage;
pub(crate) use modules::Modules;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{ClassFacts, ClassId, File, FunctionFacts, FunctionId, Reference, TOP_LEVEL};

/// A reference, with its file and the class that `self` means there.
type Lookup<'p> = (File<'p>, Option<ClassRef<'p>>, Reference);

/// The linker for the tests of one file. What it remembers never changes an answer.
pub(crate) struct Linker<'a, 'p> {
    pub context: &'a Context<'p>,
    lineages: RefCell<FxHashMap<ClassRef<'p>, Rc<Lineage<'p>>>>,
    modules: RefCell<FxHashMap<(File<'p>, String), Entity<'p>>>,
    /// What references from a module or from `self` lead to, which is the same all over a class.
    resolved: RefCell<FxHashMap<Lookup<'p>, Entity<'p>>>,
    namesakes: RefCell<FxHashMap<(File<'p>, String), Vec<FunctionRef<'p>>>>,
    visible: RefCell<FxHashMap<File<'p>, Rc<[File<'p>]>>>,
    companions: RefCell<FxHashMap<File<'p>, Rc<[File<'p>]>>>,
    /// The files whose whole imports the present resolution has searched, with the name sought.
    searched: RefCell<FxHashSet<(File<'p>, Text)>>,
    /// How many more steps the present resolution may take, since names can form cycles.
    fuel: Cell<u32>,
    /// How many lineages are being worked out.
    lineage_depth: Cell<u32>,
}

impl<'a, 'p> Linker<'a, 'p> {
    pub fn new(context: &'a Context<'p>) -> Self {
        Linker {
            context,
            lineages: RefCell::default(),
            modules: RefCell::default(),
            resolved: RefCell::default(),
            namesakes: RefCell::default(),
            visible: RefCell::default(),
            companions: RefCell::default(),
            searched: RefCell::default(),
            fuel: Cell::new(0),
            lineage_depth: Cell::new(0),
        }
    }

    /// The support files whose top-level names `file` sees without importing them.
    pub fn companions(&self, file: File<'p>) -> Rc<[File<'p>]> {
        if let Some(known) = self.companions.borrow().get(&file) {
            return known.clone();
        }
        let files: Rc<[File]> =
            self.context.modules(file.language).companions(self.context, file).into();
        self.companions.borrow_mut().insert(file, files.clone());
        files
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
}
