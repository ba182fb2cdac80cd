//! Intel GPU binaries and the vISA debug info that maps VISA to GEN offsets.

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

use elfkit_core::plugin::Plugin;

/// The plugins of this crate.
pub static PLUGINS: &[&dyn Plugin] = &[];
