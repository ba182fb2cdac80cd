//! Read, search, build and edit ELF files.

#![no_std]
#![forbid(unsafe_code)]
// File values are `u64` and untrusted, and there is no 32-bit host to test on.
#![cfg_attr(
    not(test),
    deny(
        clippy::arithmetic_side_effects,
        clippy::cast_possible_truncation,
        clippy::indexing_slicing
    )
)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod abi;
#[cfg(feature = "alloc")]
pub mod edit;
pub mod lookup;
pub mod plugin;
pub mod read;
pub mod report;
pub mod sink;
#[cfg(feature = "alloc")]
pub mod write;
#[cfg(feature = "yaml")]
pub mod yaml;

mod bytes;
mod cursor;
mod error;
mod format;
#[cfg(feature = "alloc")]
mod inflate;
mod limits;
mod name;
mod record;
mod simd;

pub use cursor::Cursor;
pub use error::{Error, ErrorKind, Result};
pub use format::Format;
pub use limits::Limits;
pub use name::Name;
pub use read::elf::Elf;
