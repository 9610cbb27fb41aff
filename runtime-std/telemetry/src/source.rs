//! What every kind of file is to a replay: rows in the file's order.

use adp_program::Program;

use crate::block::Block;
use crate::fleet::owners::Naming;
use crate::packets::{Reader, Stream};
use crate::quality::Quality;
use crate::table::Layout;
use crate::{Clock, Input, Options, ReadError, formats, table};

/// Takes a block of rows, and may change it. An error must end the reading.
pub(crate) type Take<'a> = &'a mut dyn FnMut(&mut Block) -> Result<(), ReadError>;

pub(crate) trait Source {
    /// What its times count from.
    fn clock(&self) -> Clock;

    /// Whether its times start again at midnight.
    fn has_times_of_day(&self) -> bool {
        false
    }

    /// Its columns that name spacecraft. If it has any, its blocks come with their owners.
    fn naming(&self) -> Naming {
        Naming::default()
    }

    /// Whether its times are only the numbers of its rows.
    fn is_numbered(&self) -> bool {
        false
    }

    /// Each channel that it is known not to have, with a sentence that says so.
    fn missing(&self) -> &[(u32, String)];

    /// Gives all of its rows, in blocks of a size that suits the cache.
    fn read(self: Box<Self>, take: Take) -> Result<Quality, ReadError>;
}

pub(crate) fn open<'p>(
    input: &Input,
    program: &'p Program,
    options: &Options,
) -> Result<Box<dyn Source + 'p>, ReadError> {
    if let Some(share) = &input.whose.share {
        return Ok(Box::new(share.clone()));
    }
    if let Some(packets) = &options.packets {
        return Ok(Box::new(Stream(input.clone(), Reader::new(program, packets, options)?)));
    }
    let names: Vec<_> = program.channels.iter().map(table::names::wanted).collect();
    let (head, body) = formats::open(input, &table::Search::new(&names, options))?;
    let mut layout = Layout::new(&head, &input.stem(), program, options)?;
    layout.naming = Naming::new(&head, program, options);
    Ok(Box::new(table::Table { layout, body }))
}
