//! The values of the flags, in objcopy's syntax.

use elfkit_core::abi::{self, SectionFlags};
use elfkit_core::write::{NewSymbol, SectionId};

/// Splits `LEFT=RIGHT`.
pub(super) fn pair(argument: &str) -> Result<(&str, &str), &'static str> {
    let sides =
        argument.split_once('=').filter(|(left, right)| !left.is_empty() && !right.is_empty());
    sides.ok_or("expected a name, = and a value")
}

/// Whether `name` matches `pattern`, in which `*` stands for any text.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let rest = name.strip_prefix(parts.next().unwrap_or(""));
    let Some(last) = parts.next_back() else { return rest == Some("") };
    let rest =
        rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// Pairs of hex digits, with any blanks between the pairs.
pub(super) fn hex(text: &str) -> Result<Vec<u8>, &'static str> {
    let byte = |pair: &[u8]| {
        let digit = |at: usize| char::from(*pair.get(at)?).to_digit(16);
        u8::try_from(digit(0)? << 4 | digit(1)?).ok()
    };
    let pairs = text.split_whitespace().flat_map(|word| word.as_bytes().chunks(2));
    let bytes = pairs.map(byte).collect::<Option<_>>();
    bytes.ok_or("expected two hex digits for each byte, in file order and without 0x")
}

/// A number as C writes it.
fn number(text: &str) -> Result<u64, String> {
    let digits = text.trim().to_ascii_lowercase();
    let parsed = match (digits.strip_prefix("0x"), digits.starts_with('0')) {
        (Some(hex), _) => u64::from_str_radix(hex, 16),
        (None, true) => u64::from_str_radix(&digits, 8),
        (None, false) => digits.parse(),
    };
    parsed.map_err(|error| format!("the value `{text}` is not a number: {error}"))
}

/// `OLD=NEW[,FLAG...]`.
pub(super) fn section_rename(argument: &str) -> Result<(&str, &str, Option<SectionFlags>), String> {
    let (old, new) = pair(argument)?;
    let Some((new, words)) = new.split_once(',') else { return Ok((old, new, None)) };
    let mut flags = abi::SHF_WRITE;
    for word in words.split(',') {
        flags = match word.trim().to_ascii_lowercase().as_str() {
            "alloc" => flags | abi::SHF_ALLOC,
            "code" => flags | abi::SHF_EXECINSTR,
            "merge" => flags | abi::SHF_MERGE,
            "strings" => flags | abi::SHF_STRINGS,
            "exclude" => flags | abi::SHF_EXCLUDE,
            "readonly" => SectionFlags(flags.0 & !abi::SHF_WRITE.0),
            // These have no bit in ELF.
            "contents" | "data" | "debug" | "load" | "rom" => flags,
            _ => return Err(format!("unknown section flag `{word}`")),
        };
    }
    Ok((old, new, Some(flags)))
}

/// `NAME=[SECTION:]VALUE[,FLAG...]`. Without a section the symbol is absolute.
pub(super) fn symbol<E: From<String> + From<&'static str>>(
    argument: &str,
    find_section: impl FnOnce(&str) -> Result<SectionId, E>,
) -> Result<NewSymbol<'_>, E> {
    let (name, rest) = pair(argument)?;
    let mut words = rest.split(',');
    let place = words.next().unwrap_or(rest);
    let mut symbol = match place.rsplit_once(':') {
        Some((section, offset)) => {
            NewSymbol::new(name).in_section(find_section(section)?, number(offset)?)
        }
        None => NewSymbol::new(name).absolute(number(place)?),
    };
    for word in words {
        symbol = match word.trim().to_ascii_lowercase().as_str() {
            "local" => symbol.with_binding(abi::STB_LOCAL),
            "global" | "export" => symbol.with_binding(abi::STB_GLOBAL),
            "weak" => symbol.with_binding(abi::STB_WEAK),
            "unique-object" => symbol.with_binding(abi::STB_GNU_UNIQUE).with_type(abi::STT_OBJECT),
            "function" => symbol.with_type(abi::STT_FUNC),
            "indirect-function" => symbol.with_type(abi::STT_GNU_IFUNC),
            "object" => symbol.with_type(abi::STT_OBJECT),
            "file" => symbol.with_type(abi::STT_FILE),
            "section" => symbol.with_type(abi::STT_SECTION),
            "default" => symbol.with_visibility(abi::STV_DEFAULT),
            "hidden" => symbol.with_visibility(abi::STV_HIDDEN),
            "protected" => symbol.with_visibility(abi::STV_PROTECTED),
            _ => return Err(format!("unknown symbol flag `{word}`").into()),
        };
    }
    Ok(symbol)
}
