//! Bytes written as hex digits.

/// Pairs of hex digits in either case, with any blanks between the pairs.
pub(crate) fn parse(text: &str) -> Option<Vec<u8>> {
    let byte = |pair: &[u8]| {
        let digit = |at: usize| char::from(*pair.get(at)?).to_digit(16);
        u8::try_from(digit(0)? << 4 | digit(1)?).ok()
    };
    text.split_whitespace().flat_map(|word| word.as_bytes().chunks(2)).map(byte).collect()
}
