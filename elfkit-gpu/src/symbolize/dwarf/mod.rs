//! DWARF: line rows and paths from gimli, and chains of inlined calls from addr2line.

mod budget;
mod debug_info;
mod index;
mod inlining;
mod line_table;
mod relocation;
mod sections;

pub(super) use debug_info::DebugInfo;
pub(super) use relocation::{Field, relocate};
pub(super) use sections::Sections;
