//! RGP code objects: the ELF files in which a driver hands shaders to Radeon GPU Profiler.

mod generation;
mod read;
mod record;

pub use generation::Generation;
pub use read::RgpPlugin;
pub use record::{Record, Shader};
