//! Tells whether a program can run in an image that holds nothing else.

/// 64 bits, little-endian.
const MAGIC: &[u8] = b"\x7fELF\x02\x01";
const AMD64: usize = 62;
/// The segment that names a dynamic loader.
const INTERPRETER: usize = 3;

/// Whether `program` is a statically linked executable for linux/amd64.
pub fn is_static_amd64(program: &[u8]) -> bool {
    let number = |at: usize, length: usize| {
        let bytes = program.get(at..at.checked_add(length)?)?;
        Some(bytes.iter().rfold(0_usize, |number, byte| number << 8 | usize::from(*byte)))
    };
    let check = || {
        let (machine, table, entry_size, entries) = (number(18, 2)?, number(32, 8)?, number(54, 2)?, number(56, 2)?);
        let mut segments = (0..entries).map(|index| number(table.checked_add(index * entry_size)?, 4));
        Some(machine == AMD64 && entries > 0 && segments.all(|kind| kind.is_some_and(|kind| kind != INTERPRETER)))
    };
    program.starts_with(MAGIC) && check() == Some(true)
}
