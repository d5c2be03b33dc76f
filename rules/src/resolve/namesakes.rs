//! The support methods that a call on an object of unknown type might reach.

use super::{ClassRef, Entity, FunctionRef, Linker};
use crate::guesses::naming;
use crate::model::{File, Members, Root};

impl<'p> Linker<'_, 'p> {
    /// The methods of this name in the support code that `file` can see.
    pub fn namesakes(&self, file: File<'p>, name: &str) -> Vec<FunctionRef<'p>> {
        let key = (file, name.to_owned());
        if let Some(known) = self.namesakes.borrow().get(&key) {
            return known.clone();
        }
        let implicit_this = self.context.vocabulary.of(file.language).semantics.implicit_this;
        let ecosystem = self.context.modules(file.language);
        let methods = self.visible_support(file).to_vec().into_iter().flat_map(|file| {
            let functions = move |members: &'p Members| {
                members.named(name).iter().filter_map(move |it| match it.value.root {
                    Root::Function(id) => Some(FunctionRef { file, id: id as usize }),
                    _ => None,
                })
            };
            let top_level = functions(&file.facts.names).filter(move |_| implicit_this);
            file.facts
                .classes
                .iter()
                .flat_map(move |class| functions(&class.members))
                .chain(top_level)
        });
        // A test is often named after the method that it tests, and is no helper.
        let is_test = |it: &FunctionRef| {
            implicit_this
                && it.facts().attributes.iter().any(|it| {
                    naming::suggests_test_support(it.name.name()) || it.name.name() == "Fact"
                })
        };
        let methods: Vec<_> =
            methods.filter(|it| !is_test(it) && ecosystem.is_support_function(self, *it)).collect();
        self.namesakes.borrow_mut().insert(key, methods.clone());
        methods
    }

    /// The file itself, its companions, and the support files that it imports.
    fn visible_support(&self, file: File<'p>) -> std::rc::Rc<[File<'p>]> {
        if let Some(known) = self.visible.borrow().get(&file) {
            return known.clone();
        }
        let ecosystem = self.context.modules(file.language);
        let mut files = vec![file];
        files.extend(self.companions(file).iter());
        let modules = file.facts.imports.iter().map(|name| self.module(file, name));
        let mounts = ClassRef::all_in(file)
            .filter(|it| it.facts().form == goesred_grammars::ClassForm::Mount);
        for module in modules.chain(mounts.map(|mount| ecosystem.mounted(self, mount))) {
            if let Entity::Module(paths) = module {
                let support = paths.iter().filter(|path| ecosystem.is_support(self.context, path));
                files.extend(support.filter_map(|path| self.context.project.file(path)));
            }
        }
        let files: std::rc::Rc<[File]> = files.into();
        self.visible.borrow_mut().insert(file, files.clone());
        files
    }
}
