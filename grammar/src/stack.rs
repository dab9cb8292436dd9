//! Room for whatever recurses over a syntax tree, or over what is made from one.

/// Enough for [`crate::MAX_DEPTH`] in an unoptimised build. Only the part in use is ever backed by memory.
pub const DEEP_STACK: usize = 512 << 20;

/// Runs `work` on this thread, on a new stack unless nearly all of [`DEEP_STACK`] is left.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(DEEP_STACK - (16 << 20), DEEP_STACK, work)
}
