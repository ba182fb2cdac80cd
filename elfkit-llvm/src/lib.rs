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

pub mod abi;
#[cfg(feature = "alloc")]
pub mod address_map;
#[cfg(feature = "alloc")]
pub mod cg_profile;
pub mod linker_input;
pub mod offload;
#[cfg(feature = "alloc")]
pub mod stack_sizes;

#[cfg(feature = "alloc")]
mod code_records;
#[cfg(feature = "alloc")]
mod relocated;
mod sections;

use elfkit_core::plugin::Plugin;

/// The plugins of this crate.
pub static PLUGINS: &[&dyn Plugin] = &[
    #[cfg(feature = "alloc")]
    &cg_profile::CallGraphProfilePlugin,
    #[cfg(feature = "alloc")]
    &address_map::AddressMapPlugin,
    #[cfg(feature = "alloc")]
    &stack_sizes::StackSizesPlugin,
    &linker_input::DependentLibrariesPlugin,
    &linker_input::LinkerOptionsPlugin,
];
