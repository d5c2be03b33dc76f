//! Whether the product decides any check of a test, and if not, whether the test runs it at all.

use goesred_grammars::Text;

use super::Judge;
use super::search::{Aim, Outcome, Search};
use super::steps::Reached;
use super::test::Walk;
use crate::model::*;
use crate::resolve::{Entity, FileRole, Scope};

/// What the search of a whole test found.
#[derive(Default)]
pub(super) struct Roads<'p> {
    pub reach: Reach,
    /// A name through which the test may get to the product.
    pub name: Option<&'p str>,
    pub original: Option<Original>,
}

impl<'p> Judge<'_, 'p> {
    pub(super) fn reach(&self, walk: &Walk<'_, 'p>) -> Roads<'p> {
        let lead = self.lead_of_test(walk);
        // The compiler's checks are of types, and what is assumed or recorded outside is out of sight.
        let is_hidden =
            |check: &Reached| check.grade >= Grade::Static && check.lead >= Lead::Unknown;
        let is_out_of_sight = walk.found.outer_check.is_some() || walk.live().any(is_hidden);
        if is_out_of_sight
            || walk.found.tests_a_detector
            || (lead == Lead::Product && self.depth == Depth::Verdict)
        {
            return Roads::default();
        }
        let aim = match lead.may_be_product() {
            true => Aim::FirstRoad(walk.found),
            false => Aim::Everything(walk.found),
        };
        let mut search = Search::new(self, aim, walk.scope);
        let _ = search_test(&mut search, walk);
        let (has_road, name) = (search.lead >= Lead::Unknown, search.name);
        let possible = Roads { name: name.filter(|_| has_road), ..Roads::default() };
        if lead == Lead::Product || (has_road && lead.may_be_product()) {
            return possible;
        }
        let Some(grounds) = self.libraries_are_untouched(&search, walk.scope) else {
            return possible;
        };
        let (grounds, files) = (grounds.and(search.grounds), &search.files);
        let reads_shipped_files = files.are_used && !has_only_own_files(&search);
        let reach = if !has_road && !reads_shipped_files {
            Reach::Never(grounds)
        } else if !lead.may_be_product() {
            Reach::NotChecked(grounds)
        } else if files.names_source {
            return Roads { reach: Reach::SourceText, ..Roads::default() };
        } else {
            return possible;
        };
        Roads { reach, original: self.original(walk, &search.seen), ..possible }
    }

    /// The greatest lead of a test's live checks.
    fn lead_of_test(&self, walk: &Walk<'_, 'p>) -> Lead {
        if let Some(lead) = walk.deciding().map(|check| check.lead).max() {
            return lead;
        }
        // A helper outside the tests' folders may be what the test is for.
        let (own_path, context) = (walk.scope.function.file.path, self.linker.context);
        let mut paths = walk.live().map(|check| check.at.path);
        match paths.any(|path| path != own_path && context.role(path) != FileRole::Test) {
            true => Lead::Unknown,
            false => Lead::Own,
        }
    }

    /// On what grounds the standard library, as the test uses it, is none of the product's work.
    fn libraries_are_untouched(&self, search: &Search<'_, 'p>, test: Scope<'p>) -> Option<Grounds> {
        let (linker, file) = (self.linker, test.function.file);
        let context = linker.context;
        // A mark of the project's own on the test's class may be what is being tested.
        if let Some(class) = test.function.class() {
            for mark in &class.body().facts().attributes {
                let entity = linker.resolve(Scope::top_of(file), &mark.name);
                if !matches!(entity, Entity::Outside(_) | Entity::Unknown) {
                    return None;
                }
            }
        }
        // A module that is imported only to be run may be a polyfill.
        let mut grounds = Grounds::Proof;
        let is_library = |name: &Text| matches!(linker.module(file, name), Entity::Outside(_));
        for module in file.facts.imported_for_effect.iter().filter(|name| !is_library(name)) {
            grounds = Grounds::Guess(self.guesses(file).module_of_mocks(module)?);
        }
        let is_touched = (search.lead >= Lead::Unknown && context.may_watch_built_ins(file))
            || context.modules(file.language).is_toolchain(context, file.path)
            || search.members.iter().any(|(file, name)| context.may_extend_with(*file, name))
            || !context.has_product()
            || search.libraries.iter().any(|name| context.is_own_name(name));
        (!is_touched).then_some(grounds)
    }
}

fn search_test<'p>(search: &mut Search<'_, 'p>, walk: &Walk<'_, 'p>) -> Outcome {
    let test = walk.scope;
    search.seen.insert(test.function);
    search.touches(test, &test.function.facts().touches)?;
    let supplied = search.supplied(test);
    search.meet(supplied)?;
    for hook in &walk.hooks {
        let followed = search.follow(*hook);
        search.meet(followed)?;
    }
    search.finish()?;
    if has_only_own_files(search) {
        let others = search.follow_other_writers();
        search.meet(others)?;
    }
    Ok(())
}

/// Whether every file that a test uses is a temporary one.
fn has_only_own_files(search: &Search) -> bool {
    search.files.are_used && search.files.names_temporary && !search.files.names_shipped
}
