//! The values of one packet.

use adp_xtce::{ContainerId, Part};

use crate::account::Remark;
use crate::walk::Hit;
use crate::{Account, Decoder, Field, Value};

/// A packet whose wanted fields have been found.
#[derive(Clone, Copy, Debug)]
pub struct Decoded<'a> {
    /// The container that describes it.
    pub container: ContainerId,
    /// Its time in nanoseconds, if it has one.
    pub time: Option<i64>,
    pub(crate) packet: &'a [u8],
    pub(crate) hits: &'a [Hit],
    pub(crate) decoder: &'a Decoder,
}

impl Decoded<'_> {
    /// Each wanted field that it has, with its raw value, in the packet's order. A field may come twice.
    pub fn fields(&self) -> impl Iterator<Item = (Field, Part<Value>)> {
        self.hits.iter().flat_map(move |hit| {
            self.decoder.runs[hit.run].wanted.iter().map(move |place| {
                let codec = self.decoder.memory.codec(place.parameter);
                let raw = codec.map(|it| it.raw(self.packet, hit.start + place.offset, place.bits.unwrap_or(hit.bits)));
                (Field { parameter: place.parameter, element: hit.element }, raw)
            })
        })
    }

    /// The calibrated value of one of its fields.
    pub fn calibrated(&self, field: Field, raw: &Value) -> Part<Value> {
        self.decoder.memory.meant(field.parameter, raw, 0)
    }

    /// Whether one of its fields is in its valid range, and meets its validity condition.
    pub fn is_valid(&self, field: Field, raw: &Value) -> Part<bool> {
        self.decoder.memory.is_valid(field.parameter, raw)
    }

    /// Whether it has any wanted field.
    pub fn is_wanted(&self) -> bool {
        !self.hits.is_empty()
    }

    /// Counts it as left out for want of a time.
    pub fn lacks_time(&self, offset: u64, account: &mut Account) {
        let apid = self.decoder.record.is_none().then(|| crate::bits::read(self.packet, 5, 11) as u16);
        account.note(Remark::NoTime, apid, offset);
    }
}
