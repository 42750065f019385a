//! Sprig's dates and durations, and the methods of a time.

use std::borrow::Cow;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::Function;
use super::math::atoi;
use super::signature::Nanoseconds;
use crate::failure::Result;
use crate::go::duration::{self, HOUR, MINUTE, SECOND};
use crate::go::fmt;
use crate::go::time::Time;
use crate::value::{IntType, Value};

const OUT_OF_RANGE: &str = "the time is not between the years -9999 and 9999";

pub(super) const FUNCTIONS: &[Function] = &[
    function!("now", || Time::now()),
    function!("date", |layout: Cow<str>, time: &Value| in_zone(time, "Local")?.format(&layout)),
    function!("dateInZone" | "date_in_zone", |layout: Cow<str>, time: &Value, zone: Cow<str>| in_zone(time, &zone)?
        .format(&layout)),
    function!("htmlDate", |time: &Value| in_zone(time, "Local")?.format("2006-01-02")),
    function!("htmlDateInZone", |time: &Value, zone: Cow<str>| in_zone(time, &zone)?.format("2006-01-02")),
    function!("dateModify" | "date_modify", |change: Cow<str>, time: &Time| {
        time.add(duration::parse(&change).unwrap_or(0)).ok_or(OUT_OF_RANGE)?
    }),
    function!("mustDateModify" | "must_date_modify", |change: Cow<str>, time: &Time| {
        time.add(duration::parse(&change).ok_or("invalid duration")?).ok_or(OUT_OF_RANGE)?
    }),
    function!("toDate", |layout: Cow<str>, text: Cow<str>| Time::parse(&layout, &text).unwrap_or_else(Time::zero)),
    function!("mustToDate", |layout: Cow<str>, text: Cow<str>| Time::parse(&layout, &text)
        .ok_or("the text does not fit the layout")?),
    function!("unixEpoch", |time: &Time| unix(time, SECOND).to_string()),
    function!("ago", |time: &Value| {
        let then = in_zone(time, "UTC")?;
        duration::format(round(Time::now().since(&then), SECOND))
    }),
    function!("duration", |seconds: &Value| duration::format(match seconds {
        Value::Str(text) => atoi(&text.lossy()).wrapping_mul(SECOND),
        Value::Int(seconds, IntType::Int64) => seconds.wrapping_mul(SECOND),
        _ => 0,
    })),
    function!("durationRound", |length: &Value| largest_unit(match length {
        Value::Str(text) => duration::parse(&text.lossy()).unwrap_or(0),
        Value::Int(nanoseconds, IntType::Int64) => *nanoseconds,
        Value::Time(time) => Time::now().since(time),
        _ => 0,
    })),
];

pub(super) const TIME_METHODS: &[Function] = &[
    function!("Format", |it: &Time, layout: Cow<str>| it.format(&layout)),
    function!("String", |it: &Value| fmt::stringer(it).unwrap_or_default()),
    function!("Unix", |it: &Time| unix(it, SECOND)),
    function!("UnixMilli", |it: &Time| unix(it, 1_000_000)),
    function!("UnixMicro", |it: &Time| unix(it, 1_000)),
    function!("UnixNano", |it: &Time| unix(it, 1)),
    function!("UTC", |it: &Time| Time(it.0.with_time_zone(TimeZone::UTC))),
    function!("Local", |it: &Time| Time(it.0.with_time_zone(TimeZone::system()))),
    function!("Year", |it: &Time| Value::int(it.0.year())),
    function!("Month", |it: &Time| Value::Int(it.0.month().into(), IntType::Month)),
    function!("Day", |it: &Time| Value::int(it.0.day())),
    function!("YearDay", |it: &Time| Value::int(it.0.day_of_year())),
    function!("Weekday", |it: &Time| Value::Int(it.0.weekday().to_sunday_zero_offset().into(), IntType::Weekday)),
    function!("Hour", |it: &Time| Value::int(it.0.hour())),
    function!("Minute", |it: &Time| Value::int(it.0.minute())),
    function!("Second", |it: &Time| Value::int(it.0.second())),
    function!("Nanosecond", |it: &Time| Value::int(it.0.subsec_nanosecond())),
    function!("IsZero", |it: &Time| *it == Time::zero()),
    function!("Before", |it: &Time, other: &Time| it.0 < other.0),
    function!("After", |it: &Time, other: &Time| it.0 > other.0),
    function!("Equal", |it: &Time, other: &Time| it == other),
    function!("Compare", |it: &Time, other: &Time| Value::int(it.0.cmp(&other.0) as i8)),
    function!("Sub", |it: &Time, other: &Time| Value::Int(it.since(other), IntType::Duration)),
    function!("Add", |it: &Time, length: Nanoseconds| it.add(length.0).ok_or(OUT_OF_RANGE)?),
    function!("AddDate", |it: &Time, years: i64, months: i64, days: i64| add_date(it, years, months, days)
        .ok_or(OUT_OF_RANGE)?),
    function!("Truncate", |it: &Time, unit: Nanoseconds| it.add(-past_multiple(it, unit.0)).ok_or(OUT_OF_RANGE)?),
    function!("Round", |it: &Time, unit: Nanoseconds| {
        let past = past_multiple(it, unit.0);
        it.add(round(past, unit.0) - past).ok_or(OUT_OF_RANGE)?
    }),
];

pub(super) const DURATION_METHODS: &[Function] = &[
    function!("String", |it: Nanoseconds| duration::format(it.0)),
    function!("Hours", |it: Nanoseconds| in_units(it.0, HOUR)),
    function!("Minutes", |it: Nanoseconds| in_units(it.0, MINUTE)),
    function!("Seconds", |it: Nanoseconds| in_units(it.0, SECOND)),
    function!("Milliseconds", |it: Nanoseconds| it.0 / 1_000_000),
    function!("Microseconds", |it: Nanoseconds| it.0 / 1_000),
    function!("Nanoseconds", |it: Nanoseconds| it.0),
    function!("Abs", |it: Nanoseconds| Value::Int(it.0.saturating_abs(), IntType::Duration)),
    function!("Round", |it: Nanoseconds, unit: Nanoseconds| Value::Int(round(it.0, unit.0), IntType::Duration)),
    function!("Truncate", |it: Nanoseconds, unit: Nanoseconds| Value::Int(
        it.0 - it.0 % unit.0.max(1),
        IntType::Duration
    )),
];

/// An integer is seconds since 1970. Anything else that is not a time means now, and an unknown zone means UTC.
fn in_zone(value: &Value, zone: &str) -> Result<Time> {
    let instant = match value {
        Value::Time(time) => time.0.timestamp(),
        Value::Int(seconds, IntType::Int | IntType::Int64) => {
            Timestamp::from_second(*seconds).map_err(|_| OUT_OF_RANGE)?
        }
        _ => Timestamp::now(),
    };
    Ok(Time(instant.to_zoned_datetime(match zone {
        "Local" => TimeZone::system(),
        "" | "UTC" => TimeZone::UTC,
        _ => TimeZone::get(zone).unwrap_or(TimeZone::UTC),
    })))
}

fn unix(time: &Time, unit: i64) -> i64 {
    time.0.timestamp().as_nanosecond().div_euclid(unit.into()) as i64
}

fn in_units(nanoseconds: i64, unit: i64) -> f64 {
    (nanoseconds / unit) as f64 + (nanoseconds % unit) as f64 / unit as f64
}

/// Rounds half away from zero.
fn round(nanoseconds: i64, unit: i64) -> i64 {
    let (length, unit) = (i128::from(nanoseconds), i128::from(unit.max(1)));
    ((length + length.signum() * (unit / 2)) / unit * unit).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// How long after a multiple of `unit` a time is, counting from the year 1.
fn past_multiple(time: &Time, unit: i64) -> i64 {
    time.0.duration_since(&Time::zero().0).as_nanos().rem_euclid(unit.max(1).into()) as i64
}

/// In Go a day past a month's end runs into the next month.
fn add_date(time: &Time, years: i64, months: i64, days: i64) -> Option<Time> {
    let months = Span::new().try_months(years.checked_mul(12)?.checked_add(months)?).ok()?;
    let days = Span::new().try_days(days.checked_add(i64::from(time.0.day()) - 1)?).ok()?;
    let moved = time.0.datetime().first_of_month().checked_add(months).ok()?.checked_add(days).ok()?;
    moved.to_zoned_datetime(time.0.time_zone().clone()).ok().map(Time)
}

fn largest_unit(nanoseconds: i64) -> String {
    const DAY: i64 = 24 * HOUR;
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    let length = nanoseconds.saturating_abs();
    units
        .iter()
        .find(|(unit, _)| length > *unit)
        .map_or("0s".to_owned(), |(unit, name)| format!("{}{name}", length / unit))
}
