//! Collection for the runners whose tests are the methods of a class.

use rustc_hash::FxHashSet;

use super::Found;
use crate::model::FunctionForm;
use crate::resolve::{ClassRef, FunctionRef, Lineage};

/// The methods that an instance has: for each name, the definition that wins.
pub(crate) fn visible<'p>(lineage: &Lineage<'p>) -> Vec<FunctionRef<'p>> {
    let mut seen = FxHashSet::default();
    let methods = lineage.classes.iter().flat_map(|class| {
        let members = class.facts().members.0.iter().rev();
        members.filter_map(|member| class.method(member))
    });
    let is_concrete = |it: &FunctionRef| {
        it.facts().form == FunctionForm::Plain && !it.facts().modifiers.is_abstract
    };
    methods.filter(is_concrete).filter(|it| seen.insert(it.facts().name.as_str())).collect()
}

/// `method` as a test of `class`, which is skipped if the set-up that it sees always skips.
pub(crate) fn test_of<'p>(
    class: ClassRef<'p>,
    lineage: &Lineage<'p>,
    method: FunctionRef<'p>,
    framework: &str,
    set_up: &[&str],
) -> Found<'p> {
    let mut found =
        Found::new(method, framework).collected_by("its name or mark, in a class of tests");
    let switches_off = !method.facts().does_work && {
        let mut namesakes = lineage.methods(&[&found.name], class).into_iter();
        namesakes.any(|it| it.function.class() != method.class() && it.function.facts().does_work)
    };
    found.is_skipped |= switches_off || skips_in(lineage, set_up);
    found.class = Some(class);
    found.reached_through = method.class().map(|owner| owner.facts().name.as_str());
    found
}

/// Whether the definition of one of these methods that an instance sees always skips.
pub(crate) fn skips_in(lineage: &Lineage, names: &[&str]) -> bool {
    let members = names.iter().filter_map(|name| lineage.member(name));
    members.filter_map(|(owner, it)| owner.method(it)).any(|it| it.facts().skip.is_some())
}
