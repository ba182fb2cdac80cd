//! The parts of a pipeline: API shaders, hardware stages and functions.

use core::iter::FusedIterator;

use elfkit_core::Name;

use super::fields::Fields;
use super::legacy;
use super::stage::{ApiStage, HardwareStage};
use crate::msgpack::{Items, View};

/// A shader as the application gave it: one entry of `.shaders`.
#[derive(Clone, Copy, Debug)]
pub struct ApiShader<'a> {
    pub(super) stage: ApiStage,
    pub(super) fields: Fields<'a>,
}

impl<'a> ApiShader<'a> {
    /// Its stage.
    pub fn stage(&self) -> ApiStage {
        self.stage
    }

    /// The application's hash of it.
    pub fn api_shader_hash(&self) -> Option<[u64; 2]> {
        self.fields
            .integers(".api_shader_hash")
            .or_else(|| self.fields.pairs.shader_hash(self.stage))
    }

    /// The hardware stages that it runs on.
    pub fn hardware_mapping(&self) -> MappedStages<'a> {
        MappedStages(self.fields.get(".hardware_mapping").and_then(|list| list.as_array()))
    }

    /// Its `.shader_subtype`, such as `RayGeneration`.
    pub fn subtype(&self) -> Option<Name<'a>> {
        self.fields.text(".shader_subtype")
    }

    /// The value under any key, given with its dot.
    pub fn get(&self, key: &str) -> Option<View<'a>> {
        self.fields.get(key)
    }
}

/// The hardware stages of an [`ApiShader`].
#[derive(Clone, Debug)]
pub struct MappedStages<'a>(Option<Items<'a>>);

impl Iterator for MappedStages<'_> {
    type Item = HardwareStage;

    fn next(&mut self) -> Option<HardwareStage> {
        self.0.as_mut()?.find_map(|item| {
            let key = item.as_text()?;
            HardwareStage::ALL.iter().copied().find(|stage| key == stage.key())
        })
    }
}

impl FusedIterator for MappedStages<'_> {}

/// The code and resources of one hardware stage: one entry of `.hardware_stages`.
#[derive(Clone, Copy, Debug)]
pub struct Stage<'a> {
    pub(super) stage: HardwareStage,
    pub(super) fields: Fields<'a>,
}

impl<'a> Stage<'a> {
    /// Which stage it is.
    pub fn stage(&self) -> HardwareStage {
        self.stage
    }

    /// The name of the symbol at which its code begins.
    pub fn entry_symbol(&self) -> Name<'a> {
        let named = [".entry_point_symbol", ".entry_point"]
            .into_iter()
            .find_map(|key| self.fields.text(key));
        named.unwrap_or(self.stage.default_symbol().into())
    }

    fn count(&self, key: &str, legacy_run: u32) -> Option<u64> {
        self.fields.integer(key).or_else(|| self.fields.pairs.of_stage(legacy_run, self.stage))
    }

    /// Scalar registers used.
    pub fn sgpr_count(&self) -> Option<u64> {
        self.count(".sgpr_count", legacy::USED_SGPRS)
    }

    /// Vector registers used.
    pub fn vgpr_count(&self) -> Option<u64> {
        self.count(".vgpr_count", legacy::USED_VGPRS)
    }

    /// Local data share in bytes.
    pub fn lds_size(&self) -> Option<u64> {
        self.count(".lds_size", legacy::LDS_SIZE)
    }

    /// Scratch memory in bytes.
    pub fn scratch_memory_size(&self) -> Option<u64> {
        self.count(".scratch_memory_size", legacy::SCRATCH_SIZE)
    }

    /// Threads in a wave.
    pub fn wavefront_size(&self) -> Option<u64> {
        self.fields.integer(".wavefront_size")
    }

    /// The size of a thread group in x, y and z.
    pub fn threadgroup_dimensions(&self) -> Option<[u64; 3]> {
        self.fields.integers(".threadgroup_dimensions")
    }

    /// The value under any key, given with its dot, such as `.wgp_mode` of version 3.
    pub fn get(&self, key: &str) -> Option<View<'a>> {
        self.fields.get(key)
    }
}

/// A function that shaders call, such as a ray-tracing shader: one entry of `.shader_functions`.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub(super) name: Name<'a>,
    pub(super) fields: Fields<'a>,
}

impl<'a> Function<'a> {
    /// The name of its symbol.
    pub fn name(&self) -> Name<'a> {
        self.name
    }

    /// Its `.shader_subtype`, such as `ClosestHit`.
    pub fn subtype(&self) -> Option<Name<'a>> {
        self.fields.text(".shader_subtype")
    }

    /// Its stack frame in bytes.
    pub fn stack_frame_size(&self) -> Option<u64> {
        self.fields.integer(".stack_frame_size_in_bytes")
    }

    /// Scalar registers used.
    pub fn sgpr_count(&self) -> Option<u64> {
        self.fields.integer(".sgpr_count")
    }

    /// Vector registers used.
    pub fn vgpr_count(&self) -> Option<u64> {
        self.fields.integer(".vgpr_count")
    }

    /// Local data share in bytes.
    pub fn lds_size(&self) -> Option<u64> {
        self.fields.integer(".lds_size")
    }

    /// The value under any key, given with its dot.
    pub fn get(&self, key: &str) -> Option<View<'a>> {
        self.fields.get(key)
    }
}
