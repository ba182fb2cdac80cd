//! A symbol to be written.

use super::handle::SectionId;
use crate::abi::{Binding, STB_GLOBAL, STB_LOCAL, STT_NOTYPE, SymbolType, Visibility};
use crate::read::Place;

/// A symbol for [`Draft::add_symbol`](super::Draft::add_symbol).
#[derive(Clone, Copy, Debug)]
pub struct NewSymbol<'n> {
    pub(crate) name: &'n [u8],
    pub(crate) name_offset: Option<u32>,
    pub(crate) section: Option<SectionId>,
    pub(crate) place: Place,
    pub(crate) value: u64,
    pub(crate) size: u64,
    pub(crate) symbol_type: SymbolType,
    pub(crate) binding: Binding,
    pub(crate) other: u8,
}

impl<'n> NewSymbol<'n> {
    /// An undefined global symbol without type or size.
    #[inline]
    pub fn new(name: &'n (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self {
            name: name.as_ref(),
            name_offset: None,
            section: None,
            place: Place::Undefined,
            value: 0,
            size: 0,
            symbol_type: STT_NOTYPE,
            binding: STB_GLOBAL,
            other: 0,
        }
    }

    /// Defines it at `offset` in a section. In a linked file the section's address is added.
    #[inline]
    #[must_use]
    pub fn in_section(self, section: SectionId, offset: u64) -> Self {
        Self { section: Some(section), place: Place::Section(section.slot), value: offset, ..self }
    }

    /// Defines it as a plain number.
    #[must_use]
    pub fn absolute(self, value: u64) -> Self {
        Self { section: None, place: Place::Absolute, value, ..self }
    }

    /// Defines it as a common block, which the linker allocates.
    #[must_use]
    pub fn common(self, alignment: u64) -> Self {
        Self { section: None, place: Place::Common, value: alignment, ..self }
    }

    /// Sets `st_size`.
    #[inline]
    #[must_use]
    pub fn with_size(self, size: u64) -> Self {
        Self { size, ..self }
    }

    /// Sets what it names.
    #[inline]
    #[must_use]
    pub fn with_type(self, symbol_type: SymbolType) -> Self {
        Self { symbol_type, ..self }
    }

    /// Sets who can refer to it.
    #[inline]
    #[must_use]
    pub fn with_binding(self, binding: Binding) -> Self {
        Self { binding, ..self }
    }

    /// Sets how far it is exported.
    #[must_use]
    pub fn with_visibility(self, visibility: Visibility) -> Self {
        self.with_other(self.other & !3 | visibility.0 & 3)
    }

    /// Sets all of `st_other`, the visibility included.
    #[must_use]
    pub fn with_other(self, other: u8) -> Self {
        Self { other, ..self }
    }

    /// Fixes `st_name`, for a [given string table](super::Builder::set_string_table) that holds
    /// the name more than once.
    #[must_use]
    pub fn with_name_offset(self, offset: u32) -> Self {
        Self { name_offset: Some(offset), ..self }
    }
}

/// A symbol of a draft. It is small, because a file can have millions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SymbolSlot {
    pub(crate) name: u32,
    pub(crate) info: u8,
    pub(crate) other: u8,
    pub(crate) is_removed: bool,
    /// A section is given by its slot.
    pub(crate) place: Place,
    pub(crate) value: u64,
    pub(crate) size: u64,
}

impl SymbolSlot {
    pub(crate) const NULL: Self = Self {
        name: 0,
        info: 0,
        other: 0,
        is_removed: false,
        place: Place::Undefined,
        value: 0,
        size: 0,
    };

    #[inline]
    pub(crate) fn is_local(&self) -> bool {
        Binding(self.info >> 4) == STB_LOCAL
    }

    pub(crate) fn is_defined(&self) -> bool {
        self.place != Place::Undefined
    }

    #[inline]
    pub(crate) fn symbol_type(&self) -> SymbolType {
        SymbolType(self.info & 0xf)
    }
}
