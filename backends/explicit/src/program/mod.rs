//! Straight instructions for a list of guarded emissions, ready to be interpreted or compiled.
//!
//! A wrong guess at a branch costs as much as fifty instructions, so cheap work is done without
//! branches: a successor is written whether or not its guard holds, and the guard only moves the
//! cursor. Dear work is skipped by branches, and dear terms with several users are computed on
//! demand, once, by functions of their own. No function grows long.

mod arrange;
mod expression;
mod sizes;
mod statement;

use std::sync::Arc;

pub use statement::build;

use crate::word::{Binary, Word};

/// Writes one record for each value of its loops' counters that passes all the tests.
#[derive(Debug)]
pub struct Emission {
    pub tests: Vec<Word>,
    /// The outermost first.
    pub loops: Vec<Loop>,
    /// The words of the record that are not copied from the state, by position. Without a record it only counts.
    pub record: Option<Vec<(usize, Word)>>,
    /// Whether the record is written, given that the tests pass.
    pub keep: Word,
    /// Which tally counts the times that the tests pass.
    pub tally: Option<usize>,
}

#[derive(Debug)]
pub struct Loop {
    /// The counter never exceeds this.
    pub most: u64,
    /// The counter's first and last values, if `first <= last` as signed numbers.
    pub bounds: Option<(Word, Word)>,
    pub tests: Vec<Word>,
}

/// The records of a program.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub width: usize,
    /// How many of the first words start as those of the state.
    pub copied: usize,
    pub tallies: usize,
}

pub type Register = u32;
pub type Label = u32;
/// A word of the frame, which all functions of a run share.
pub type Slot = u32;

/// Holds a function's argument: where the next record goes, or 0 in a function that writes none.
pub const CURSOR: Register = 0;

/// The slots that every program has.
pub mod slot {
    use super::Slot;

    /// The address of what the service function works on.
    pub const HOST: Slot = 0;
    /// Records are handed over once the cursor is here or beyond.
    pub const LIMIT: Slot = 1;
    /// The rounds of loops until the next call of the service function.
    pub const FUEL: Slot = 2;
    /// Set when every loop should end.
    pub const HALTED: Slot = 3;
    /// Set when the tests of a record passed but it was not kept.
    pub const MOVED: Slot = 4;
    pub const SERIAL: Slot = 5;
    /// Changes with the state.
    pub const STATE_EPOCH: Slot = 6;
    /// Changes with the state and with every counter.
    pub const ANY_EPOCH: Slot = 7;
    pub const FIRST_TALLY: Slot = 8;
}

/// Not a function of the program: takes the records up to its argument, refuels, and gives the new cursor.
/// With 0 it only refuels.
pub const SERVICE: usize = 0;
pub const MAIN: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Constant(u64),
}

/// Only `Assign` sets a register that another instruction sets too.
#[derive(Clone, Debug)]
pub enum Inst {
    Binary(Register, Binary, Operand, Operand),
    PopCount(Register, Operand),
    Select(Register, [Operand; 3]),
    /// Reads that word of the state.
    State(Register, Operand),
    Lookup(Register, Arc<[u64]>, Operand),
    Load(Register, Slot),
    Store(Slot, Operand),
    Assign(Register, Operand),
    /// Writes that word of the record at the cursor.
    Put(usize, Operand),
    /// Copies this many words from the state to the cursor.
    Copy(usize),
    Label(Label),
    /// As `Label`, for code that seldom runs.
    Seldom(Label),
    Jump(Label),
    /// Jumps if the operand has this truth.
    Branch(Operand, bool, Label),
    /// Jumps to the label at the operand, or else to the last one.
    Switch(Operand, Box<[Label]>),
    Call(Register, usize, Operand),
    Return(Operand),
}

#[derive(Debug, Default)]
pub struct Function {
    pub code: Vec<Inst>,
    pub registers: u32,
    /// The position in the code of each label.
    pub labels: Vec<usize>,
    /// At most how often one call runs an instruction.
    pub rounds: u64,
}

/// No function calls itself, even indirectly.
#[derive(Debug)]
pub struct Program {
    pub functions: Vec<Function>,
    pub slots: usize,
    pub tallies: usize,
    /// How many words may be written at and beyond [`slot::LIMIT`].
    pub slack: usize,
}
