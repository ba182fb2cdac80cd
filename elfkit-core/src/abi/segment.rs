//! Constants of program headers.

use super::header::{EM_ARM, EM_MIPS, EM_RISCV, Machine};

open_type! {
    /// `p_type`: what a segment describes.
    SegmentType(u32)
}

constants! {
    SegmentType, common_segment_type_name:
    PT_NULL = 0, PT_LOAD = 1, PT_DYNAMIC = 2, PT_INTERP = 3, PT_NOTE = 4, PT_SHLIB = 5, PT_PHDR = 6,
    PT_TLS = 7, PT_GNU_EH_FRAME = 0x6474e550, PT_GNU_STACK = 0x6474e551,
    PT_GNU_RELRO = 0x6474e552, PT_GNU_PROPERTY = 0x6474e553, PT_GNU_SFRAME = 0x6474e554,
}

constants! {
    SegmentType, arm_segment_type_name:
    PT_ARM_EXIDX = 0x70000001,
}

constants! {
    SegmentType, mips_segment_type_name:
    PT_MIPS_REGINFO = 0x70000000, PT_MIPS_OPTIONS = 0x70000002, PT_MIPS_ABIFLAGS = 0x70000003,
}

constants! {
    SegmentType, riscv_segment_type_name:
    PT_RISCV_ATTRIBUTES = 0x70000003,
}

impl SegmentType {
    /// The name of the constant on `machine`, if it has one.
    pub fn name(self, machine: Machine) -> Option<&'static str> {
        common_segment_type_name(self).or_else(|| match machine {
            EM_ARM => arm_segment_type_name(self),
            EM_MIPS => mips_segment_type_name(self),
            EM_RISCV => riscv_segment_type_name(self),
            _ => None,
        })
    }
}

flags! {
    /// `p_flags`.
    SegmentFlags(u32):
    PF_R = 0x4 "read", PF_W = 0x2 "write", PF_X = 0x1 "exec",
}

pub(crate) const PN_XNUM: u16 = 0xffff;
