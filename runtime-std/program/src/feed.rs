//! The channels of two policies as one list, so that telemetry is read once.

use adp_embedded::{Node, Op};
use rustc_hash::FxHashMap;

use crate::canon::type_text;
use crate::{Channel, Parts, Program, ProgramError, Term, Type};

/// What two policies read.
#[derive(Debug)]
pub struct Feed {
    /// It has only channels. Those that both policies read alike are there once.
    pub program: Program,
    /// For each of those, its index in each policy.
    pub owners: Vec<[Option<u32>; 2]>,
}

impl Feed {
    /// The second policy's channels keep their numbers.
    pub fn new(programs: [&Program; 2]) -> Result<Self, ProgramError> {
        let (mut parts, mut owners, mut known) =
            (Parts::default(), Vec::<[Option<u32>; 2]>::new(), FxHashMap::default());
        for (which, program) in programs.into_iter().enumerate().rev() {
            let first = parts.enums.len() as u32;
            let moved = |ty: &Type| if let Type::Enum(index) = ty { Type::Enum(first + index) } else { ty.clone() };
            parts.enums.extend(program.enums.iter().cloned());
            for (index, (own, node)) in (0..).zip(program.channels.iter().zip(&program.nodes)) {
                let meaning = own.read_type();
                let types = [&own.ty, meaning].map(|ty| type_text(program, ty));
                let key = format!("{:?}", (own.column(), own.raw, own.radix, types));
                match known.remove(&key).filter(|_| which == 0) {
                    Some(shared) => owners.get_mut::<usize>(shared).into_iter().for_each(|it| it[0] = Some(index)),
                    None => {
                        known.extend((which == 1).then_some((key, owners.len())));
                        owners.push([0, 1].map(|side| (side == which).then_some(index)));
                        let reading = own.reading.as_ref().map(|it| Term { ty: moved(&it.ty), ..it.clone() });
                        parts.channels.push(Channel { ty: moved(&own.ty), reading, ..own.clone() });
                        parts.nodes.push(*node);
                    }
                }
            }
        }
        // The reader needs only the type of a reading, so a constant of each kind stands for all.
        let (first, constants) = (parts.nodes.len(), [Op::Const, Op::IntConst, Op::TruthConst]);
        parts.nodes.extend(constants.map(|op| Node::new(op, &[])));
        for reading in parts.channels.iter_mut().filter_map(|own| own.reading.as_mut()) {
            let place = constants.iter().position(|op| op.info().result == reading.ty.kind());
            reading.node = (first + place.unwrap_or(0)) as u32;
        }
        Ok(Self { program: Program::new(parts)?, owners })
    }
}
