//! What the product's own classes inherit from. The linker does not follow the product.

use super::Analysis;

/// The search ends after so many classes.
const MOST_CLASSES: usize = 16;

impl Analysis<'_> {
    /// Whether a class called `heir`, in the product near the test file at `path`, inherits from one
    /// called `ancestor`.
    pub fn inherits(&self, path: &str, heir: &str, ancestor: &str) -> bool {
        let context = self.shared.context();
        let Some(test) = context.project.file(path) else { return false };
        let mut pending = vec![heir.to_owned()];
        for _ in 0..MOST_CLASSES {
            let Some(name) = pending.pop() else { break };
            for path in context.product_files_spelling(test, &name).iter() {
                let Some(file) = context.project.file(path) else { continue };
                let classes = file.facts.classes.iter().filter(|class| class.name == name);
                for base in classes.flat_map(|class| &class.bases) {
                    if base.name() == ancestor {
                        return true;
                    }
                    pending.push(base.name().to_owned());
                }
            }
        }
        false
    }
}
