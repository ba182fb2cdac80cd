//! The files in which Intel's compiler and driver hand out kernels.

pub(crate) mod binary;
pub(crate) mod debug_data;
mod describe;
pub(crate) mod kernel;
pub(crate) mod kernel_maps;
pub(crate) mod patch_tokens;
pub(crate) mod plugin;
pub(crate) mod target;
mod ze_info;
pub(crate) mod zebin;
