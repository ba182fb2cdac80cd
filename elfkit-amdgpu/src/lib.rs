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

#[cfg(feature = "alloc")]
pub mod capture;
pub mod hsa;
pub mod msgpack;
pub mod note;
pub mod openmp;
#[cfg(feature = "alloc")]
pub mod pal;
#[cfg(feature = "alloc")]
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
    #[cfg(feature = "alloc")]
    &rgp::RgpPlugin,
];
