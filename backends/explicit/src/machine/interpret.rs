//! Interprets a function, or has it compiled once it is hot.

use std::sync::atomic::Ordering;

use super::{Compile, Host, Machine, native};
use crate::program::{CURSOR, Inst, Operand, slot};

/// Compiling costs about as much as interpreting this many instructions for each one…
const COMPILING_AN_INSTRUCTION: u64 = 200;
/// …and this many for the function.
const COMPILING_A_FUNCTION: u64 = 20_000;

impl Machine {
    fn is_hot(&self, index: usize) -> bool {
        let function = &self.program.functions[index];
        let length = function.code.len() as u64;
        // Few searches come near the most rounds that their loops allow.
        let expected = function.rounds.saturating_mul(length) / 16;
        match self.compile {
            Compile::WhenHot => {
                self.heat[index].load(Ordering::Relaxed).max(expected)
                    > COMPILING_A_FUNCTION + COMPILING_AN_INSTRUCTION * length
            }
            mode => mode == Compile::Always,
        }
    }

    /// False if another thread is compiling.
    fn try_compile(&self, index: usize) -> Result<bool, String> {
        let Ok(mut compiler) = self.compiler.try_lock() else {
            return Ok(false);
        };
        let compiler = match &mut *compiler {
            Some(compiler) => compiler,
            unused => unused.insert(native::Compiler::new()?),
        };
        self.entries[index].store(
            compiler.compile(&self.program.functions[index], &self.entries)?,
            Ordering::Release,
        );
        Ok(true)
    }
}

/// # Safety
/// As for [`Machine::call`].
pub unsafe extern "C" fn enter(
    frame: *mut u64,
    state: *const u64,
    argument: u64,
    index: usize,
) -> u64 {
    // SAFETY: the host outlives the run. The program's slots, registers, state words and records are
    // all within the areas that the runner made for it, and no two active functions share registers.
    unsafe {
        let host = *frame.add(slot::HOST as usize) as *mut Host;
        let machine = (*host).machine;
        if !(*host).is_halted() && machine.is_hot(index) {
            match machine.try_compile(index) {
                Ok(true) => {
                    super::serve(frame, state, 0, 0);
                    return machine.call(index, frame, state, argument);
                }
                Ok(false) => {}
                Err(reason) => {
                    (*host).status = Ok(Err(invar_backend::Stop::Failed(format!(
                        "Cranelift: {reason}"
                    ))));
                    super::serve(frame, state, 0, 0);
                }
            }
        }
        let function = &machine.program.functions[index];
        let registers = std::slice::from_raw_parts_mut(
            (*host).registers.add(machine.first_register[index]),
            function.registers as usize,
        );
        registers[CURSOR as usize] = argument;
        let (mut at, mut steps) = (0, 0);
        loop {
            let get = |operand: Operand| match operand {
                Operand::Register(register) => registers[register as usize],
                Operand::Constant(value) => value,
            };
            let record = registers[CURSOR as usize] as *mut u64;
            let inst = &function.code[at];
            (at, steps) = (at + 1, steps + 1);
            match *inst {
                Inst::Binary(to, op, a, b) => registers[to as usize] = op.apply(get(a), get(b)),
                Inst::PopCount(to, bits) => registers[to as usize] = get(bits).count_ones().into(),
                Inst::Select(to, [condition, then, otherwise]) => {
                    registers[to as usize] = get(if get(condition) != 0 { then } else { otherwise })
                }
                Inst::State(to, word) => registers[to as usize] = *state.add(get(word) as usize),
                Inst::Lookup(to, ref table, entry) => {
                    registers[to as usize] = table[get(entry) as usize]
                }
                Inst::Load(to, slot) => registers[to as usize] = *frame.add(slot as usize),
                Inst::Store(slot, value) => *frame.add(slot as usize) = get(value),
                Inst::Assign(to, value) => registers[to as usize] = get(value),
                Inst::Put(word, value) => *record.add(word) = get(value),
                Inst::Copy(words) => native::copy(record, state, words),
                Inst::Label(_) | Inst::Seldom(_) => {}
                Inst::Jump(label) => at = function.labels[label as usize],
                Inst::Branch(value, truth, label) => {
                    if (get(value) != 0) == truth {
                        at = function.labels[label as usize];
                    }
                }
                Inst::Switch(value, ref labels) => {
                    at = function.labels
                        [labels[get(value).min(labels.len() as u64 - 1) as usize] as usize]
                }
                Inst::Call(to, callee, argument) => {
                    registers[to as usize] = machine.call(callee, frame, state, get(argument))
                }
                Inst::Return(value) => {
                    machine.heat[index].fetch_add(steps, Ordering::Relaxed);
                    return get(value);
                }
            }
        }
    }
}
