//! A formula's instructions as Cranelift's, for one row or for a vector of rows.

use adp_embedded::Op;
use adp_embedded::value::Kind;
use adp_engine::formula::Instruction;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use cranelift_frontend::FunctionBuilder;

/// A value in registers. Flags are bytes for one row, and lane masks for a vector.
#[derive(Clone, Copy)]
enum Held {
    /// NaN is unknown.
    Real(Value),
    /// Neither flag is unknown.
    Truth {
        yes: Value,
        no: Value,
        /// For a comparison: a flag for neither, which takes only one instruction.
        unknown: Option<Value>,
    },
    Int {
        value: Value,
        known: Value,
    },
}

/// The two words of a slot. `int` is there only for an integer.
#[derive(Clone, Copy)]
pub struct Words {
    pub real: Value,
    pub int: Option<Value>,
}

/// Whether the code can run on vectors, which have no checked integer arithmetic.
pub fn is_vectorisable(code: &[Instruction]) -> bool {
    !code.iter().any(|it| matches!(it, Instruction::Input(_, Kind::Int) | Instruction::Constant(_, Kind::Int)))
}

pub struct Emitter<'a, 'f> {
    pub builder: &'a mut FunctionBuilder<'f>,
    pub vector: bool,
}

impl Emitter<'_, '_> {
    /// `constants` are already of the right width.
    pub fn formula(&mut self, code: &[Instruction], inputs: &[Words], constants: &[Value]) -> Words {
        let mut results: Vec<Held> = Vec::with_capacity(code.len());
        for instruction in code {
            results.push(match *instruction {
                Instruction::Input(index, kind) => match inputs[index] {
                    Words { real, int: Some(value) } if kind == Kind::Int => {
                        Held::Int { value, known: self.is_known(real) }
                    }
                    Words { real, .. } => Held::Real(real),
                },
                Instruction::Constant(index, Kind::Int) => {
                    Held::Int { value: constants[index], known: self.builder.ins().iconst(types::I8, 1) }
                }
                Instruction::Constant(index, _) => Held::Real(constants[index]),
                Instruction::Apply(op, args) => self.apply(op, args.map(|arg| results[arg])),
            });
        }
        let result = *results.last().expect("a formula has a result");
        Words { real: self.real(result), int: if let Held::Int { value, .. } = result { Some(value) } else { None } }
    }

    fn apply(&mut self, op: Op, [a, b, c]: [Held; 3]) -> Held {
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Div => {
                let (a, b) = (self.real(a), self.real(b));
                let ins = self.builder.ins();
                Held::Real(match op {
                    Op::Add => ins.fadd(a, b),
                    Op::Sub => ins.fsub(a, b),
                    Op::Mul => ins.fmul(a, b),
                    _ => ins.fdiv(a, b),
                })
            }
            Op::Neg | Op::Abs | Op::Sqrt | Op::ToReal => {
                let a = self.real(a);
                Held::Real(match op {
                    Op::Neg => self.builder.ins().fneg(a),
                    // Cranelift's own makes its mask again for every vector.
                    Op::Abs if self.vector => {
                        let size = self.constant(f64::from_bits(u64::MAX >> 1));
                        self.builder.ins().band(a, size)
                    }
                    Op::Abs => self.builder.ins().fabs(a),
                    Op::Sqrt => self.builder.ins().sqrt(a),
                    _ => a,
                })
            }
            Op::Lt | Op::Le | Op::Eq => {
                let (a, b) = (self.real(a), self.real(b));
                self.compare(op, a, b)
            }
            Op::And | Op::Or => {
                let ((a_yes, a_no), (b_yes, b_no)) = (self.truth(a), self.truth(b));
                match op {
                    Op::And => Held::Truth {
                        yes: self.builder.ins().band(a_yes, b_yes),
                        no: self.builder.ins().bor(a_no, b_no),
                        unknown: None,
                    },
                    _ => Held::Truth {
                        yes: self.builder.ins().bor(a_yes, b_yes),
                        no: self.builder.ins().band(a_no, b_no),
                        unknown: None,
                    },
                }
            }
            Op::Not => {
                let (no, yes) = self.truth(a);
                Held::Truth { yes, no, unknown: if let Held::Truth { unknown, .. } = a { unknown } else { None } }
            }
            Op::Select | Op::IntSelect | Op::TruthSelect => self.select(a, b, c),
            Op::Known => {
                let a = self.real(a);
                Held::Truth {
                    yes: self.is_known(a),
                    no: self.builder.ins().fcmp(FloatCC::Unordered, a, a),
                    unknown: None,
                }
            }
            _ => self.integer(op, a, if op.info().operands.len() > 1 { b } else { a }),
        }
    }

    fn select(&mut self, condition: Held, then: Held, otherwise: Held) -> Held {
        let (yes, no) = self.truth(condition);
        if let (Held::Int { value: a, known: a_known }, Held::Int { value: b, known: b_known }) = (then, otherwise) {
            let (a_known, b_known) = (self.builder.ins().band(yes, a_known), self.builder.ins().band(no, b_known));
            return Held::Int {
                value: self.builder.ins().select(yes, a, b),
                known: self.builder.ins().bor(a_known, b_known),
            };
        }
        let (mut result, branches) = (self.constant(f64::NAN), [(no, self.real(otherwise)), (yes, self.real(then))]);
        for (flag, value) in branches {
            result = if self.vector {
                let mask = self.builder.ins().bitcast(types::F64X2, MemFlagsData::new(), flag);
                self.builder.ins().bitselect(mask, value, result)
            } else {
                self.builder.ins().select(flag, value, result)
            };
        }
        Held::Real(result)
    }

    /// Both flags are ordered comparisons, so a NaN sets neither.
    fn compare(&mut self, op: Op, a: Value, b: Value) -> Held {
        let mut test = |condition| self.builder.ins().fcmp(condition, a, b);
        let unknown = Some(test(FloatCC::Unordered));
        match op {
            Op::Lt => Held::Truth { yes: test(FloatCC::LessThan), no: test(FloatCC::GreaterThanOrEqual), unknown },
            Op::Le => Held::Truth { yes: test(FloatCC::LessThanOrEqual), no: test(FloatCC::GreaterThan), unknown },
            _ => {
                let (yes, less, greater) = (test(FloatCC::Equal), test(FloatCC::LessThan), test(FloatCC::GreaterThan));
                Held::Truth { yes, no: self.builder.ins().bor(less, greater), unknown }
            }
        }
    }

    fn integer(&mut self, op: Op, a: Held, b: Held) -> Held {
        let (Held::Int { value: a, known: a_known }, Held::Int { value: b, known: b_known }) = (a, b) else {
            unreachable!("a verified program gives {op:?} integers");
        };
        let known = self.builder.ins().band(a_known, b_known);
        let (value, overflow) = match op {
            Op::IntAdd => self.builder.ins().sadd_overflow(a, b),
            Op::IntSub => self.builder.ins().ssub_overflow(a, b),
            Op::IntMul => self.builder.ins().smul_overflow(a, b),
            Op::IntNeg => (self.builder.ins().ineg(a), self.builder.ins().icmp_imm_s(IntCC::Equal, a, i64::MIN)),
            Op::IntAbs => (self.builder.ins().iabs(a), self.builder.ins().icmp_imm_s(IntCC::Equal, a, i64::MIN)),
            Op::IntLt | Op::IntLe | Op::IntEq => {
                let condition = match op {
                    Op::IntLt => IntCC::SignedLessThan,
                    Op::IntLe => IntCC::SignedLessThanOrEqual,
                    _ => IntCC::Equal,
                };
                let holds = self.builder.ins().icmp(condition, a, b);
                return Held::Truth {
                    yes: self.builder.ins().band(known, holds),
                    no: self.builder.ins().band_not(known, holds),
                    unknown: None,
                };
            }
            _ => unreachable!("{op:?} is not a pure operator"),
        };
        Held::Int { value, known: self.builder.ins().band_not(known, overflow) }
    }

    fn is_known(&mut self, real: Value) -> Value {
        self.builder.ins().fcmp(FloatCC::Ordered, real, real)
    }

    fn constant(&mut self, x: f64) -> Value {
        let scalar = self.builder.ins().f64const(x);
        if self.vector { self.builder.ins().splat(types::F64X2, scalar) } else { scalar }
    }

    fn real(&mut self, held: Held) -> Value {
        match held {
            Held::Real(real) => real,
            Held::Truth { yes, no, unknown } if self.vector => {
                let unknown = unknown.unwrap_or_else(|| {
                    let known = self.builder.ins().bor(yes, no);
                    self.builder.ins().bnot(known)
                });
                // A lane of ones is a NaN.
                let [yes, unknown] =
                    [yes, unknown].map(|mask| self.builder.ins().bitcast(types::F64X2, MemFlagsData::new(), mask));
                let one = self.constant(1.0);
                let value = self.builder.ins().band(yes, one);
                self.builder.ins().bor(value, unknown)
            }
            Held::Truth { yes, no, .. } => {
                // Chosen among integers, which needs no branch.
                let [one, zero, nan] =
                    [1.0, 0.0, f64::NAN].map(|x: f64| self.builder.ins().iconst(types::I64, x.to_bits() as i64));
                let otherwise = self.builder.ins().select(no, zero, nan);
                let bits = self.builder.ins().select(yes, one, otherwise);
                self.builder.ins().bitcast(types::F64, MemFlagsData::new(), bits)
            }
            Held::Int { value, known } => {
                let (real, nan) = (self.builder.ins().fcvt_from_sint(types::F64, value), self.constant(f64::NAN));
                self.builder.ins().select(known, real, nan)
            }
        }
    }

    /// The flags for true and for false.
    fn truth(&mut self, held: Held) -> (Value, Value) {
        if let Held::Truth { yes, no, .. } = held {
            return (yes, no);
        }
        let (real, zero) = (self.real(held), self.constant(0.0));
        let is_zero = self.compare(Op::Eq, real, zero);
        let (no, yes) = self.truth(is_zero);
        (yes, no)
    }
}
