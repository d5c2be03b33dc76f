//! What the linker asks of each language.

use super::{ClassRef, Companions, Context, Entity, FunctionRef, Linker, Scope};
use crate::guesses::folders;
use crate::model::{File, Reference};

/// How one language finds its modules, and which of them are test support.
pub(crate) trait Modules: Sync {
    /// Whether a file may hold helpers whose checks count as a test's own.
    fn is_support(&self, _context: &Context, path: &str) -> bool {
        folders::suggests_test_support(path)
    }

    /// Whether the build leaves a file out of the product, whatever it is called.
    fn is_for_tests(&self, _context: &Context, _path: &str) -> bool {
        false
    }

    /// Whether a support file ships inside the product, for its users' tests.
    fn is_published(&self, _context: &Context, _path: &str) -> bool {
        false
    }

    /// Whether a file belongs to the language's own compiler or runtime, which any code tests.
    fn is_toolchain(&self, _context: &Context, _path: &str) -> bool {
        false
    }

    /// Whether a function of a test or support file is test code, where one file can hold both.
    fn is_support_function<'p>(
        &self,
        _linker: &Linker<'_, 'p>,
        _function: FunctionRef<'p>,
    ) -> bool {
        true
    }

    /// The module of the project that `from` imports by this name; nothing for a library.
    fn module<'p>(&self, linker: &Linker<'_, 'p>, from: File<'p>, name: &str)
    -> Option<Entity<'p>>;

    /// Whether what a module imports can be imported from it in turn.
    fn passes_on_imports(&self) -> bool {
        true
    }

    /// The file of the module `name` inside the module whose file is `path`.
    fn submodule(&self, _context: &Context, _path: &str, _name: &str) -> Option<String> {
        None
    }

    /// The module that a declaration such as `mod name;` stands for.
    fn mounted<'p>(&self, _linker: &Linker<'_, 'p>, _mount: ClassRef<'p>) -> Entity<'p> {
        Entity::Unknown
    }

    /// The support code whose top-level names `file` sees without importing them.
    fn companions<'p>(&self, _context: &Context<'p>, _file: File<'p>) -> Companions<'p> {
        Companions::default()
    }

    /// The files of a [`Package`](super::Package) that `companions` asks for by this name.
    fn files_of(&self, _context: &Context, _package: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether `plain_file` ever finds one.
    fn has_plain_files(&self) -> bool {
        false
    }

    /// The file that `from` imports by this name, if that is the whole module and has no submodules.
    fn plain_file(&self, _context: &Context, _from: &str, _name: &str) -> Option<String> {
        None
    }

    /// What a name is that no scope, class, import or companion declares.
    fn unbound<'p>(
        &self,
        _linker: &Linker<'_, 'p>,
        _scope: Scope<'p>,
        _name: &str,
    ) -> Option<Entity<'p>> {
        None
    }

    /// What the root of `reference`, a variable of unknown value, is if the runner supplies it.
    fn parameter<'p>(
        &self,
        _linker: &Linker<'_, 'p>,
        _scope: Scope<'p>,
        _reference: &Reference,
    ) -> Entity<'p> {
        Entity::Unknown
    }
}
