//! LLVM's ELF sections, call-graph profiles and offload containers.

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

pub mod offload;

use elfkit_core::plugin::Plugin;

/// The plugins of this crate.
pub static PLUGINS: &[&dyn Plugin] = &[];
