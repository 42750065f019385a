//! Times, written and read by Go's layouts, where `2006-01-02 15:04:05` is the example that stands for any time.

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

pub(crate) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(crate) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub(crate) const RFC_3339: &str = "2006-01-02T15:04:05.999999999Z07:00";

/// The parts of a layout. Of two with one start, the longer is first.
const PARTS: [&str; 32] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "002",
    "15",
    "1",
    "2006",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-070000",
    "-07:00:00",
    "-0700",
    "-07:00",
    "-07",
    "Z070000",
    "Z07:00:00",
    "Z0700",
    "Z07:00",
];

#[derive(Clone, PartialEq)]
pub(crate) struct Time(pub ZonedDateTime);

pub(crate) fn name(names: &[&'static str], index: i64) -> &'static str {
    usize::try_from(index).ok().and_then(|index| names.get(index)).copied().unwrap_or_default()
}

enum Piece<'a> {
    Part(&'a str),
    /// `.000` or `.999`, with any number of digits.
    Fraction(&'a str),
    Plain(char),
}

fn pieces(mut layout: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let fits = |part: &&str| match (*part, layout.strip_prefix(part)) {
            ("Jan" | "Mon", Some(after)) => !after.starts_with(|c: char| c.is_ascii_lowercase()),
            ("_2", Some(after)) => !after.starts_with("006"),
            (_, after) => after.is_some(),
        };
        let fraction = layout.strip_prefix(['.', ',']).and_then(|after| {
            let digits = after.get(..after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len()))?;
            let is_uniform = ['0', '9'].iter().any(|&digit| digits.chars().all(|c| c == digit));
            layout.get(..=digits.len()).filter(|_| is_uniform && !digits.is_empty())
        });
        let (piece, length) = match (PARTS.into_iter().chain(["Z07"]).find(fits), fraction) {
            (Some(part), _) => (Piece::Part(part), part.len()),
            (_, Some(fraction)) => (Piece::Fraction(fraction), fraction.len()),
            _ => (Piece::Plain(first), first.len_utf8()),
        };
        layout = layout.get(length..)?;
        Some(piece)
    })
}

impl Time {
    pub fn now() -> Self {
        Self(ZonedDateTime::now())
    }

    /// Go's zero time, the start of the year 1.
    pub fn zero() -> Self {
        Self(Timestamp::from_second(-62_135_596_800).unwrap_or_default().to_zoned_datetime(TimeZone::UTC))
    }

    pub fn add(&self, nanoseconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_nanos(nanoseconds)).ok().map(Self)
    }

    /// The nanoseconds since `earlier`, which stop growing at 292 years.
    pub fn since(&self, earlier: &Self) -> i64 {
        self.0.duration_since(&earlier.0).as_nanos().clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    pub fn format(&self, layout: &str) -> String {
        let format = |piece| match piece {
            Piece::Plain(c) => c.to_string(),
            Piece::Part(part) => self.format_part(part),
            Piece::Fraction(pattern) => {
                let mut digits = pattern
                    .chars()
                    .take(1)
                    .chain(format!("{:09}", self.0.subsec_nanosecond()).chars())
                    .collect::<String>();
                digits.truncate(pattern.len());
                if pattern.ends_with('9') {
                    digits.trim_end_matches('0').trim_end_matches(['.', ',']).into()
                } else {
                    digits
                }
            }
        };
        pieces(layout).map(format).collect()
    }

    fn format_part(&self, part: &str) -> String {
        let time = &self.0;
        let number: i16 = match part {
            "January" | "Jan" | "Monday" | "Mon" => {
                let full = match part.starts_with('J') {
                    true => name(&MONTHS, i64::from(time.month()) - 1),
                    false => name(&WEEKDAYS, time.weekday().to_sunday_zero_offset().into()),
                };
                return full.get(..3).filter(|_| part.len() == 3).unwrap_or(full).to_owned();
            }
            "PM" => return if time.hour() < 12 { "AM" } else { "PM" }.to_owned(),
            "pm" => return if time.hour() < 12 { "am" } else { "pm" }.to_owned(),
            "MST" if time.time_zone().iana_name().is_none() && time.time_zone().to_fixed_offset().is_ok() => {
                return if time.offset().is_zero() { "UTC".to_owned() } else { self.format_offset("-0700") };
            }
            "MST" => return time.time_zone().to_offset_info(time.timestamp()).abbreviation().to_owned(),
            "2006" => return format!("{}{:04}", if time.year() < 0 { "-" } else { "" }, time.year().abs()),
            "06" => time.year().max(0) % 100,
            "01" | "1" => time.month().into(),
            "02" | "2" | "_2" => time.day().into(),
            "002" | "__2" => time.day_of_year(),
            "15" => time.hour().into(),
            "03" | "3" => ((time.hour() + 11) % 12 + 1).into(),
            "04" | "4" => time.minute().into(),
            "05" | "5" => time.second().into(),
            _ => return self.format_offset(part),
        };
        if part.starts_with('_') { format!("{number:0$}", part.len()) } else { format!("{number:00$}", part.len()) }
    }

    fn format_offset(&self, part: &str) -> String {
        let seconds = self.0.offset().seconds();
        if seconds == 0 && part.starts_with('Z') {
            return "Z".to_owned();
        }
        let numbers = [seconds.abs() / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60].map(|n| format!("{n:02}"));
        let shown: Vec<_> = numbers.into_iter().take(offset_numbers(part)).collect();
        format!("{}{}", if seconds < 0 { '-' } else { '+' }, shown.join(if part.contains(':') { ":" } else { "" }))
    }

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

/// How many of hours, minutes and seconds an offset's layout has.
fn offset_numbers(part: &str) -> usize {
    part.bytes().filter(u8::is_ascii_digit).count() / 2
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
