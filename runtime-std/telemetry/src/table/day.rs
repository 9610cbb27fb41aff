//! Dates that differ from the one before only in their time of day. [`date::parse`] defines the result.

use adp_embedded::{NEVER, Time};

use super::date;
use super::number::TENS;
use crate::DateOrder;
use crate::clock::SECOND;

/// The last date of the form `2027-02-03T13:04:05.25Z`, in any order and zone.
#[derive(Default)]
pub struct Day {
    /// What is before the time of day, and after it.
    date: [u8; 11],
    zone: Vec<u8>,
    midnight: Option<Time>,
}

impl Day {
    /// `None` if the text is not of that form. The order must always be the same.
    #[inline]
    pub fn time(&mut self, text: &[u8], order: Option<DateOrder>) -> Option<Time> {
        let (date, rest) = text.split_first_chunk()?;
        let (clock, mut zone) = rest.split_first_chunk()?;
        let mut past = seconds(*clock)? * SECOND;
        if let [b'.', rest @ ..] = zone {
            let (mut digits, mut length) = (0, 0);
            while let Some(digit @ b'0'..=b'9') = rest.get(length).filter(|_| length < 9) {
                (digits, length) = (digits * 10 + u64::from(digit - b'0'), length + 1);
            }
            (past, zone) = (past + digits * TENS[9 - length], (length > 0).then(|| &rest[length..])?);
        }
        if *date != self.date || !zone.iter().eq(&self.zone) {
            self.learn(text, (date, zone), past, order);
        }
        self.midnight?.checked_add(past as Time).filter(|&time| time != NEVER)
    }

    #[cold]
    fn learn(&mut self, text: &[u8], (date, zone): (&[u8; 11], &[u8]), past: u64, order: Option<DateOrder>) {
        let is_zone = matches!(zone, [] | [b'Z' | b'+' | b'-', ..] | b" UTC");
        let time = (is_zone && matches!(date[10], b'T' | b' ') && date::length(text, order) == Some(10))
            .then(|| date::parse(text, order).ok());
        self.midnight = time.flatten().and_then(|time| (time - i128::from(past)).try_into().ok());
        self.date = *date;
        zone.clone_into(&mut self.zone);
    }
}

/// `hh:mm:ss`, short of the end of a day and of a leap second.
#[inline(always)]
fn seconds(clock: [u8; 8]) -> Option<u64> {
    let digits = u64::from_le_bytes(clock) ^ u64::from_le_bytes(*b"00:00:00");
    // Each byte's top bit is set if it is over its most.
    let room = u64::from_le_bytes([2, 9, 0, 5, 9, 0, 5, 9].map(|most| 0x7f - most));
    let is_sound = (digits | digits.wrapping_add(room)) & u64::from_le_bytes([0x80; 8]) == 0;
    let [hour, _, _, minute, _, _, second, _] = digits.wrapping_mul(10).wrapping_add(digits >> 8).to_le_bytes();
    (is_sound && hour < 24).then(|| u64::from(hour) * 3600 + u64::from(minute) * 60 + u64::from(second))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_those_of_each_date_by_itself() {
        let dates = ["2027-02-03T", "2027-02-03 ", "03.02.2027 ", "2027-02-30T", "2027-034T1 ", "2262-04-11T"];
        let zones = ["", "Z", "+01:30", "-0500", " UTC", " PM", "+25:00", ".5", "7"];
        let (mut random, mut day, mut done) = (fastrand::Rng::with_seed(1), Day::default(), 0);
        for _ in 0..3000 {
            let (date, zone) = (dates[random.usize(..dates.len())], zones[random.usize(..zones.len())]);
            for _ in 0..20 {
                let fraction = &".0123456789"[..random.usize(..12)];
                let (hour, minute, second) = (random.u8(..26), random.u8(..62), random.u8(..62));
                let mut text = format!("{date}{hour:02}:{minute:02}:{second:02}{fraction}{zone}").into_bytes();
                if let Some(byte) = text.get_mut(random.usize(..200)) {
                    *byte = b"09:.- \xff"[random.usize(..7)];
                }
                if let Some(time) = day.time(&text, None) {
                    assert_eq!(date::parse(&text, None), Ok(time.into()), "{}", text.escape_ascii());
                    done += 1;
                }
            }
        }
        assert!(done > 10_000, "{done}");
    }
}
