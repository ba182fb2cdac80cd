//! Writing new files.
//!
//! A [`Builder`] collects sections and symbols, which name each other by handles. Indices, offsets,
//! addresses and the tables that hold them are worked out when the file is written.
//!
//! ```
//! use elfkit_core::abi::{EM_X86_64, STT_OBJECT};
//! use elfkit_core::write::{Builder, NewSection, NewSymbol};
//! use elfkit_core::{Elf, Format};
//!
//! let mut file = Builder::relocatable(Format::Elf64Le, EM_X86_64);
//! let data = file.add_section(NewSection::data(".data", &[42, 0, 0, 0]).with_alignment(4));
//! file.add_symbol(NewSymbol::new("answer").in_section(data, 0).with_size(4).with_type(STT_OBJECT));
//! let bytes = file.into_bytes()?;
//!
//! assert_eq!(Elf::parse(&bytes)?.symbol_bytes("answer")?, Some(&[42, 0, 0, 0][..]));
//! # Ok::<(), elfkit_core::Error>(())
//! ```

mod builder;
mod contents;
pub(crate) mod draft;
mod dynamic;
mod encoder;
mod handle;
mod hash_table;
pub(crate) mod headers;
mod index_map;
pub(crate) mod layout;
mod name_index;
pub(crate) mod numbering;
pub(crate) mod refusal;
pub(crate) mod relocation;
mod removal;
pub(crate) mod section;
mod section_search;
mod segment;
pub(crate) mod sparse;
pub(crate) mod strings;
pub(crate) mod symbol;
pub(crate) mod tables;

pub use builder::Builder;
pub use contents::{Contents, IndexEncoding};
pub use draft::Draft;
pub use dynamic::{DynamicValue, HashStyle};
pub use encoder::Encoder;
pub use handle::{Reference, SectionId, SymbolId};
pub use index_map::IndexMap;
pub use relocation::NewRelocation;
pub use section::NewSection;
pub use segment::NewSegment;
pub use symbol::NewSymbol;
