//! The two compiled formats. An input has no length or checksum of its own, so that the verifiers are what is tried.

use std::convert::Infallible;
use std::sync::Arc;

use adp_embedded::monitor::{Order, Signals};
use adp_embedded::table::{self, Interpreter, Table, View};
use adp_embedded::value::Kind;
use adp_embedded::{Time, Value};
use adp_engine::formula::{Column, ColumnMut, Formula, Instruction, Kernels, Slot};
use adp_engine::{Batch, Engine, Events, Group, InputError, Plan, Runner, Samples};
use adp_program::{Channel, Program, Type};

use crate::policy;

const REALS: [f64; 12] = [0.0, 1.0, 1.0, 2.0, 400.0, 1e4, 1e4, -3.5, f64::NAN, f64::INFINITY, 1e300, 0.0];
const INTS: [i64; 12] = [0, 1, 1, 2, 400, 10_000, 10_000, -3, i64::MIN, i64::MAX, 1 << 53, 0];
const COUNTS: [i64; 12] = [0, 1, 1, 2, 40, 100, 100, 3, 127, 127, 1, 0];
const MILLISECONDS: [Time; 12] = [0, 100, 200, 200, 300, 400, 500, 1_000, 2_000, 2_001, 9_000, 9_100];
const ORDERS: [Order; 3] = [Order::Disable, Order::Enable, Order::Reset];
/// Clearing more state than this would take the fuzzer's time.
const MOST_WORDS: usize = 1 << 16;
/// The magic, the version, the length and the checksum of a program.
const HEADER_BYTES: usize = 24;

fn times(round: Time) -> [Time; 12] {
    MILLISECONDS.map(|time| (10_000 * round + time) * 1_000_000)
}

pub fn program(payload: &[u8]) -> bool {
    static CRC: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::CRC_64_XZ);
    let [length, sum] = [payload.len() as u64, CRC.checksum(payload)].map(u64::to_le_bytes);
    let bytes = [&adp_program::MAGIC[..], &adp_program::VERSION.to_le_bytes(), &length, &sum, payload].concat();
    Program::from_bytes(&bytes).map(step).is_ok()
}

pub fn programs() -> Vec<Vec<u8>> {
    policy::programs().map(|program| program.to_bytes().split_off(HEADER_BYTES)).collect()
}

/// Runs a batch, some orders, and the same samples frame by frame.
pub fn step(program: Program) {
    if program.runners().next().is_some() {
        return;
    }
    let program = Arc::new(program);
    let kernels = |formulas: &[Formula]| Ok::<Box<dyn Kernels>, Infallible>(Box::new(Applied(formulas.into())));
    let Ok(plan) = Plan::new(program.clone(), Vec::new(), kernels);
    let (mut engine, mut events) = (Engine::new(plan.into()), Events::default());
    let column = |channel: &Channel| match channel.ty {
        Type::Int if channel.raw.is_some() => Samples::Int { values: &COUNTS, valid: None },
        Type::Int => Samples::Int { values: &INTS, valid: None },
        _ => Samples::Real(&REALS),
    };
    let columns: Vec<_> = (0..).zip(program.channels.iter().map(column)).collect();
    let groups = vec![Group { frames: None, columns }];
    match engine.batch(&Batch { times: &times(0), groups: groups.clone() }, &mut events) {
        // A raw type can be as narrow as a bit.
        Err(InputError::OutOfRange(..)) => return,
        outcome => outcome.unwrap(),
    }
    for (monitor, order) in (0..program.monitors.len() as u32).zip(ORDERS) {
        engine.order(times(1)[0], monitor, order, &mut events).unwrap();
    }
    let later = Batch { times: &times(1), groups };
    let mut frames = later.frames(0..later.times.len());
    while let Some((time, samples)) = frames.take() {
        engine.frame(time, samples, &mut events).unwrap();
    }
    assert_eq!(engine.statuses().len(), program.monitors.len());
}

/// Formulas by the table of operators, in place of the JIT.
#[derive(Debug)]
struct Applied(Vec<Formula>);

impl Applied {
    fn value(&self, formula: usize, input: impl Fn(usize) -> Slot) -> Slot {
        let (formula, mut values, mut is_int) = (&self.0[formula], Vec::new(), false);
        for &instruction in &formula.code {
            let (value, kind) = match instruction {
                Instruction::Input(nth, kind) => (input(nth).value(kind == Kind::Int), kind),
                Instruction::Constant(nth, kind) => (Value(Some(formula.constants[nth])), kind),
                Instruction::Apply(op, operands) => {
                    let operands = operands.map(|it| values.get(it).copied().unwrap_or(Value::UNKNOWN));
                    (op.apply(operands), op.info().result)
                }
            };
            values.push(value);
            is_int = kind == Kind::Int;
        }
        Slot::new(values[values.len() - 1], is_int)
    }
}

impl Kernels for Applied {
    fn point(&self, formula: usize, slots: &mut [Slot]) {
        let Formula { inputs, output, .. } = &self.0[formula];
        slots[*output as usize] = self.value(formula, |nth| slots[inputs[nth] as usize]);
    }

    fn map(&self, formula: usize, inputs: &[Column], output: &mut ColumnMut) {
        for row in 0..output.real.len() {
            let input = |nth: usize| Slot { real: inputs[nth].real[row], int: *inputs[nth].int.get(row).unwrap_or(&0) };
            let slot = self.value(formula, input);
            output.real[row] = slot.real;
            output.int.get_mut(row).into_iter().for_each(|int| *int = slot.int);
        }
    }
}

pub fn table(bytes: &[u8]) -> bool {
    interpret(&sealed(words(bytes), 0))
}

pub fn tables() -> Vec<Vec<u8>> {
    let tables = policy::programs().filter_map(|program| adp_compiler::table(&program).ok());
    tables.map(|board| bytemuck::cast_slice(&board.table).into()).collect()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// A table or an image with its length and its checksum mended. So many words come `after` the checksum.
pub fn sealed(mut words: Vec<u32>, after: usize) -> Vec<u32> {
    if let Some(sum) = words.len().checked_sub(after + 1).filter(|&sum| sum > 2) {
        words[2] = words.len() as u32;
        words[sum] = table::checksum(&words[..sum]);
    }
    words
}

/// Whether a table verifies. If it does, it is given values, raw counts and orders.
pub fn interpret(words: &[u32]) -> bool {
    let Ok(table) = Table::verify(words) else { return false };
    let (channels, memory, kept) = (table.channels() as u32, table.memory_words(), Vec::from_iter(table.kept_nodes()));
    if memory > MOST_WORDS {
        return true;
    }
    let mut interpreter = Interpreter::new(table, vec![0; memory]).unwrap();
    let report = |event: table::Event, view: &View| {
        event.command.iter().flat_map(|it| it.args()).for_each(drop);
        kept.iter().take(8).for_each(|&node| _ = (view.value(node), view.stale(node)));
    };
    for (time, x) in times(0).into_iter().zip(REALS) {
        interpreter.frame(time, (0..channels).map(|channel| (channel, Value::real(x))), report).unwrap();
    }
    for (monitor, order) in (0..).zip(ORDERS) {
        _ = interpreter.order(times(1)[0], monitor, order, report);
    }
    for (time, n) in times(1).into_iter().zip(INTS) {
        let counts: Vec<_> = (0..channels).step_by(2).map(|channel| [channel as u16, n as u16]).collect();
        let values = (1..channels).step_by(2).map(|channel| (channel, Value::int(n)));
        _ = interpreter.frame_raw(time, &counts, values, report);
    }
    interpreter.statuses().for_each(drop);
    true
}
