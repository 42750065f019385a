//! Reads a time by one of Go's layouts.

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};

use super::{MONTHS, Piece, Time, WEEKDAYS, offset_numbers, pieces};

impl Time {
    /// Reads `text`, which is in the local time zone unless it names another.
    pub fn parse(layout: &str, text: &str) -> Option<Self> {
        let (time, zone) = Self::read(layout, text)?;
        time.to_zoned_datetime(zone.unwrap_or_else(TimeZone::system)).ok().map(Self)
    }

    pub fn fits(layout: &str, text: &str) -> bool {
        Self::read(layout, text).is_some()
    }

    fn read(layout: &str, text: &str) -> Option<(DateTime, Option<TimeZone>)> {
        let mut reader = Reader { rest: text, ..Reader::default() };
        let mut pieces = pieces(layout).peekable();
        while let Some(piece) = pieces.next() {
            match piece {
                Piece::Plain(' ') => {
                    while pieces.next_if(|piece| matches!(piece, Piece::Plain(' '))).is_some() {}
                    (reader.rest.is_empty() || reader.rest.starts_with(' ')).then_some(())?;
                    reader.rest = reader.rest.trim_start_matches(' ');
                }
                Piece::Plain(c) => reader.rest = reader.rest.strip_prefix(c)?,
                Piece::Fraction(pattern) => {
                    let digits = reader.fraction();
                    (pattern.ends_with('9') || digits + 1 == pattern.len()).then_some(())?;
                }
                Piece::Part(part) => {
                    reader.part(part)?;
                    // Seconds may always have a fraction.
                    if matches!(part, "05" | "5") && !matches!(pieces.peek(), Some(Piece::Fraction(_))) {
                        reader.fraction();
                    }
                }
            }
        }
        reader.finish()
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i16>,
    day: Option<i16>,
    day_of_year: Option<i16>,
    hour: i16,
    minute: i16,
    second: i16,
    nanosecond: i32,
    is_afternoon: Option<bool>,
    zone: Option<TimeZone>,
}

impl Reader<'_> {
    fn part(&mut self, part: &str) -> Option<()> {
        if part.starts_with('_') {
            self.rest = self.rest.trim_start_matches(' ');
        }
        let least = if part.starts_with('0') { part.len() } else { 1 };
        match part {
            "January" | "Jan" => self.month = Some(self.word(&MONTHS, part.len() == 3)? + 1),
            "Monday" | "Mon" => drop(self.word(&WEEKDAYS, part.len() == 3)?),
            "PM" | "pm" => self.is_afternoon = Some(self.word(&["am", "pm"], false)? == 1),
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = self.number(2, 2).map(|year| year + if year < 69 { 2000 } else { 1900 })?,
            "01" | "1" => self.month = Some(self.number(least, 2)?),
            "02" | "2" | "_2" => self.day = Some(self.number(least, 2)?),
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3)?),
            "15" => self.hour = self.number(1, 2)?,
            "03" | "3" => self.hour = self.number(least, 2).filter(|hour| *hour <= 12)?,
            "04" | "4" => self.minute = self.number(least, 2)?,
            "05" | "5" => self.second = self.number(least, 2)?,
            // Like Go, take a name that is not the local zone's to mean UTC.
            "MST" => {
                let after = self.rest.trim_start_matches(|c: char| c.is_ascii_uppercase());
                let name = self.rest.strip_suffix(after).filter(|name| (3..=5).contains(&name.len()))?;
                if self.zone.is_none() && name != Time::now().format_part("MST") {
                    self.zone = Some(TimeZone::posix(&format!("{name}0")).ok()?);
                }
                self.rest = after;
            }
            _ => self.zone = Some(TimeZone::fixed(Offset::from_seconds(self.offset(part)?).ok()?)),
        }
        Some(())
    }

    fn offset(&mut self, part: &str) -> Option<i32> {
        if let Some(after) = self.rest.strip_prefix('Z').filter(|_| part.starts_with('Z')) {
            self.rest = after;
            return Some(0);
        }
        let sign = if self.word(&["+", "-"], false)? == 0 { 1 } else { -1 };
        let mut seconds = 0;
        for unit in [3600, 60, 1].into_iter().take(offset_numbers(part)) {
            if unit < 3600 && part.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            seconds += unit * i32::from(self.number(2, 2)?);
        }
        Some(sign * seconds)
    }

    /// Reads one of `words` in any case, and returns which.
    fn word(&mut self, words: &[&str], abbreviated: bool) -> Option<i16> {
        let (index, after) = (0..).zip(words).find_map(|(index, word)| {
            let word = word.get(..3).filter(|_| abbreviated).unwrap_or(word);
            let (start, after) = self.rest.split_at_checked(word.len())?;
            start.eq_ignore_ascii_case(word).then_some((index, after))
        })?;
        self.rest = after;
        Some(index)
    }

    fn number(&mut self, least: usize, most: usize) -> Option<i16> {
        let (digits, after) = self.rest.split_at(self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count());
        self.rest = after;
        digits.parse().ok().filter(|_| digits.len() >= least)
    }

    /// Reads a fraction of a second if one is next, and returns its number of digits.
    fn fraction(&mut self) -> usize {
        let after_mark = self.rest.strip_prefix(['.', ',']).unwrap_or_default();
        let (digits, after) = after_mark.split_at(after_mark.bytes().take_while(u8::is_ascii_digit).count());
        if !digits.is_empty() {
            self.nanosecond = format!("{digits:0<9.9}").parse().unwrap_or(0);
            self.rest = after;
        }
        digits.len()
    }

    fn finish(self) -> Option<(DateTime, Option<TimeZone>)> {
        let small = |number: i16| i8::try_from(number).ok();
        let mut date = Date::new(self.year, small(self.month.unwrap_or(1))?, small(self.day.unwrap_or(1))?).ok()?;
        if let Some(day) = self.day_of_year {
            date = date.with().day_of_year(day).build().ok()?;
        }
        let hour = match (self.is_afternoon, self.hour) {
            (Some(true), ..12) => self.hour + 12,
            (Some(false), 12) => 0,
            _ => self.hour,
        };
        let clock =
            jiff::civil::Time::new(small(hour)?, small(self.minute)?, small(self.second)?, self.nanosecond).ok()?;
        self.rest.is_empty().then_some((DateTime::from_parts(date, clock), self.zone))
    }
}
