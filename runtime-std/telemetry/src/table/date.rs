//! Dates and times of day, as missions and spreadsheets write them.

use jiff::SignedDuration;
use jiff::civil::Date;

use super::time::BadTime;
use crate::DateOrder;
use crate::clock::SECOND;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const BETWEEN_FIELDS: &[u8] = b"-/.: ,_";

struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    /// A run of up to nine digits, and its length.
    #[inline]
    fn digits(&mut self, most: usize) -> Option<(u32, usize)> {
        let (mut number, mut length) = (0, 0);
        while let Some(digit @ b'0'..=b'9') = self.0.get(length).filter(|_| length < most) {
            (number, length) = (number * 10 + u32::from(digit - b'0'), length + 1);
        }
        self.0 = &self.0[length..];
        (length > 0).then_some((number, length))
    }

    #[inline]
    fn run(&mut self, of: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (run, rest) = self.0.split_at(self.0.iter().take_while(|byte| of(byte)).count());
        self.0 = rest;
        run
    }

    #[inline]
    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let first = *self.0.first().filter(|first| bytes.contains(first))?;
        self.0 = &self.0[1..];
        Some(first)
    }

    /// A number and its length, or a month's name with a length of 0.
    #[inline]
    fn field(&mut self) -> Option<(u32, usize)> {
        self.digits(8).or_else(|| {
            let name = self.run(u8::is_ascii_alphabetic);
            let is_start = |month: &&str| {
                month.as_bytes().get(..name.len().max(3)).is_some_and(|it| it.eq_ignore_ascii_case(name))
            };
            MONTHS.iter().position(is_start).map(|month| (month as u32 + 1, 0))
        })
    }

    #[inline]
    fn date(&mut self, order: Option<DateOrder>) -> Option<Result<Date, BadTime>> {
        let civil = |year: u32, month: u32, day: u32| {
            let year = match year {
                ..70 => year + 2000,
                70..100 => year + 1900,
                _ => year,
            };
            Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
        };
        let ordinal = |year: u32, day: u32| civil(year, 1, 1)?.with().day_of_year(day as i16).build().ok();
        let (a, a_length) = self.field()?;
        // Without a time after it, `20270102` is more likely a number.
        match (a_length, self.0.first()) {
            (8, Some(b'T' | b'_' | b' ' | b'-')) => return civil(a / 10_000, a / 100 % 100, a % 100).map(Ok),
            (7, Some(b'T')) => return ordinal(a / 1000, a % 1000).map(Ok),
            _ => {}
        }
        let mark = self.run(|byte| BETWEEN_FIELDS.contains(byte));
        let (b, b_length) = self.field().filter(|_| !mark.is_empty())?;
        if (a_length, b_length) == (4, 3) {
            return ordinal(a, b).filter(|_| !self.0.is_empty() || mark != b".").map(Ok);
        }
        self.run(|byte| BETWEEN_FIELDS.contains(byte)).first().filter(|_| mark != b":" || a_length == 4)?;
        let (c, c_length) = self.field()?;
        let order = match (a_length, b_length, c_length) {
            (4, ..=2, 1 | 2) => DateOrder::Ymd,
            (0, 1 | 2, 2 | 4) => DateOrder::Mdy,
            (1 | 2, 0, 4) => DateOrder::Dmy,
            (1 | 2, 0, 2) => order.filter(|&order| order == DateOrder::Ymd).unwrap_or(DateOrder::Dmy),
            (1 | 2, 1 | 2, 4) if mark == b"." => order.unwrap_or(DateOrder::Dmy),
            (1 | 2, 1 | 2, 2 | 4) if order.is_none() => return Some(Err(BadTime::NeedsOrder)),
            (1 | 2, 1 | 2, 2 | 4) => order?,
            _ => return None,
        };
        match order {
            DateOrder::Ymd => civil(a, b, c),
            DateOrder::Dmy => civil(c, b, a),
            DateOrder::Mdy => civil(c, a, b),
        }
        .map(Ok)
    }

    /// Hours, and the nanoseconds past them.
    #[inline]
    fn time(&mut self, is_in_date: bool) -> Option<(u32, u64)> {
        let (hour, _) = self.digits(if is_in_date { 2 } else { 6 })?;
        let mark = self.one_of(if is_in_date { b":.-" } else { b":" });
        let (minute, 2) = self.digits(2).filter(|_| is_in_date || mark.is_some())? else { return None };
        let has_seconds =
            mark.map_or(self.0.first().is_some_and(u8::is_ascii_digit), |mark| self.one_of(&[mark]).is_some());
        // By itself, `10:30` is as likely minutes and seconds.
        let (second, 2) = (if has_seconds { self.digits(2)? } else { is_in_date.then_some((0, 2))? }) else {
            return None;
        };
        let mut fraction = 0;
        if self.one_of(b".,").is_some() {
            let (digits, length) = self.digits(9).filter(|_| has_seconds)?;
            fraction = u64::from(digits) * 10u64.pow(9 - length as u32);
            self.run(u8::is_ascii_digit);
        }
        // All of a leap second is put at the end of the second before, so that time does not go back.
        let within = (u64::from(second) * SECOND + fraction).min(60 * SECOND - 1);
        self.run(|byte| b" \xe2\x80\xaf\xc2\xa0".contains(byte));
        let half = self.0.get(..2).and_then(|it| [b"am", b"pm"].iter().position(|half| it.eq_ignore_ascii_case(*half)));
        self.0 = &self.0[half.map_or(0, |_| 2)..];
        let hour = half.map_or(Some(hour), |half| (1..=12).contains(&hour).then_some(hour % 12 + 12 * half as u32))?;
        (minute < 60 && second <= 60).then_some((hour, u64::from(minute) * 60 * SECOND + within))
    }

    /// The seconds by which what is left puts the time ahead of UTC.
    #[inline]
    fn offset(&mut self) -> Option<i64> {
        if let b"" | b"Z" = self.0 {
            return Some(0);
        }
        self.run(|byte| *byte == b' ');
        let name = self.run(u8::is_ascii_alphabetic);
        ["", "z", "utc", "gmt", "ut"].iter().find(|known| known.as_bytes().eq_ignore_ascii_case(name))?;
        let Some(sign) = self.one_of(b"+-") else { return self.0.is_empty().then_some(0) };
        let (hours, _) = self.digits(2)?;
        self.one_of(b":");
        let minutes = self.digits(2).map_or(0, |(minutes, _)| minutes);
        let is_end = matches!(self.0, [] | [b'[', .., b']'] | b" UTC");
        (is_end && hours < 24 && minutes < 60)
            .then_some(i64::from(hours * 3600 + minutes * 60) * if sign == b'-' { -1 } else { 1 })
    }
}

/// Nanoseconds from 1970. A date is in UTC unless it has an offset.
#[inline]
pub fn parse(text: &[u8], order: Option<DateOrder>) -> Result<i128, BadTime> {
    let mut scanner = Scanner(text);
    let date = scanner.date(order).ok_or(BadTime::Unreadable)??;
    scanner.run(|byte| matches!(byte, b'T' | b't') || BETWEEN_FIELDS.contains(byte));
    let time = if scanner.0.is_empty() { Some((0, 0)) } else { scanner.time(true) };
    let (time, offset) = (time.filter(|&time| time <= (24, 0)), scanner.offset());
    let ((hour, past), offset) = time.zip(offset).ok_or(BadTime::Unreadable)?;
    let start =
        date.duration_since(jiff::civil::date(1970, 1, 1)) + SignedDuration::from_secs(i64::from(hour) * 3600 - offset);
    Ok(start.as_nanos() + i128::from(past))
}

/// How many bytes the date at the start of a text has, without its time.
pub fn length(text: &[u8], order: Option<DateOrder>) -> Option<usize> {
    let mut scanner = Scanner(text);
    scanner.date(order)?.ok().map(|_| text.len() - scanner.0.len())
}

/// `hh:mm:ss` as nanoseconds. The hours may pass 24.
pub fn of_day(text: &[u8]) -> Option<i128> {
    let mut scanner = Scanner(text);
    let (hour, past) = scanner.time(false).filter(|_| scanner.offset() == Some(0))?;
    Some(i128::from(hour) * 3600 * i128::from(SECOND) + i128::from(past))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Clock;

    fn read(text: &str, order: Option<DateOrder>) -> Result<String, BadTime> {
        parse(text.as_bytes(), order).map(|time| Clock::Dates.show(time as i64).to_string())
    }

    #[test]
    fn one_moment_is_written_in_many_ways() {
        for text in [
            "2027-02-03T13:04:05.25Z",
            "2027-02-03 13:04:05,250",
            "2027-02-03T14:34:05.25+01:30",
            "2027-02-03T08:04:05.25-0500",
            "2027-02-03T14:04:05.25+01:00[Europe/Paris]",
            "2027-02-03 13:04:05.2500000004 UTC",
            "20270203T130405.25",
            "2027-034T13:04:05.25",
            "2027/034 13:04:05.25",
            "2027:034:13:04:05.250",
            "2027.034.13.04.05.250",
            "2027/2/3 1:04:05.25 PM",
            "03.02.2027 13:04:05.25",
            "3 Feb 2027 13:04:05.25",
            "03-FEB-27 13:04:05.25",
            "February 3, 2027, 13:04:05.25 GMT",
        ] {
            assert_eq!(read(text, None).as_deref(), Ok("2027-02-03T13:04:05.25Z"), "{text}");
        }
        assert_eq!(read("2/3/27 12:04 AM", Some(DateOrder::Mdy)).as_deref(), Ok("2027-02-03T00:04:00Z"));
        assert_eq!(read("2/3/2027", Some(DateOrder::Dmy)).as_deref(), Ok("2027-03-02T00:00:00Z"));
        assert_eq!(read("2028-366", None).as_deref(), Ok("2028-12-31T00:00:00Z"));
    }

    #[test]
    fn what_is_doubtful_is_no_date() {
        assert_eq!(read("03/04/2027", None), Err(BadTime::NeedsOrder));
        for text in [
            "2027-02-30",
            "2027-366",
            "20270102",
            "2027.125",
            "10:00:00",
            "2027-01-02T10:00:00[Europe/Paris]",
            "2027-01-02 10:00:00 CET",
            "2027-01-02T25:00:00",
            "2027-01-02T10:61",
            "2027-01-02 13:00 PM",
            "2027-01",
            "Total",
        ] {
            assert_eq!(read(text, None), Err(BadTime::Unreadable), "{text}");
        }
    }
}
