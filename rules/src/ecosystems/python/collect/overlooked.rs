//! Functions that were meant as tests, and that no runner's walk of the module meets.

use rustc_hash::FxHashSet;

use super::classes::is_test_case;
use super::{Collector, looks_like_test};
use crate::collect::unmarked;
use crate::model::{Attribute, FunctionForm, Status};
use crate::resolve::{ClassRef, FunctionRef};

impl<'p> Collector<'_, 'p> {
    /// The functions that stand among running tests and lack only their prefix.
    pub(super) fn unmarked_functions(&mut self) {
        let running = self.found.iter().filter(|it| it.status.runs());
        let homes: FxHashSet<Option<ClassRef>> = running.map(|it| it.class).collect();
        let is_bare = self.found.is_empty() && self.pytest.names_file(self.file.path);
        let known: FxHashSet<FunctionRef> = self.found.iter().map(|it| it.function).collect();
        for function in FunctionRef::all_in(self.file).filter(|it| !known.contains(it)) {
            let (facts, class) = (function.facts(), function.class());
            let is_member = function.enclosing().all(|it| it.facts().form == FunctionForm::Body);
            let is_marked = |it: &Attribute| it.name.split().0.ends_with("mark");
            let is_switched_off = unmarked::is_switched_off(&facts.name);
            // Only a test's name or a mark shows that parameters are fixtures.
            let is_shaped = facts.attributes.iter().all(is_marked)
                && (facts.parameters.is_empty() || !facts.attributes.is_empty());
            let is_candidate = is_member
                && (is_switched_off
                    || (is_shaped
                        && (homes.contains(&class) || (is_bare && self.is_test_home(class)))))
                && !looks_like_test(&facts.name)
                && !self.pytest.names_function(&facts.name)
                && !self.has_collection_hooks
                && self.exclusion.is_none();
            let lack = "its name does not start with `test`";
            if is_candidate
                && let Some(status) = unmarked::status(self.linker.context, function, lack)
            {
                self.add(function, class, status, String::new());
            }
        }
    }

    fn is_test_home(&self, class: Option<ClassRef<'p>>) -> bool {
        let is_case = |it| self.linker.lineage(it).outside.iter().any(is_test_case);
        class.is_none_or(|it| self.pytest.names_class(&it.facts().name) || is_case(it))
    }

    /// A test that is indented into another function.
    pub(super) fn nested_functions(&mut self) {
        for function in FunctionRef::all_in(self.file) {
            let facts = function.facts();
            if facts.is_unused && looks_like_test(&facts.name) && facts.form == FunctionForm::Plain
            {
                let status = Status::missed("it is defined inside another function");
                self.add(function, None, status, String::new());
            }
        }
    }
}
