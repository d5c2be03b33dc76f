//! The support methods that a call on an object of unknown type might reach.

use std::rc::Rc;

use goesred_grammars::{ClassForm, Text};
use rustc_hash::FxHashSet;

use super::{ClassRef, Context, Declaration, Entity, FunctionRef, Linker, Scope};
use crate::guesses::naming;
use crate::model::{File, Member, Members, Root};

/// A name that more files of a package have than this says little about any but the nearest.
const MOST_FILES: usize = 32;

impl<'p> Linker<'_, 'p> {
    /// The methods of this name in the support code that `file` can see.
    pub fn namesakes(&self, file: File<'p>, name: &str) -> Vec<FunctionRef<'p>> {
        let key = (file, name.to_owned());
        if let Some(known) = self.namesakes.borrow().get(&key) {
            return known.clone();
        }
        let mut files = vec![file];
        for kind in [Declaration::Method, Declaration::Extension] {
            files.extend(self.companions_with(file, kind, name, MOST_FILES));
        }
        files.extend(self.imported_support(file).iter());
        let mut seen = FxHashSet::default();
        files.retain(|file| seen.insert(*file));

        let ecosystem = self.context.modules(file.language);
        let methods = files.into_iter().flat_map(|file| {
            let members = owners(self.context, file).flat_map(|members| members.named(name));
            members.filter_map(move |member| method(self.context, file, member))
        });
        let methods: Vec<_> =
            methods.filter(|it| ecosystem.is_support_function(self, *it)).collect();
        self.namesakes.borrow_mut().insert(key, methods.clone());
        methods
    }

    /// The support files that `file` imports or mounts.
    fn imported_support(&self, file: File<'p>) -> Rc<[File<'p>]> {
        if let Some(known) = self.imported.borrow().get(&file) {
            return known.clone();
        }
        let ecosystem = self.context.modules(file.language);
        let mut files = Vec::new();
        let modules = file.facts.imports.iter().map(|name| self.module(file, name));
        let mounts = ClassRef::all_in(file).filter(|it| it.facts().form == ClassForm::Mount);
        for module in modules.chain(mounts.map(|mount| ecosystem.mounted(self, mount))) {
            if let Entity::Module(paths) = module {
                let support = paths.iter().filter(|path| ecosystem.is_support(self.context, path));
                files.extend(support.filter_map(|path| self.context.project.file(path)));
            }
        }
        // An imported interface brings the methods that it adds to other types.
        let semantics = &self.context.vocabulary.of(file.language).semantics;
        if semantics.extension_methods && !semantics.implicit_this {
            for import in file.facts.names.0.iter().filter(|it| it.value.root == Root::Module) {
                if let Entity::Class(class) = self.resolve(Scope::top_of(file), &import.value) {
                    files.push(class.file);
                }
            }
        }
        let files: Rc<[File]> = files.into();
        self.imported.borrow_mut().insert(file, files.clone());
        files
    }
}

/// Every function of a file that could be called on an object, with its name.
pub(super) fn methods_in<'p>(
    context: &Context<'p>,
    file: File<'p>,
) -> impl Iterator<Item = (&'p Text, FunctionRef<'p>)> {
    let members = owners(context, file).flat_map(|members| &members.0);
    members.filter_map(move |member| Some((&member.name, method(context, file, member)?)))
}

fn has_implicit_this(context: &Context, file: File) -> bool {
    context.vocabulary.of(file.language).semantics.implicit_this
}

fn owners<'p>(context: &Context, file: File<'p>) -> impl Iterator<Item = &'p Members> + use<'p> {
    let top_level = has_implicit_this(context, file).then_some(&file.facts.names);
    file.facts.classes.iter().map(|class| &class.members).chain(top_level)
}

fn method<'p>(context: &Context, file: File<'p>, member: &Member) -> Option<FunctionRef<'p>> {
    let Root::Function(id) = member.value.root else { return None };
    let function = FunctionRef { file, id: id as usize };
    // A test is often named after the method that it tests, and is no helper.
    let marks_test = |name: &str| naming::suggests_test_support(name) || name == "Fact";
    let is_test = has_implicit_this(context, file)
        && function.facts().attributes.iter().any(|it| marks_test(it.name.name()));
    (!is_test).then_some(function)
}
