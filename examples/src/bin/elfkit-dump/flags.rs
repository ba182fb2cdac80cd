//! What each group of flags implements, and what it is given.

use std::path::{Path, PathBuf};

use elfkit_core::{Elf, Limits};
use elfkit_gpu::{Device, Fit, Image};

use crate::output::Output;

/// The flags that more than one group reads.
#[derive(Clone)]
pub(crate) struct Shared {
    pub(crate) limits: Limits,
    /// `--device`, if it is well formed.
    pub(crate) device: Option<Device>,
    /// With `--image` too, how that image fits by its container's label.
    pub(crate) chosen_fit: Option<Fit>,
    /// `--visa-debug`.
    pub(crate) visa_debug: Vec<PathBuf>,
    /// How many inputs were named, readable or not.
    pub(crate) file_count: usize,
    /// `-a`: each group adds what the input has, and is silent about the rest.
    pub(crate) all: bool,
}

/// One input file, or with `--image` one image of it.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub(crate) path: &'a Path,
    pub(crate) data: &'a [u8],
    /// The image that `data` is, with its container's label.
    pub(crate) image: Option<&'a Image<'a>>,
    pub(crate) shared: &'a Shared,
}

/// A group of flags. Each pair of methods serves one scope; the first says if it was asked for.
pub(crate) trait Flags {
    fn reads_elf(&self) -> bool {
        false
    }

    /// Whether its ELF flags also apply to `data`, which is not ELF, through `dump_input`.
    fn also_reads(&self, _data: &[u8]) -> bool {
        false
    }

    /// Adds keys for an ELF file or archive member. Also called for `-a`.
    fn dump_elf(&self, _elf: &Elf<'_>, _shared: &Shared, _out: &mut Output) {}

    fn reads_input(&self) -> bool {
        false
    }

    /// Adds keys for a whole input of any kind. Also called for `-a`.
    fn dump_input(&self, _input: &Input<'_>, _out: &mut Output) {}

    fn reads_all_inputs(&self) -> bool {
        false
    }

    /// Prints records of its own, with [`Output::record`], after those of the single inputs.
    fn dump_all_inputs(&self, _inputs: &[Input<'_>], _out: &mut Output) {}
}
