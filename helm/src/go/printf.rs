//! Reads a Go format string. Mistakes in it are not errors: they show in the output, as in `%!d(MISSING)`.

use bstr::ByteSlice;

use super::fmt::{Spec, append};
use super::text;
use crate::failure::Result;
use crate::value::Value;

/// Go's limit on a width or precision.
const MAX_WIDTH: usize = 1_000_000;

pub(crate) fn sprintf(format: &[u8], values: &[Value]) -> Result<Vec<u8>> {
    let out = Vec::with_capacity(format.len() + 64);
    let mut printer = Printer { out, rest: format, values, next: 0, reordered: false, bad_index: false };
    while let Some((plain, rest)) = printer.rest.split_once_str("%") {
        printer.out.extend_from_slice(plain);
        printer.rest = rest;
        printer.directive()?;
    }
    let Printer { mut out, rest, next, reordered, .. } = printer;
    out.extend_from_slice(rest);
    let extra = values.get(next..).filter(|_| !reordered).unwrap_or_default();
    for (position, value) in extra.iter().enumerate() {
        out.extend(if position == 0 { "%!(EXTRA " } else { ", " }.bytes());
        if !value.is_nil() {
            out.extend(value.type_name().bytes().chain([b'=']));
        }
        append(&mut out, value)?;
    }
    out.extend((!extra.is_empty()).then_some(b')'));
    Ok(out)
}

struct Printer<'a> {
    out: Vec<u8>,
    rest: &'a [u8],
    values: &'a [Value],
    next: usize,
    /// Whether the last directive had an index, such as `%[2]s`.
    reordered: bool,
    bad_index: bool,
}

impl Printer<'_> {
    /// Prints what follows a `%`.
    fn directive(&mut self) -> Result<()> {
        (self.reordered, self.bad_index) = (false, false);
        let mut spec = Spec::default();
        loop {
            *match self.rest.first() {
                Some(b'#') => &mut spec.sharp,
                Some(b'0') => &mut spec.zero,
                Some(b'+') => &mut spec.plus,
                Some(b'-') => &mut spec.minus,
                Some(b' ') => &mut spec.space,
                _ => break,
            } = true;
            self.rest.split_off_first();
        }
        if !self.sizes(&mut spec) {
            self.index();
        }
        let Some((verb, bytes)) = text::runes(self.rest).next() else {
            self.out.extend(b"%!(NOVERB)");
            return Ok(());
        };
        self.rest = self.rest.get(bytes.len()..).unwrap_or_default();
        match self.values.get(self.next) {
            _ if verb == '%' => self.out.push(b'%'),
            _ if self.bad_index => self.out.extend(format!("%!{verb}(BADINDEX)").bytes()),
            None => self.out.extend(format!("%!{verb}(MISSING)").bytes()),
            Some(value) => {
                self.next += 1;
                Spec { verb, ..spec }.write(&mut self.out, value, 0)?;
            }
        }
        Ok(())
    }

    /// Reads the width and precision. Returns whether an index came last, and so belongs to the verb.
    fn sizes(&mut self, spec: &mut Spec) -> bool {
        let mut after_index = self.index();
        if self.take(b'*') {
            let width = self.size_from_value().unwrap_or_else(|| {
                self.out.extend(b"%!(BADWIDTH)");
                0
            });
            (spec.width, spec.minus, after_index) = (width.unsigned_abs(), spec.minus || width < 0, false);
        } else if let Some(width) = self.number() {
            spec.width = width;
            self.bad_index |= after_index;
        }
        if self.rest.len() > 1 && self.take(b'.') {
            self.bad_index |= after_index;
            after_index = self.index();
            if self.take(b'*') {
                spec.precision = self.size_from_value().and_then(|precision| precision.try_into().ok());
                if spec.precision.is_none() {
                    self.out.extend(b"%!(BADPREC)");
                }
                after_index = false;
            } else {
                spec.precision = self.number().or(Some(0));
            }
        }
        after_index
    }

    /// Reads `[n]`, if it is next.
    fn index(&mut self) -> bool {
        if !self.take(b'[') {
            return false;
        }
        self.reordered = true;
        let (digits, rest) = self.rest.split_once_str("]").unwrap_or((b"", self.rest));
        self.rest = rest;
        let number =
            digits.to_str().ok().filter(|text| !text.starts_with('+')).and_then(|text| text.parse::<usize>().ok());
        match number.filter(|number| (1..=self.values.len()).contains(number)) {
            Some(number) => self.next = number - 1,
            None => self.bad_index = true,
        }
        number.is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit) = self.rest.first().filter(|byte| byte.is_ascii_digit()) {
            if number.is_some_and(|number| number > MAX_WIDTH) {
                self.rest = b"";
                return None;
            }
            number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
            self.rest.split_off_first();
        }
        number
    }

    fn size_from_value(&mut self) -> Option<isize> {
        let value = self.values.get(self.next)?;
        self.next += 1;
        let Value::Int(size, _) = value else { return None };
        isize::try_from(*size).ok().filter(|size| size.unsigned_abs() <= MAX_WIDTH)
    }

    fn take(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }
}
