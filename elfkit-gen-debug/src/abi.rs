//! The constants of Intel's ELF files.

use elfkit_core::abi::{FileType, Machine, NoteType, SectionType};

/// The machine of the DWARF file that each kernel has in program debug data.
pub const EM_INTEL_GEN: Machine = Machine(182);

/// The file type of a patch-token ELF.
pub const ET_OPENCL_EXECUTABLE: FileType = FileType(0xff04);

macro_rules! constants {
    ($type:ident, $names:ident: $(#[$doc:meta] $name:ident = $value:literal,)*) => {
        $(#[$doc] pub const $name: $type = $type($value);)*

        #[cfg(feature = "yaml")]
        pub(crate) fn $names(value: $type) -> Option<&'static str> {
            match value {
                $($name => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

constants! { SectionType, patch_token_section_name:
    /// The kernels of a patch-token ELF.
    SHT_OPENCL_DEV_BINARY = 0xff00_0005,
    /// The build options in a patch-token ELF.
    SHT_OPENCL_OPTIONS = 0xff00_0006,
    /// The program debug data in a patch-token ELF.
    SHT_OPENCL_DEV_DEBUG = 0xff00_0008,
    /// The SPIR-V in a patch-token ELF.
    SHT_OPENCL_SPIRV = 0xff00_0009,
}

constants! { SectionType, zebin_section_name:
    /// The SPIR-V in a zebin.
    SHT_ZEBIN_SPIRV = 0xff00_0009,
    /// The YAML that describes a zebin's kernels.
    SHT_ZEBIN_ZEINFO = 0xff00_0011,
    /// Data for the GTPin instrumenter.
    SHT_ZEBIN_GTPIN_INFO = 0xff00_0012,
    /// vISA assembly.
    SHT_ZEBIN_VISA_ASM = 0xff00_0013,
    /// Build options and the like.
    SHT_ZEBIN_MISC = 0xff00_0014,
}

constants! { NoteType, note_name:
    /// The product.
    NT_INTELGT_PRODUCT_FAMILY = 1,
    /// The architecture.
    NT_INTELGT_GFXCORE_FAMILY = 2,
    /// Flags about the target.
    NT_INTELGT_TARGET_METADATA = 3,
    /// The version of the format, as text.
    NT_INTELGT_ZEBIN_VERSION = 4,
    /// The version of the vISA calling convention.
    NT_INTELGT_VISA_ABI_VERSION = 5,
    /// The IP version of the GPU.
    NT_INTELGT_PRODUCT_CONFIG = 6,
    /// The version of the detection of indirect accesses.
    NT_INTELGT_INDIRECT_ACCESS_DETECTION_VERSION = 7,
    /// The major version of the buffer of indirect accesses.
    NT_INTELGT_INDIRECT_ACCESS_BUFFER_MAJOR_VERSION = 8,
}
