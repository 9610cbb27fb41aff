//! What the two policies take of a board.

use adp_compiler::Budget;
use adp_program::Program;

/// The needs of both, if they differ.
#[derive(Clone, Debug)]
pub struct Needs {
    /// What each needs of each of [`Self::RESOURCES`], or why it can have no table.
    pub sides: [Result<[u64; 4], String>; 2],
    /// What the board has.
    pub room: [u64; 4],
}

impl Needs {
    /// Each resource's name for people and for programs, and its unit.
    pub const RESOURCES: [[&str; 3]; 4] = [
        ["flash", "flash_bytes", "bytes"],
        ["RAM", "ram_bytes", "bytes"],
        ["both", "together_bytes", "bytes"],
        ["step", "step_instructions", "instructions"],
    ];

    /// Without a `budget` it is the usual board's, and is left out if neither policy is small enough for that.
    pub(crate) fn new(programs: [&Program; 2], budget: Option<Budget>) -> Option<Self> {
        let Budget { flash_bytes, ram_bytes, together_bytes, step_instructions, .. } = budget.unwrap_or(Budget::SAMD21);
        // A monitor takes at least a word.
        let is_hopeless = programs.iter().all(|own| 4 * own.monitors.len() > flash_bytes);
        if programs[0].hash() == programs[1].hash() || budget.is_none() && is_hopeless {
            return None;
        }
        let sides = programs.map(|program| {
            let cost = adp_compiler::table(program)?.cost;
            let [flash, ram] = [cost.flash_bytes, cost.ram_bytes].map(|bytes| bytes as u64);
            Ok([flash, ram, flash + ram, cost.instructions])
        });
        let needs =
            Self { sides, room: [flash_bytes as u64, ram_bytes as u64, together_bytes as u64, step_instructions] };
        (needs.sides[0] != needs.sides[1] && (budget.is_some() || needs.fit() != [false; 2])).then_some(needs)
    }

    /// Whether the board has room for each.
    pub fn fit(&self) -> [bool; 2] {
        let fits = |needs: &[u64; 4]| needs.iter().zip(self.room).all(|(need, room)| *need <= room);
        self.sides.each_ref().map(|own| own.as_ref().is_ok_and(fits))
    }

    /// For people.
    pub(crate) fn lines(&self) -> Vec<String> {
        let mut lines = match &self.sides {
            [Ok(old), Ok(new)] => {
                let changed = Self::RESOURCES.iter().enumerate().filter(|(index, _)| old[*index] != new[*index]);
                let line = |(index, [name, _, unit]): (usize, &[&str; 3])| {
                    let (old, new) = (old[index], new[index]);
                    format!("{name}: {old} to {new} {unit} ({:+}) of {}", new as i64 - old as i64, self.room[index])
                };
                changed.map(line).collect()
            }
            [_, Err(cause)] => vec![format!("the new policy can have no table: {cause}")],
            [Err(cause), _] => vec![format!("the old policy could have no table: {cause}")],
        };
        lines.extend(match self.fit() {
            [true, false] => Some("it no longer fits".into()),
            [false, true] => Some("it fits now".into()),
            [false, false] => Some("neither fits".into()),
            [true, true] => None,
        });
        lines
    }
}
