//! Finds the function of the product that a test's own function is a copy of.

use goesred_grammars::ClassForm;
use rustc_hash::FxHashSet;

use super::Judge;
use super::test::Walk;
use crate::model::*;
use crate::resolve::FunctionRef;

/// Of the functions that one test uses, so many are looked for in the product.
const MOST_COPIES: usize = 8;

impl<'p> Judge<'_, 'p> {
    /// `used` are the functions that the test leads to. One that has drifted is named first.
    pub(super) fn original(
        &self,
        walk: &Walk<'_, 'p>,
        used: &FxHashSet<FunctionRef<'p>>,
    ) -> Option<Original> {
        let test = walk.scope.function;
        let mut copies: Vec<FunctionRef> = used.iter().copied().collect();
        copies.retain(|function| {
            let facts = function.facts();
            let is_in_test_code =
                function.file == test.file || self.linker.context.is_support(function.file.path);
            *function != test && facts.fingerprint.is_some() && is_in_test_code
        });
        copies
            .sort_by_key(|function| (function.file != test.file, function.file.path, function.id));
        let mut agreeing = None;
        for copy in copies.into_iter().take(MOST_COPIES) {
            match self.original_of(copy, test) {
                Some(original) if !original.agrees => return Some(original),
                found => agreeing = agreeing.or(found),
            }
        }
        agreeing
    }

    fn original_of(&self, copy: FunctionRef<'p>, test: FunctionRef<'p>) -> Option<Original> {
        let (context, facts) = (self.linker.context, copy.facts());
        let fingerprint = facts.fingerprint?;
        let mut nearest: Option<(FunctionRef, bool)> = None;
        for name in self.guesses(copy.file).names_of_original(&facts.name) {
            for path in context.product_files_spelling(test.file, &name).iter() {
                let Some(file) = context.project.file(path) else { continue };
                for function in FunctionRef::all_in(file).filter(|it| it.facts().name == name) {
                    let Some(other) = function.facts().fingerprint else { continue };
                    let is_product =
                        !context.modules(file.language).is_support_function(self.linker, function)
                            || !context.is_support(path);
                    let agrees = other.digest == fingerprint.digest;
                    let is_nearer = nearest.is_none_or(|(_, known)| agrees && !known);
                    let is_alike = other.resembles(fingerprint)
                        && (copy.class() == test.class() || are_of_like_classes(copy, function));
                    if function != copy && is_product && is_alike && is_nearer {
                        nearest = Some((function, agrees));
                    }
                }
            }
        }
        let (original, agrees) = nearest?;
        let text = context.project.text(original.file.path)?;
        let before = text.get(..original.facts().name_span.start as usize)?;
        Some(Original {
            copy: facts.name.clone(),
            copy_span: (copy.file == test.file).then_some(facts.name_span),
            name: original.facts().name.clone(),
            path: original.file.path.to_owned(),
            line: before.matches('\n').count() + 1,
            agrees,
        })
    }
}

/// Every class has a constructor, so the method of a stand-in is a copy only if its class is named
/// after the other's, as `LocalCart` is after `Cart`.
fn are_of_like_classes(copy: FunctionRef, original: FunctionRef) -> bool {
    let class_of = |function: FunctionRef<'_>| {
        function
            .class()
            .filter(|class| class.facts().form == ClassForm::Type)
            .map(|class| class.facts().name.clone())
    };
    class_of(copy).zip(class_of(original)).is_none_or(|(own, other)| own.contains(other.as_str()))
}
