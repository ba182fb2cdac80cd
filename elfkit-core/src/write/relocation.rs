//! Relocations to be written, and their encodings.

use alloc::vec::Vec;

use super::encoder::Encoder;
use super::handle::SymbolId;
use super::refusal::{refused, too_large};
use crate::abi::{EM_MIPS, Machine, RelocationType};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::read::{Relocation, RelocationEncoding};
use crate::record::{Record, RelRecord, RelaRecord};

const WHAT: &str = "relocation";

/// A relocation for [`Draft::add_relocations`](super::Draft::add_relocations).
#[derive(Clone, Copy, Debug)]
pub struct NewRelocation {
    pub(crate) offset: u64,
    pub(crate) relocation_type: RelocationType,
    pub(crate) symbol: Option<SymbolId>,
    pub(crate) addend: i64,
}

impl NewRelocation {
    /// Patches the place at `offset` in its section. `symbol` is a handle or `None`.
    pub fn new(
        offset: u64,
        relocation_type: RelocationType,
        symbol: impl Into<Option<SymbolId>>,
    ) -> Self {
        Self { offset, relocation_type, symbol: symbol.into(), addend: 0 }
    }

    /// Sets the addend. REL has no room for one: put it in the section's contents.
    #[must_use]
    pub fn with_addend(self, addend: i64) -> Self {
        Self { addend, ..self }
    }
}

pub(crate) fn encode(
    format: Format,
    machine: Machine,
    encoding: RelocationEncoding,
    entries: &[Relocation],
) -> Result<Vec<u8>> {
    for entry in entries {
        let addend = entry.addend.unwrap_or(0);
        if format.signed(addend.cast_unsigned()) != addend {
            return Err(too_large("relocation addend", addend.cast_unsigned()));
        }
        if format.wrap(entry.offset) != entry.offset {
            return Err(too_large("relocation offset", entry.offset));
        }
    }
    let has_addends = match encoding {
        RelocationEncoding::Rel => false,
        RelocationEncoding::Rela => true,
        RelocationEncoding::Crel => return Ok(encode_crel(format, entries)),
        _ => {
            return Err(Error::new(
                ErrorKind::Unsupported,
                WHAT,
                "only REL, RELA and CREL are written",
            ));
        }
    };
    let mut table = Vec::with_capacity(entries.len().saturating_mul(encoding.unit(format)));
    for entry in entries {
        let (offset, info) = (entry.offset, info(format, machine, entry)?);
        let addend = format.wrap(entry.addend.unwrap_or(0).cast_unsigned());
        let written = match has_addends {
            true => RelaRecord { offset, info, addend }.write(format, &mut table),
            false if addend != 0 => return Err(refused(WHAT, "REL cannot store an addend")),
            false => RelRecord { offset, info }.write(format, &mut table),
        };
        written.map_err(|value| too_large(WHAT, value))?;
    }
    Ok(table)
}

/// The inverse of `Relocation::from_info`.
fn info(format: Format, machine: Machine, entry: &Relocation) -> Result<u64> {
    let (symbol, kind) = (u64::from(entry.symbol), entry.relocation_type.0);
    match format {
        Format::Elf64Le if machine == EM_MIPS => Ok(u64::from(kind.swap_bytes()) << 32 | symbol),
        Format::Elf64Le | Format::Elf64Be => Ok(symbol << 32 | u64::from(kind)),
        _ if kind > 0xff => Err(too_large("relocation type", kind.into())),
        _ if symbol > 0xff_ffff => Err(too_large("relocation's symbol index", symbol)),
        _ => Ok(symbol << 8 | u64::from(kind)),
    }
}

/// Makes the same choices as LLVM, so that a table that is encoded again keeps its size.
fn encode_crel(format: Format, entries: &[Relocation]) -> Vec<u8> {
    let has_addends = entries.iter().all(|entry| entry.addend.is_some());
    let shift = entries.iter().fold(8, |bits, entry| bits | entry.offset).trailing_zeros();
    let (flag_bits, step_bits) = if has_addends { (3, 4) } else { (2, 5) };
    let mut out = Encoder::new(format);
    out.uleb128((entries.len() as u64) << 3 | u64::from(has_addends) << 2 | u64::from(shift));

    let mut last = Relocation::from_info(format, Machine(0), 0, 0, None);
    for entry in entries {
        let step = format.wrap(entry.offset.wrapping_sub(last.offset)).wrapping_shr(shift);
        let addend = entry.addend.unwrap_or(0).wrapping_sub(last.addend.unwrap_or(0));
        let deltas: [i64; 3] = [
            entry.symbol.wrapping_sub(last.symbol).cast_signed().into(),
            entry.relocation_type.0.wrapping_sub(last.relocation_type.0).cast_signed().into(),
            format.signed(addend.cast_unsigned()),
        ];
        let flags = deltas.iter().rev().fold(0, |flags, &delta| flags << 1 | u8::from(delta != 0));
        // Flags and step share one number of up to 67 bits, so its first byte is written apart.
        let first = (step.wrapping_shl(flag_bits) & 0x7f) as u8 | flags;
        match step.wrapping_shr(step_bits) {
            0 => out.u8(first),
            rest => {
                out.u8(first | 0x80);
                out.uleb128(rest);
            }
        }
        deltas.into_iter().filter(|&delta| delta != 0).for_each(|delta| out.sleb128(delta));
        last = *entry;
    }
    out.into_bytes()
}
