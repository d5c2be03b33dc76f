//! Counts the linker's steps in a debug build, so that a test of growth needs no clock.

use std::cell::Cell;

thread_local!(static STEPS: Cell<u64> = const { Cell::new(0) });

#[inline]
pub(crate) fn count_step() {
    if cfg!(debug_assertions) {
        STEPS.set(STEPS.get() + 1);
    }
}

/// How often this thread has looked at a function, a class or a file.
pub fn steps_taken() -> u64 {
    STEPS.get()
}
