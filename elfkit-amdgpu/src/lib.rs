//! AMDGPU code objects, OpenMP kernel globals, PAL metadata and RGP captures.

#![no_std]
#![forbid(unsafe_code)]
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

pub mod capture;
pub mod hsa;
pub mod msgpack;
pub mod note;
pub mod openmp;
pub mod pal;
pub mod rgp;
pub mod target;

#[cfg(feature = "alloc")]
mod plugin;

use elfkit_core::plugin::Plugin;
#[cfg(feature = "alloc")]
pub use plugin::MetadataPlugin;

/// The plugins of this crate.
pub static PLUGINS: &[&dyn Plugin] = &[
    #[cfg(feature = "alloc")]
    &MetadataPlugin,
];
