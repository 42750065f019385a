//! A safe face on libyaml's parser. This is the crate's only `unsafe` code.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use libyaml_rs as sys;

use super::{Error, stand_ins};

pub(super) enum Event {
    DocumentStart,
    DocumentEnd,
    StreamEnd,
    Alias(String),
    Scalar { anchor: Option<String>, tag: Option<String>, text: String, unquoted: bool, double_quoted: bool },
    ListStart { anchor: Option<String> },
    MapStart { anchor: Option<String> },
    CollectionEnd,
}

/// An event with the line and column where it starts, from 1.
pub(super) struct Located {
    pub event: Event,
    pub line: usize,
    pub column: usize,
}

pub(super) struct Events<'a> {
    /// From `Box::into_raw`, since the parser points to itself and must neither move nor be reborrowed uniquely.
    parser: *mut sys::yaml_parser_t,
    /// Never changed, since the parser points into it.
    text: Cow<'a, str>,
    owns: PhantomData<sys::yaml_parser_t>,
}

// SAFETY: the parser is owned by this value alone and has no tie to a thread.
unsafe impl Send for Events<'_> {}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = stand_ins::hide(text);
        let parser = Box::into_raw(Box::new(MaybeUninit::<sys::yaml_parser_t>::uninit())).cast();
        // SAFETY: `parser` is allocated and is initialised first, which cannot fail: running out of memory aborts.
        // The bytes of `text` stay where they are for as long as the parser lives.
        unsafe {
            let _ = sys::yaml_parser_initialize(parser);
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        }
        Self { parser, text, owns: PhantomData }
    }

    pub fn next(&mut self) -> Result<Located, Error> {
        loop {
            let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
            // SAFETY: the parser is initialised. A successful parse fills `raw`, which is copied and then freed once.
            let (event, mark) = unsafe {
                if sys::yaml_parser_parse(self.parser, raw.as_mut_ptr()).fail {
                    return Err(self.error());
                }
                let copied = (copy_event(raw.assume_init_ref()), raw.assume_init_ref().start_mark);
                sys::yaml_event_delete(raw.as_mut_ptr());
                copied
            };
            if let Some(mut event) = event {
                if let (Event::Scalar { text, double_quoted, .. }, Cow::Owned(_)) = (&mut event, &self.text) {
                    stand_ins::restore(text, *double_quoted);
                }
                return Ok(Located { event, line: mark.line as usize + 1, column: mark.column as usize + 1 });
            }
        }
    }

    fn error(&self) -> Error {
        // SAFETY: the parser is initialised, and its messages are null or static C strings.
        let (parser, problem, context) = unsafe {
            let parser = &*self.parser;
            (parser, copy_text(parser.problem.cast()), copy_text(parser.context.cast()))
        };
        let mut message = problem.unwrap_or_else(|| "invalid YAML".to_owned());
        if let Some(context) = context {
            message = format!("{message} {context} that starts on line {}", parser.context_mark.line + 1);
        }
        if parser.error == sys::YAML_READER_ERROR {
            let before = self.text.get(..parser.problem_offset as usize).unwrap_or_default();
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            return Error { line: before.matches('\n').count() + 1, column, message };
        }
        Error { line: parser.problem_mark.line as usize + 1, column: parser.problem_mark.column as usize + 1, message }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: the parser was initialised in `new`, came from a box of this type, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// # Safety
/// `raw` must come from a successful parse.
unsafe fn copy_event(raw: &sys::yaml_event_t) -> Option<Event> {
    // SAFETY: each arm reads only the union member that the event's type names.
    Some(unsafe {
        match raw.type_ {
            sys::YAML_STREAM_START_EVENT => return None,
            sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
            sys::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd,
            sys::YAML_ALIAS_EVENT => Event::Alias(copy_text(raw.data.alias.anchor).unwrap_or_default()),
            sys::YAML_SCALAR_EVENT => {
                let scalar = &raw.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                Event::Scalar {
                    anchor: copy_text(scalar.anchor),
                    tag: copy_text(scalar.tag),
                    text: crate::go::text::lossy(bytes).into_owned(),
                    unquoted: scalar.style == sys::YAML_PLAIN_SCALAR_STYLE,
                    double_quoted: scalar.style == sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
                }
            }
            sys::YAML_SEQUENCE_START_EVENT => Event::ListStart { anchor: copy_text(raw.data.sequence_start.anchor) },
            sys::YAML_MAPPING_START_EVENT => Event::MapStart { anchor: copy_text(raw.data.mapping_start.anchor) },
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::CollectionEnd,
            _ => Event::StreamEnd,
        }
    })
}

/// # Safety
/// `text` must be null or point to a C string.
unsafe fn copy_text(text: *const u8) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}
