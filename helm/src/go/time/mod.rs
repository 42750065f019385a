//! Times, written by Go's layouts, where `2006-01-02 15:04:05` is the example that stands for any time.

mod read;

use jiff::tz::TimeZone;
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
}

/// How many of hours, minutes and seconds an offset's layout has.
fn offset_numbers(part: &str) -> usize {
    part.bytes().filter(u8::is_ascii_digit).count() / 2
}
