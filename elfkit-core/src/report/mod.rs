//! Descriptions of ELF's own tables, as `elfkit-dump` prints them.

#[cfg(feature = "alloc")]
mod contents;
mod headers;
mod linking;
mod notes;
mod reporter;
#[cfg(feature = "alloc")]
mod symbols;

pub use reporter::Report;
