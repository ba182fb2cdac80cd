//! Constants of symbols and their versions.

use super::header::{EM_AMDGPU, Machine};

open_type! {
    /// The low half of `st_info`: what a symbol names.
    SymbolType(u8)
}

constants! {
    SymbolType, common_symbol_type_name:
    STT_NOTYPE = 0, STT_OBJECT = 1, STT_FUNC = 2, STT_SECTION = 3, STT_FILE = 4, STT_COMMON = 5,
    STT_TLS = 6,
}

constants! {
    SymbolType, gnu_symbol_type_name:
    STT_GNU_IFUNC = 10,
}

constants! {
    SymbolType, amdgpu_symbol_type_name:
    STT_AMDGPU_HSA_KERNEL = 10,
}

impl SymbolType {
    /// The name of the constant on `machine`, if it has one.
    pub fn name(self, machine: Machine) -> Option<&'static str> {
        common_symbol_type_name(self).or_else(|| match machine {
            EM_AMDGPU => amdgpu_symbol_type_name(self),
            _ => gnu_symbol_type_name(self),
        })
    }
}

open_type! {
    /// The high half of `st_info`: who can refer to a symbol.
    Binding(u8)
}

constants! {
    Binding, binding_name:
    STB_LOCAL = 0, STB_GLOBAL = 1, STB_WEAK = 2, STB_GNU_UNIQUE = 10,
}

impl Binding {
    /// The name of the constant, if it has one.
    pub fn name(self) -> Option<&'static str> {
        binding_name(self)
    }
}

open_type! {
    /// The low two bits of `st_other`: how far a symbol is exported.
    Visibility(u8)
}

constants! {
    Visibility, visibility_name:
    STV_DEFAULT = 0, STV_INTERNAL = 1, STV_HIDDEN = 2, STV_PROTECTED = 3,
}

impl Visibility {
    /// The name of the constant, if it has one.
    pub fn name(self) -> Option<&'static str> {
        visibility_name(self)
    }
}

flags! {
    /// `vd_flags` and `vna_flags`.
    VersionFlags(u16):
    VER_FLG_BASE = 0x1 "base", VER_FLG_WEAK = 0x2 "weak",
}

pub(crate) const VERSYM_HIDDEN: u16 = 0x8000;
