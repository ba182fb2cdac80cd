//! ELF's constants, under their gABI names.
//!
//! Each is a `const` of an open newtype, so unknown values pass through and an extension can add
//! its own in the same style:
//!
//! ```
//! use elfkit_core::abi::{EM_X86_64, SHT_SYMTAB, SectionType};
//!
//! const SHT_MY_TAGS: SectionType = SectionType(0x8000_0001);
//! assert_eq!(SHT_SYMTAB.name(EM_X86_64), Some("SHT_SYMTAB"));
//! assert_eq!(SHT_MY_TAGS.name(EM_X86_64), None);
//! ```

#[macro_use]
mod macros;

mod dynamic;
mod header;
mod note;
mod relocation;
mod section;
mod segment;
mod symbol;

pub use dynamic::*;
pub use header::*;
pub use note::*;
pub use relocation::*;
pub use section::*;
pub use segment::*;
pub use symbol::*;
