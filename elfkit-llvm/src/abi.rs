//! The section types that LLVM defines.

use elfkit_core::abi::SectionType;

macro_rules! section_types {
    ($($(#[$doc:meta])* $name:ident = $value:literal,)*) => {
        $($(#[$doc])* pub const $name: SectionType = SectionType($value);)*

        pub(crate) fn section_type_name(section_type: SectionType) -> Option<&'static str> {
            match section_type {
                $($name => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

section_types! {
    /// A table for checking the one-definition rule.
    SHT_LLVM_ODRTAB = 0x6fff_4c00,
    /// Options for the linker, as keys and values.
    SHT_LLVM_LINKER_OPTIONS = 0x6fff_4c01,
    /// A call-graph profile as tuples. Up to LLVM 12 this was `SHT_LLVM_CALL_GRAPH_PROFILE`.
    SHT_LLVM_CALL_GRAPH_PROFILE_V0 = 0x6fff_4c02,
    /// The symbols whose address matters.
    SHT_LLVM_ADDRSIG = 0x6fff_4c03,
    /// Libraries for the linker to add.
    SHT_LLVM_DEPENDENT_LIBRARIES = 0x6fff_4c04,
    /// Assigns a symbol to a partition.
    SHT_LLVM_SYMPART = 0x6fff_4c05,
    /// The file header of a partition.
    SHT_LLVM_PART_EHDR = 0x6fff_4c06,
    /// The program headers of a partition.
    SHT_LLVM_PART_PHDR = 0x6fff_4c07,
    /// The basic-block address map of LLVM 12 to 14.
    SHT_LLVM_BB_ADDR_MAP_V0 = 0x6fff_4c08,
    /// A call-graph profile as weights with relocations, from LLVM 13.
    SHT_LLVM_CALL_GRAPH_PROFILE = 0x6fff_4c09,
    /// The basic-block address map, from LLVM 15.
    SHT_LLVM_BB_ADDR_MAP = 0x6fff_4c0a,
    /// Device images.
    SHT_LLVM_OFFLOADING = 0x6fff_4c0b,
    /// Bitcode for link-time optimisation.
    SHT_LLVM_LTO = 0x6fff_4c0c,
    /// The sizes of jump tables.
    SHT_LLVM_JT_SIZES = 0x6fff_4c0d,
    /// A jump table for control-flow integrity.
    SHT_LLVM_CFI_JUMP_TABLE = 0x6fff_4c0e,
    /// The static call graph, which has no weights.
    SHT_LLVM_CALL_GRAPH = 0x6fff_4c0f,
}
