//! Finding the kernels of an image.

use elfkit_amdgpu::hsa::CodeObject;
use elfkit_amdgpu::pal;
use elfkit_core::{Elf, Result};
use elfkit_gen_debug::{Binary, BinaryKind};

use super::view::{Kernel, Origin};
use crate::image::Image;

impl Image<'_> {
    /// Its kernels, sorted by name. Bitcode and the code of other vendors have none.
    ///
    /// A damaged kernel is listed too, with its [`error`](Kernel::error).
    pub fn kernels(&self) -> Result<Vec<Kernel<'_>>> {
        Kernel::all_in(self.data()).map_err(|error| self.locate(error))
    }
}

impl<'a> Kernel<'a> {
    /// The kernels of one device binary, sorted by name. It does not look into containers.
    ///
    /// A damaged kernel is listed too, with its [`error`](Self::error).
    pub fn all_in(data: &'a [u8]) -> Result<Vec<Self>> {
        if BinaryKind::of(data).is_some() {
            let mut kernels = Binary::parse(data)?.kernels()?;
            kernels.sort_by(|one, other| one.name().cmp(&other.name()));
            return Ok(kernels.into_iter().map(|kernel| Self(Origin::Intel(kernel))).collect());
        }
        if !data.starts_with(&Elf::MAGIC) {
            return Ok(Vec::new());
        }
        let elf = Elf::parse(data)?;
        if let Some(object) = elf.decode::<CodeObject<'_>>()? {
            return Ok(object
                .kernels()?
                .into_iter()
                .map(|kernel| Self(Origin::Hsa(kernel)))
                .collect());
        }
        let Some(metadata) = elf.decode::<pal::Metadata<'_>>()? else { return Ok(Vec::new()) };
        let mut stages: Vec<_> = metadata.hardware_stages().collect();
        stages.sort_by_key(pal::Stage::entry_symbol);
        let with_symbol = |stage: pal::Stage<'a>| {
            let entry = elf.symbol(stage.entry_symbol())?;
            Ok(Self(Origin::Pal(stage, entry.map(|entry| entry.symbol()))))
        };
        stages.into_iter().map(with_symbol).collect()
    }
}
