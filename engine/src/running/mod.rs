//! Everything that runs the code of a repository, always confined.

pub(crate) mod audit;
pub(crate) mod confinement;
pub(crate) mod executor;
pub(crate) mod host;
pub(crate) mod plan;
pub(crate) mod probe;
pub(crate) mod sandbox;
pub(crate) mod sides;
pub(crate) mod toolchain;

use std::sync::{Mutex, MutexGuard, PoisonError};

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
