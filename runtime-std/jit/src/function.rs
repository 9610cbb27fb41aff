//! The two functions that are built for each shape of formula. `native` has their signatures.

use std::mem::offset_of;

use adp_embedded::value::Kind;
use adp_engine::formula::{Instruction, Slot};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value, types};
use cranelift_frontend::FunctionBuilder;

use crate::emit::{Emitter, Words, is_vectorisable};

/// Memory that is known to be there, but not to be aligned for vectors.
const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

/// Vectors for each turn of the main loop, if the formula is short enough for that to pay.
const UNROLL: i32 = 4;
const SHORT: usize = 24;

/// What a formula's code says about its parameters.
pub struct Shape<'a> {
    pub code: &'a [Instruction],
    /// For each input, whether its exact integer is read.
    pub inputs: Vec<bool>,
    pub constants: Vec<Kind>,
    pub gives_int: bool,
}

impl<'a> Shape<'a> {
    pub fn new(code: &'a [Instruction]) -> Self {
        let mut shape = Self { code, inputs: Vec::new(), constants: Vec::new(), gives_int: false };
        for instruction in code {
            let kind = match *instruction {
                Instruction::Input(index, kind) => {
                    shape.inputs.resize(shape.inputs.len().max(index + 1), false);
                    shape.inputs[index] |= kind == Kind::Int;
                    kind
                }
                Instruction::Constant(index, kind) => {
                    shape.constants.resize(shape.constants.len().max(index + 1), kind);
                    kind
                }
                Instruction::Apply(op, _) => op.info().result,
            };
            shape.gives_int = kind == Kind::Int;
        }
        shape
    }

    fn load_constants(&self, builder: &mut FunctionBuilder, parameters: Value) -> Vec<Value> {
        let ty = |kind: &Kind| if *kind == Kind::Int { types::I64 } else { types::F64 };
        (0..)
            .zip(&self.constants)
            .map(|(index, kind)| builder.ins().load(ty(kind), MEMORY, parameters, 8 * index))
            .collect()
    }

    /// `parameters` are the constants, then the byte offsets in `slots` of the inputs and the output.
    pub fn point(&self, builder: &mut FunctionBuilder, [parameters, slots]: [Value; 2]) {
        let constants = self.load_constants(builder, parameters);
        let places = (0..=self.inputs.len()).map(|index| {
            let offset = builder.ins().load(types::I64, MEMORY, parameters, 8 * (constants.len() + index) as i32);
            let slot = builder.ins().iadd(slots, offset);
            let int = self
                .inputs
                .get(index)
                .unwrap_or(&self.gives_int)
                .then(|| builder.ins().iadd_imm_s(slot, offset_of!(Slot, int) as i64));
            Words { real: builder.ins().iadd_imm_s(slot, offset_of!(Slot, real) as i64), int }
        });
        let places: Vec<_> = places.collect();
        self.row(builder, types::F64, &places, &constants, None, 0);
        builder.ins().return_(&[]);
    }

    /// `columns` has the addresses of the reals and the integers of each input, and then of the output.
    pub fn map(&self, builder: &mut FunctionBuilder, [parameters, columns, rows]: [Value; 3]) {
        let constants = self.load_constants(builder, parameters);
        let places = (0..).zip(self.inputs.iter().chain([&self.gives_int])).map(|(index, int)| Words {
            real: builder.ins().load(types::I64, MEMORY, columns, 16 * index),
            int: int.then(|| builder.ins().load(types::I64, MEMORY, columns, 16 * index + 8)),
        });
        let places: Vec<_> = places.collect();
        let (mut done, bytes) = (builder.ins().iconst(types::I64, 0), builder.ins().ishl_imm_u(rows, 3));
        if is_vectorisable(self.code) {
            let unroll = if self.code.len() <= SHORT { UNROLL } else { 1 };
            let wide: Vec<_> = constants.iter().map(|&constant| builder.ins().splat(types::F64X2, constant)).collect();
            let whole = builder.ins().band_imm_s(bytes, i64::from(-16 * unroll));
            done = count(builder, done, whole, 16 * unroll, |builder, at| {
                (0..unroll).for_each(|turn| self.row(builder, types::F64X2, &places, &wide, Some(at), 16 * turn));
            });
        }
        count(builder, done, bytes, 8, |builder, at| self.row(builder, types::F64, &places, &constants, Some(at), 0));
        builder.ins().return_(&[]);
    }

    /// Loads, computes and stores one `ty` at `at + offset` past `places`: the inputs', then the output's.
    fn row(
        &self,
        builder: &mut FunctionBuilder,
        ty: Type,
        places: &[Words],
        constants: &[Value],
        at: Option<Value>,
        offset: i32,
    ) {
        let address = |builder: &mut FunctionBuilder, base: Value| at.map_or(base, |at| builder.ins().iadd(base, at));
        let load = |builder: &mut FunctionBuilder, ty, base| {
            let address = address(builder, base);
            builder.ins().load(ty, MEMORY, address, offset)
        };
        let (output, inputs) = places.split_last().expect("there is an output");
        let inputs = inputs.iter().map(|place| Words {
            real: load(builder, ty, place.real),
            int: place.int.map(|int| load(builder, types::I64, int)),
        });
        let inputs: Vec<_> = inputs.collect();
        let result = Emitter { builder, vector: ty.is_vector() }.formula(self.code, &inputs, constants);
        for (value, base) in [(result.real, output.real)].into_iter().chain(result.int.zip(output.int)) {
            let address = address(builder, base);
            builder.ins().store(MEMORY, value, address, offset);
        }
    }
}

/// A loop from `start` up to `end`, which must be a whole number of steps. Gives `end`.
fn count(
    builder: &mut FunctionBuilder,
    start: Value,
    end: Value,
    step: i32,
    body: impl FnOnce(&mut FunctionBuilder, Value),
) -> Value {
    let (turn, after) = (builder.create_block(), builder.create_block());
    let at = builder.append_block_param(turn, types::I64);
    let next = |builder: &mut FunctionBuilder, at: Value| {
        let more = builder.ins().icmp(IntCC::UnsignedLessThan, at, end);
        builder.ins().brif(more, turn, &[at.into()], after, &[]);
    };
    next(builder, start);
    builder.switch_to_block(turn);
    body(builder, at);
    let at = builder.ins().iadd_imm_s(at, i64::from(step));
    next(builder, at);
    builder.switch_to_block(after);
    end
}
