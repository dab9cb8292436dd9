//! The C ABI. `include/invar_plugin.h` declares and documents the same, and a test compares the two.

use std::ffi::c_char;

use crate::Ability;

pub const VERSION: u32 = 1;

/// The name of the exported [`Entry`].
pub const SYMBOL: &str = "invar_plugin";

pub type Entry = unsafe extern "C" fn() -> *const InvarPlugin;

/// No bound on steps, or an unknown figure of progress.
pub const NONE: u64 = u64::MAX;

/// Its successors are the first states.
pub const START: u64 = u64::MAX;

/// Each ability's bit is its index here.
pub const ABILITIES: [Ability; 9] = [
    Ability::Satisfy,
    Ability::Explore,
    Ability::Reach,
    Ability::Cycle,
    Ability::Fixpoints,
    Ability::Cost,
    Ability::Enumerate,
    Ability::Quantifiers,
    Ability::Unbounded,
];

pub fn mask_of(abilities: &[Ability]) -> u32 {
    (0..)
        .zip(ABILITIES)
        .filter(|(_, ability)| abilities.contains(ability))
        .map(|(bit, _)| 1 << bit)
        .sum()
}

/// Bits that this version does not know are dropped.
pub fn abilities_in(mask: u32) -> Vec<Ability> {
    (0..)
        .zip(ABILITIES)
        .filter(|(bit, _)| mask >> bit & 1 == 1)
        .map(|(_, ability)| ability)
        .collect()
}

#[repr(C)]
pub struct InvarHost {
    pub problem: *const c_char,
    pub settings: *const c_char,
    pub needs: u32,
    pub min_steps: u64,
    pub max_steps: u64,
    pub cancelled: *const std::sync::atomic::AtomicBool,
    pub option: unsafe extern "C" fn(*const InvarHost, *const c_char) -> *const c_char,
    pub progress: unsafe extern "C" fn(*const InvarHost, u64, u64),
    pub offer: unsafe extern "C" fn(*const InvarHost, *const c_char) -> bool,
    pub answer: unsafe extern "C" fn(*const InvarHost, *const c_char),
    pub successors: unsafe extern "C" fn(*const InvarHost, u64, *mut u64, usize) -> usize,
    pub is_goal: unsafe extern "C" fn(*const InvarHost, u64) -> bool,
    pub answer_path: unsafe extern "C" fn(*const InvarHost, *const u64, usize),
    pub answer_none: unsafe extern "C" fn(*const InvarHost),
}

#[repr(C)]
pub struct InvarOption {
    pub key: *const c_char,
    pub help: *const c_char,
}

#[repr(C)]
pub struct InvarPlugin {
    pub abi_version: u32,
    pub abilities: u32,
    pub name: *const c_char,
    pub description: *const c_char,
    pub options: *const InvarOption,
    pub option_count: usize,
    pub solve: Option<unsafe extern "C" fn(*const InvarHost)>,
}
