//! The launch settings of an OpenMP kernel, read without loading and without an allocator.
//!
//! ```no_run
//! use elfkit_amdgpu::openmp::Settings;
//!
//! let bytes = std::fs::read("kernels.co")?;
//! let table = elfkit_core::Elf::parse(&bytes)?.lookup_table()?;
//! if let Some(settings) = Settings::find(&table, "__omp_offloading_fd01_2a_main_l7")? {
//!     println!("{} mode, {} threads", settings.mode().name(), settings.workgroup_size());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod globals;
mod settings;

pub use globals::{KernDesc, KernelEnvironment, Mode};
#[cfg(feature = "alloc")]
pub(crate) use settings::Global;
pub use settings::Settings;
