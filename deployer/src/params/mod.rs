//! Parameter values: read, check, generate.
