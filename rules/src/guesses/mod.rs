//! Every guess: what is inferred from a name, a title or a folder where no runner does so.

pub(crate) mod folders;
pub(crate) mod naming;
