//! The packed relocation encodings: RELR, CREL and Android's.

use super::relocation_entry::Relocation;
use crate::abi::{Machine, RelocationType};
use crate::cursor::Cursor;
use crate::error::{ErrorKind, Result};

/// An even word is an address; an odd one is a bitmap of the words that follow.
#[derive(Clone, Debug)]
pub(super) struct Relr {
    relocation_type: RelocationType,
    /// The addresses still to report: bit `i` stands for `start + i` words.
    bits: u64,
    start: u64,
    next_start: u64,
}

impl Relr {
    pub(super) fn new(relocation_type: RelocationType) -> Self {
        Self { relocation_type, bits: 0, start: 0, next_start: 0 }
    }

    pub(super) fn next(&mut self, data: &mut Cursor<'_>) -> Result<Option<Relocation>> {
        let format = data.format();
        let after = |address: u64, words: u64| {
            address.wrapping_add(words.wrapping_mul(format.word_size().into()))
        };
        while self.bits == 0 {
            if data.is_empty() {
                return Ok(None);
            }
            let word = data.word()?;
            let covered;
            (self.start, self.bits, covered) = match word & 1 {
                0 => (word, 1, 1),
                _ => (self.next_start, word >> 1, if format.is_64() { 63 } else { 31 }),
            };
            self.next_start = after(self.start, covered);
        }
        let offset = format.wrap(after(self.start, self.bits.trailing_zeros().into()));
        self.bits &= self.bits.wrapping_sub(1);
        Ok(Some(Relocation {
            offset,
            relocation_type: self.relocation_type,
            symbol: 0,
            addend: None,
        }))
    }
}

/// Each entry holds the differences from the one before.
#[derive(Clone, Debug, Default)]
pub(super) struct Crel {
    header: Option<u64>,
    done: u64,
    offset: u64,
    symbol: u32,
    relocation_type: u32,
    addend: u64,
}

impl Crel {
    #[expect(clippy::cast_possible_truncation, reason = "symbol and type wrap at 32 bits")]
    pub(super) fn next(&mut self, data: &mut Cursor<'_>) -> Result<Option<Relocation>> {
        let header = match self.header {
            Some(header) => header,
            None if data.is_empty() => return Ok(None),
            None => *self.header.insert(data.uleb128()?),
        };
        let (count, has_addends, shift) = (header >> 3, header & 4 != 0, (header & 3) as u32);
        if self.done == count {
            return Ok(None);
        }
        self.done = self.done.wrapping_add(1);

        // Flags and step share one number of up to 67 bits, so its first byte is read apart.
        let first = data.u8()?;
        let (flag_bits, step_bits) = if has_addends { (3, 4) } else { (2, 5) };
        let rest = if first & 0x80 != 0 { data.uleb128()? } else { 0 };
        let step = u64::from(first & 0x7f).wrapping_shr(flag_bits) | rest.wrapping_shl(step_bits);
        self.offset = self.offset.wrapping_add(step.wrapping_shl(shift));
        if first & 1 != 0 {
            self.symbol = self.symbol.wrapping_add_signed(data.sleb128()? as i32);
        }
        if first & 2 != 0 {
            self.relocation_type = self.relocation_type.wrapping_add_signed(data.sleb128()? as i32);
        }
        if has_addends && first & 4 != 0 {
            self.addend = self.addend.wrapping_add_signed(data.sleb128()?);
        }
        Ok(Some(Relocation {
            offset: data.format().wrap(self.offset),
            relocation_type: RelocationType(self.relocation_type),
            symbol: self.symbol,
            addend: has_addends.then(|| data.format().signed(self.addend)),
        }))
    }
}

const SHARED_INFO: u64 = 1;
const SHARED_STEP: u64 = 2;
const SHARED_ADDEND: u64 = 4;
const HAS_ADDEND: u64 = 8;

/// Groups of entries, each group stating once what its entries share.
#[derive(Clone, Debug, Default)]
pub(super) struct Android {
    machine: Machine,
    has_addends: bool,
    file_size: usize,
    /// The entries after the current group; `None` until the header is read.
    left_in_table: Option<u64>,
    left_in_group: u64,
    flags: u64,
    step: u64,
    offset: u64,
    info: u64,
    addend: u64,
}

fn number(data: &mut Cursor<'_>) -> Result<u64> {
    data.sleb128().map(i64::cast_unsigned)
}

impl Android {
    pub(super) fn new(machine: Machine, has_addends: bool, file_size: usize) -> Self {
        Self { machine, has_addends, file_size, ..Self::default() }
    }

    /// The number of entries that the table claims; 0 if decoding will refuse it.
    pub(super) fn stated_count(mut data: Cursor<'_>, file_size: usize) -> usize {
        Self::read_count(&mut data, file_size).unwrap_or(0)
    }

    fn read_count(data: &mut Cursor<'_>, file_size: usize) -> Result<usize> {
        let start = *data;
        if data.bytes(4)? != b"APS2" {
            return Err(start.malformed("does not start with APS2"));
        }
        let count = number(data)?;
        // Entries can take no bytes, but each patches a word of its own in the file.
        usize::try_from(count).ok().filter(|&count| count <= file_size).ok_or_else(|| {
            start
                .error(ErrorKind::LimitExceeded, "more entries than the file has bytes")
                .with_value(count)
        })
    }

    fn read_group(&mut self, data: &mut Cursor<'_>, left: u64) -> Result<()> {
        let start = *data;
        self.left_in_group = number(data)?;
        self.left_in_table = Some(left.checked_sub(self.left_in_group).ok_or_else(|| {
            start.malformed("a group exceeds the entries left").with_value(self.left_in_group)
        })?);
        self.flags = number(data)?;
        self.read_fields(data, self.flags)?;
        if self.flags & HAS_ADDEND == 0 {
            self.addend = 0;
        }
        Ok(())
    }

    /// Reads the fields whose `SHARED_` bit is set in `present`.
    fn read_fields(&mut self, data: &mut Cursor<'_>, present: u64) -> Result<()> {
        if present & SHARED_STEP != 0 {
            self.step = number(data)?;
        }
        if present & SHARED_INFO != 0 {
            self.info = number(data)?;
        }
        if present & SHARED_ADDEND != 0 && self.flags & HAS_ADDEND != 0 {
            self.addend = self.addend.wrapping_add(number(data)?);
        }
        Ok(())
    }

    pub(super) fn next(&mut self, data: &mut Cursor<'_>) -> Result<Option<Relocation>> {
        while self.left_in_group == 0 {
            match self.left_in_table {
                Some(0) => return Ok(None),
                Some(left) => self.read_group(data, left)?,
                None => {
                    self.left_in_table = Some(Self::read_count(data, self.file_size)? as u64);
                    self.offset = number(data)?;
                }
            }
        }
        self.left_in_group = self.left_in_group.wrapping_sub(1);
        self.read_fields(data, !self.flags)?;
        self.offset = self.offset.wrapping_add(self.step);
        let format = data.format();
        let addend = self.has_addends.then(|| format.signed(self.addend));
        Ok(Some(Relocation::from_info(
            format,
            self.machine,
            format.wrap(self.offset),
            self.info,
            addend,
        )))
    }
}
