//! ELF's fixed-size records: their two layouts, and one form that serves both.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use zerocopy::byteorder::{BE, ByteOrder, LE, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::format::Format;

/// A record whose layout depends on the file's format.
pub(crate) trait Record: Sized {
    /// Its size in the file.
    fn size(format: Format) -> usize;

    /// Decodes the `index`th record of `table`.
    fn read(format: Format, table: &[u8], index: usize) -> Option<Self>;

    /// Appends it to `table`. `Err` holds a value that is too large for its field in ELF32.
    #[cfg(feature = "alloc")]
    fn write(&self, format: Format, table: &mut Vec<u8>) -> Result<(), u64>;

    /// The number of whole records in `table`.
    #[inline(always)]
    fn count(format: Format, table: &[u8]) -> usize {
        crate::format::for_format!(format, |format| {
            table.len().checked_div(Self::size(format)).unwrap_or(0)
        })
    }
}

/// A single byte, in the shape of zerocopy's wider integers.
#[derive(Clone, Copy, FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(transparent)]
struct U8<O>(u8, core::marker::PhantomData<O>);

impl<O> U8<O> {
    #[inline(always)]
    fn get(self) -> u8 {
        self.0
    }

    #[cfg(feature = "alloc")]
    #[inline(always)]
    fn new(value: u8) -> Self {
        Self(value, core::marker::PhantomData)
    }
}

#[cfg(feature = "alloc")]
#[inline(always)]
fn narrow<T: TryFrom<u64>>(value: impl Into<u64>) -> Result<T, u64> {
    let value = value.into();
    T::try_from(value).map_err(|_| value)
}

#[inline(always)]
fn nth<T: FromBytes + KnownLayout + Immutable>(table: &[u8], index: usize) -> Option<&T> {
    let start = index.checked_mul(size_of::<T>())?;
    T::ref_from_bytes(table.get(start..start.checked_add(size_of::<T>())?)?).ok()
}

macro_rules! record {
    (
        $(#[$doc:meta])*
        $name:ident { $($field:ident: $type:ty),* }
        $raw32:ident $fields32:tt
        $raw64:ident $fields64:tt
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub(crate) struct $name { $(pub(crate) $field: $type),* }

        record!(@layout $name $raw32 $fields32);
        record!(@layout $name $raw64 $fields64);

        impl Record for $name {
            #[inline(always)]
            fn size(format: Format) -> usize {
                if format.is_64() { size_of::<$raw64<LE>>() } else { size_of::<$raw32<LE>>() }
            }

            #[inline(always)]
            fn read(format: Format, table: &[u8], index: usize) -> Option<Self> {
                Some(match format {
                    Format::Elf64Le => nth::<$raw64<LE>>(table, index)?.widen(),
                    Format::Elf64Be => nth::<$raw64<BE>>(table, index)?.widen(),
                    Format::Elf32Le => nth::<$raw32<LE>>(table, index)?.widen(),
                    Format::Elf32Be => nth::<$raw32<BE>>(table, index)?.widen(),
                })
            }

            #[cfg(feature = "alloc")]
            #[inline(always)]
            fn write(&self, format: Format, table: &mut Vec<u8>) -> Result<(), u64> {
                match format {
                    Format::Elf64Le => $raw64::<LE>::append(self, table),
                    Format::Elf64Be => $raw64::<BE>::append(self, table),
                    Format::Elf32Le => $raw32::<LE>::append(self, table),
                    Format::Elf32Be => $raw32::<BE>::append(self, table),
                }
            }
        }
    };
    (@layout $name:ident $raw:ident { $($field:ident: $type:ident),* }) => {
        #[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
        #[repr(C)]
        struct $raw<O: ByteOrder> { $($field: $type<O>),* }

        impl<O: ByteOrder> $raw<O> {
            #[inline(always)]
            fn widen(&self) -> $name {
                $name { $($field: self.$field.get().into()),* }
            }

            #[cfg(feature = "alloc")]
            #[inline(always)]
            fn append(record: &$name, table: &mut Vec<u8>) -> Result<(), u64> {
                let raw = Self { $($field: $type::new(narrow(record.$field)?)),* };
                table.extend_from_slice(raw.as_bytes());
                Ok(())
            }
        }
    };
}

/// The size of `e_ident`, which precedes [`HeaderRecord`].
pub(crate) const IDENT_SIZE: usize = 16;

record! {
    /// The file header after `e_ident`.
    HeaderRecord {
        file_type: u16, machine: u16, version: u32, entry: u64, phoff: u64, shoff: u64, flags: u32,
        ehsize: u16, phentsize: u16, phnum: u16, shentsize: u16, shnum: u16, shstrndx: u16
    }
    Header32 {
        file_type: U16, machine: U16, version: U32, entry: U32, phoff: U32, shoff: U32, flags: U32,
        ehsize: U16, phentsize: U16, phnum: U16, shentsize: U16, shnum: U16, shstrndx: U16
    }
    Header64 {
        file_type: U16, machine: U16, version: U32, entry: U64, phoff: U64, shoff: U64, flags: U32,
        ehsize: U16, phentsize: U16, phnum: U16, shentsize: U16, shnum: U16, shstrndx: U16
    }
}

record! {
    SectionRecord {
        name: u32, kind: u32, flags: u64, address: u64, offset: u64, size: u64,
        link: u32, info: u32, align: u64, entry_size: u64
    }
    Section32 {
        name: U32, kind: U32, flags: U32, address: U32, offset: U32, size: U32,
        link: U32, info: U32, align: U32, entry_size: U32
    }
    Section64 {
        name: U32, kind: U32, flags: U64, address: U64, offset: U64, size: U64,
        link: U32, info: U32, align: U64, entry_size: U64
    }
}

record! {
    SegmentRecord {
        kind: u32, flags: u32, offset: u64, address: u64, physical_address: u64,
        file_size: u64, memory_size: u64, align: u64
    }
    Segment32 {
        kind: U32, offset: U32, address: U32, physical_address: U32,
        file_size: U32, memory_size: U32, flags: U32, align: U32
    }
    Segment64 {
        kind: U32, flags: U32, offset: U64, address: U64, physical_address: U64,
        file_size: U64, memory_size: U64, align: U64
    }
}

record! {
    SymbolRecord { name: u32, info: u8, other: u8, shndx: u16, value: u64, size: u64 }
    Symbol32 { name: U32, value: U32, size: U32, info: U8, other: U8, shndx: U16 }
    Symbol64 { name: U32, info: U8, other: U8, shndx: U16, value: U64, size: U64 }
}

record! {
    DynamicRecord { tag: u64, value: u64 }
    Dynamic32 { tag: U32, value: U32 }
    Dynamic64 { tag: U64, value: U64 }
}

record! {
    RelRecord { offset: u64, info: u64 }
    Rel32 { offset: U32, info: U32 }
    Rel64 { offset: U64, info: U64 }
}

record! {
    /// The addend is not sign-extended: see [`Format::signed`].
    RelaRecord { offset: u64, info: u64, addend: u64 }
    Rela32 { offset: U32, info: U32, addend: U32 }
    Rela64 { offset: U64, info: U64, addend: U64 }
}

/// The `index`th address-sized word of `table`.
#[inline(always)]
pub(crate) fn word_at(format: Format, table: &[u8], index: usize) -> Option<u64> {
    Some(match format {
        Format::Elf64Le => nth::<U64<LE>>(table, index)?.get(),
        Format::Elf64Be => nth::<U64<BE>>(table, index)?.get(),
        Format::Elf32Le | Format::Elf32Be => u32_at(format, table, index)?.into(),
    })
}

/// The `index`th `u32` of `table`.
#[inline(always)]
pub(crate) fn u32_at(format: Format, table: &[u8], index: usize) -> Option<u32> {
    let bytes = *table.as_chunks().0.get(index)?;
    Some(if format.is_big_endian() { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
}

/// The `index`th `u16` of `table`.
#[inline(always)]
pub(crate) fn u16_at(format: Format, table: &[u8], index: usize) -> Option<u16> {
    let bytes = *table.as_chunks().0.get(index)?;
    Some(if format.is_big_endian() { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) })
}
