//! Compiles one function at a time with Cranelift. Its optimiser stays off: terms are already
//! shared, folded and placed.

use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicUsize;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, InstBuilder, JumpTableData, MemFlagsData, SigRef, Signature, Value,
};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::program::{CURSOR, Function, Inst, Operand, Register};
use crate::word::Binary;

/// # Safety
/// Both areas have `words` words, and do not overlap.
pub unsafe extern "C" fn copy(to: *mut u64, from: *const u64, words: usize) {
    // SAFETY: as the caller promises.
    unsafe { to.copy_from_nonoverlapping(from, words) }
}

/// Owns the machine code that it makes.
pub struct Compiler {
    module: ManuallyDrop<JITModule>,
    context: cranelift_codegen::Context,
    scratch: FunctionBuilderContext,
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: a compiler is dropped with its machine, which every run borrows.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}

impl Compiler {
    pub fn new() -> Result<Self, String> {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", "none"),
            ("enable_verifier", "false"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).map_err(|error| error.to_string())?;
        }
        let isa = cranelift_native::builder()?
            .finish(settings::Flags::new(flags))
            .map_err(|error| error.to_string())?;
        let module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
        Ok(Self {
            context: module.make_context(),
            module: ManuallyDrop::new(module),
            scratch: FunctionBuilderContext::new(),
        })
    }

    fn signature(&self, parameters: usize, results: usize) -> Signature {
        let mut signature = self.module.make_signature();
        signature.params.resize(parameters, AbiParam::new(I64));
        signature.returns.resize(results, AbiParam::new(I64));
        signature
    }

    /// The address of an `Entry`. It reads `entries` and the function's tables, which must outlive it.
    pub fn compile(
        &mut self,
        function: &Function,
        entries: &[AtomicUsize],
    ) -> Result<usize, String> {
        let (entry, copy) = (self.signature(4, 1), self.signature(3, 0));
        let id = self
            .module
            .declare_anonymous_function(&entry)
            .map_err(|error| error.to_string())?;
        self.module.clear_context(&mut self.context);
        self.context.func.signature = entry.clone();
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.scratch);
        let start = builder.create_block();
        builder.append_block_params_for_function_params(start);
        builder.switch_to_block(start);
        builder.seal_block(start);
        let &[frame, state, argument, _] = builder.block_params(start) else {
            unreachable!("an entry has four parameters")
        };
        let mut translator = Translator {
            entries,
            entry: builder.import_signature(entry),
            copy: builder.import_signature(copy),
            blocks: function
                .labels
                .iter()
                .map(|_| builder.create_block())
                .collect(),
            places: vec![None; function.registers as usize],
            is_open: true,
            builder,
            frame,
            state,
        };
        translator.assign(CURSOR, argument);
        function
            .code
            .iter()
            .for_each(|inst| translator.translate(inst));
        translator.builder.seal_all_blocks();
        translator.builder.finalize(self.module.target_config());
        self.module
            .define_function(id, &mut self.context)
            .map_err(|error| error.to_string())?;
        self.module
            .finalize_definitions()
            .map_err(|error| error.to_string())?;
        Ok(self.module.get_finalized_function(id) as usize)
    }
}

#[derive(Clone, Copy)]
enum Place {
    Value(Value),
    Variable(Variable),
}

struct Translator<'a> {
    builder: FunctionBuilder<'a>,
    entries: &'a [AtomicUsize],
    entry: SigRef,
    copy: SigRef,
    frame: Value,
    state: Value,
    blocks: Vec<Block>,
    places: Vec<Option<Place>>,
    /// Whether the current block still lacks its last instruction.
    is_open: bool,
}

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

impl Translator<'_> {
    fn constant(&mut self, value: u64) -> Value {
        self.builder.ins().iconst(I64, value as i64)
    }

    fn get(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(value) => self.constant(value),
            Operand::Register(register) => {
                match self.places[register as usize].expect("a register is set before it is read") {
                    Place::Value(value) => value,
                    Place::Variable(variable) => self.builder.use_var(variable),
                }
            }
        }
    }

    fn assign(&mut self, register: Register, value: Value) {
        let variable = match self.places[register as usize] {
            Some(Place::Variable(variable)) => variable,
            _ => self.builder.declare_var(I64),
        };
        self.places[register as usize] = Some(Place::Variable(variable));
        self.builder.def_var(variable, value);
    }

    fn word_at(&mut self, base: Value, index: Operand) -> Value {
        if let Operand::Constant(index) = index {
            return self
                .builder
                .ins()
                .load(I64, TRUSTED, base, 8 * index as i32);
        }
        let offset = self.binary(Binary::Shl, index, Operand::Constant(3));
        let address = self.builder.ins().iadd(base, offset);
        self.builder.ins().load(I64, TRUSTED, address, 0)
    }

    fn translate(&mut self, inst: &Inst) {
        let (to, value) = match *inst {
            Inst::Binary(to, op, a, b) => (to, self.binary(op, a, b)),
            Inst::PopCount(to, bits) => {
                let bits = self.get(bits);
                (to, self.builder.ins().popcnt(bits))
            }
            Inst::Select(to, operands) => {
                let [condition, then, otherwise] = operands.map(|operand| self.get(operand));
                (to, self.builder.ins().select(condition, then, otherwise))
            }
            Inst::State(to, index) => (to, self.word_at(self.state, index)),
            Inst::Lookup(to, ref table, index) => {
                let table = self.constant(table.as_ptr() as u64);
                (to, self.word_at(table, index))
            }
            Inst::Load(to, slot) => (to, self.word_at(self.frame, Operand::Constant(slot.into()))),
            Inst::Call(to, function, argument) => {
                let entry = self.constant(self.entries[function].as_ptr() as u64);
                let callee = self.builder.ins().atomic_load(I64, TRUSTED, entry);
                let arguments = [
                    self.frame,
                    self.state,
                    self.get(argument),
                    self.constant(function as u64),
                ];
                let call = self
                    .builder
                    .ins()
                    .call_indirect(self.entry, callee, &arguments);
                (to, self.builder.inst_results(call)[0])
            }
            _ => return self.effect(inst),
        };
        self.places[to as usize] = Some(Place::Value(value));
    }

    fn effect(&mut self, inst: &Inst) {
        match *inst {
            Inst::Store(slot, value) => {
                let value = self.get(value);
                self.builder
                    .ins()
                    .store(TRUSTED, value, self.frame, 8 * slot as i32);
            }
            Inst::Assign(to, value) => {
                let value = self.get(value);
                self.assign(to, value);
            }
            Inst::Put(word, value) => {
                let (value, record) = (self.get(value), self.get(Operand::Register(CURSOR)));
                self.builder
                    .ins()
                    .store(TRUSTED, value, record, 8 * word as i32);
            }
            Inst::Copy(words) => {
                let callee = self.constant(copy as *const () as u64);
                let arguments = [
                    self.get(Operand::Register(CURSOR)),
                    self.state,
                    self.constant(words as u64),
                ];
                self.builder
                    .ins()
                    .call_indirect(self.copy, callee, &arguments);
            }
            Inst::Label(label) | Inst::Seldom(label) => {
                let block = self.blocks[label as usize];
                if std::mem::replace(&mut self.is_open, true) {
                    self.builder.ins().jump(block, &[]);
                }
                self.builder.switch_to_block(block);
                if let Inst::Seldom(_) = inst {
                    self.builder.set_cold_block(block);
                }
            }
            Inst::Jump(label) => {
                self.builder.ins().jump(self.blocks[label as usize], &[]);
                self.is_open = false;
            }
            Inst::Branch(condition, truth, label) => {
                let (condition, target, next) = (
                    self.get(condition),
                    self.blocks[label as usize],
                    self.builder.create_block(),
                );
                let (then, otherwise) = if truth {
                    (target, next)
                } else {
                    (next, target)
                };
                self.builder
                    .ins()
                    .brif(condition, then, &[], otherwise, &[]);
                self.builder.switch_to_block(next);
                self.builder.seal_block(next);
            }
            Inst::Switch(value, ref labels) => {
                let value = self.get(value);
                let value = self.builder.ins().ireduce(I32, value);
                let targets: Vec<_> = labels
                    .iter()
                    .map(|&label| {
                        self.builder
                            .func
                            .dfg
                            .block_call(self.blocks[label as usize], &[])
                    })
                    .collect();
                let table = self.builder.create_jump_table(JumpTableData::new(
                    targets[targets.len() - 1],
                    &targets[..targets.len() - 1],
                ));
                self.builder.ins().br_table(value, table);
                self.is_open = false;
            }
            Inst::Return(value) => {
                let value = self.get(value);
                self.builder.ins().return_(&[value]);
            }
            _ => unreachable!("{inst:?} sets a register"),
        }
    }

    fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Value {
        let (a, mut b) = (self.get(a), self.get(b));
        match op {
            Binary::AndNot => b = self.builder.ins().bnot(b),
            Binary::Div => {
                let one = self.constant(1);
                b = self.builder.ins().umax(b, one);
            }
            _ => {}
        }
        let ins = self.builder.ins();
        let comparison = match op {
            Binary::Add => return ins.iadd(a, b),
            Binary::Sub => return ins.isub(a, b),
            Binary::Mul => return ins.imul(a, b),
            Binary::MulHigh => return ins.umulhi(a, b),
            Binary::Div => return ins.udiv(a, b),
            Binary::And | Binary::AndNot => return ins.band(a, b),
            Binary::Or => return ins.bor(a, b),
            Binary::Xor => return ins.bxor(a, b),
            Binary::Shl => return ins.ishl(a, b),
            Binary::Shr => return ins.ushr(a, b),
            Binary::SignedShr => return ins.sshr(a, b),
            Binary::Min => return ins.smin(a, b),
            Binary::Max => return ins.smax(a, b),
            Binary::Eq => IntCC::Equal,
            Binary::Ne => IntCC::NotEqual,
            Binary::Le => IntCC::SignedLessThanOrEqual,
            Binary::Lt => IntCC::SignedLessThan,
            Binary::Below => IntCC::UnsignedLessThan,
            Binary::AtMost => IntCC::UnsignedLessThanOrEqual,
        };
        let holds = ins.icmp(comparison, a, b);
        self.builder.ins().uextend(I64, holds)
    }
}
