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

pub mod abi;

#[cfg(feature = "alloc")]
mod blob;
#[cfg(feature = "yaml")]
mod container;
#[cfg(feature = "alloc")]
mod map;

use elfkit_core::plugin::Plugin;

#[cfg(feature = "yaml")]
pub use container::{
    binary::{Binary, BinaryKind},
    debug_data::ProgramDebugData,
    kernel::Kernel,
    kernel_maps::KernelMaps,
    patch_tokens::PatchTokens,
    plugin::GenDebugPlugin,
    target::Target,
    zebin::Zebin,
};
#[cfg(feature = "alloc")]
pub use {
    blob::layout::Layout,
    blob::records::{
        ChannelEnable, DebugInfo, Frame, Interval, Location, MapEntry, Object, RegisterFile, Save,
        SavePoint, Subroutine, Variable,
    },
    map::object_map::{GenOffsets, GenToSize, GenToVisa, ObjectMap, Position, Ranges, VisaToGen},
    map::visa_map::{Objects, VisaMap},
};

/// The plugins of this crate.
pub static PLUGINS: &[&dyn Plugin] = &[
    #[cfg(feature = "yaml")]
    &GenDebugPlugin,
];
