//! What a kernel needs, whoever built it.

use elfkit_amdgpu::hsa::{self, Occupancy};
use elfkit_amdgpu::openmp::Settings;
use elfkit_amdgpu::pal;
use elfkit_core::read::Symbol;
use elfkit_core::{Error, Name, Result};
use elfkit_gen_debug as intel;

use super::argument::Argument;

/// Who makes the GPU that a [`Kernel`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// An HSA kernel or a PAL hardware stage.
    Amd,
    /// A kernel of a zebin, a patch-token binary or debug data.
    Intel,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a list holds one kind, and the largest is common")]
pub(super) enum Origin<'a> {
    Hsa(hsa::Kernel<'a>),
    /// With its entry symbol, if that is defined.
    Pal(pal::Stage<'a>, Option<Symbol<'a>>),
    Intel(intel::Kernel<'a>),
}

/// A kernel of any vendor. A value is `None` where the file does not say.
#[derive(Clone, Debug)]
pub struct Kernel<'a>(pub(super) Origin<'a>);

impl<'a> Kernel<'a> {
    /// Its name, mangled, without `.kd`.
    pub fn name(&self) -> Name<'_> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.name(),
            Origin::Pal(stage, _) => stage.entry_symbol(),
            Origin::Intel(kernel) => kernel.name(),
        }
    }

    /// Why some of its values are missing, if its descriptor or its record is damaged.
    pub fn error(&self) -> Option<&Error> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.error(),
            Origin::Pal(..) => None,
            Origin::Intel(kernel) => kernel.error(),
        }
    }

    /// Who makes its GPU.
    pub fn vendor(&self) -> Vendor {
        if self.intel().is_some() { Vendor::Intel } else { Vendor::Amd }
    }

    /// All that is known of an AMD HSA kernel, such as its descriptor.
    pub fn hsa(&self) -> Option<&hsa::Kernel<'a>> {
        if let Origin::Hsa(kernel) = &self.0 { Some(kernel) } else { None }
    }

    /// All that is known of a hardware stage of an AMD PAL pipeline.
    pub fn pal(&self) -> Option<&pal::Stage<'a>> {
        if let Origin::Pal(stage, _) = &self.0 { Some(stage) } else { None }
    }

    /// All that is known of an Intel kernel, such as its debug info.
    pub fn intel(&self) -> Option<&intel::Kernel<'a>> {
        if let Origin::Intel(kernel) = &self.0 { Some(kernel) } else { None }
    }

    /// The value of its function symbol.
    pub fn address(&self) -> Option<u64> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.address(),
            Origin::Pal(_, symbol) => symbol.map(|symbol| symbol.value()),
            Origin::Intel(_) => None,
        }
    }

    /// The size of its code in bytes.
    pub fn code_size(&self) -> Option<u64> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.code_size(),
            Origin::Pal(_, symbol) => symbol.map(|symbol| symbol.size()),
            Origin::Intel(kernel) => kernel.code().map(|code| code.len() as u64),
        }
    }

    /// The work-items that run in lockstep: AMD's wavefront size, Intel's SIMD size.
    pub fn simd_width(&self) -> Option<u64> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.wavefront_size(),
            Origin::Pal(stage, _) => stage.wavefront_size(),
            Origin::Intel(kernel) => kernel.simd_size().map(u64::from),
        }
    }

    /// AMD's VGPRs, Intel's GRFs.
    pub fn vector_registers(&self) -> Option<u64> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.vgpr_count(),
            Origin::Pal(stage, _) => stage.vgpr_count(),
            Origin::Intel(kernel) => kernel.grf_count().map(u64::from),
        }
    }

    /// AMD's SGPRs.
    pub fn scalar_registers(&self) -> Option<u64> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.sgpr_count(),
            Origin::Pal(stage, _) => stage.sgpr_count(),
            Origin::Intel(_) => None,
        }
    }

    /// Whether the compiler ran out of registers.
    pub fn spills(&self) -> Option<bool> {
        let kernel = self.hsa()?;
        kernel.vgpr_spill_count().max(kernel.sgpr_spill_count()).map(|count| count > 0)
    }

    /// The bytes of static shared memory for each work-group: AMD's LDS, Intel's SLM.
    pub fn shared_memory_size(&self) -> Option<u64> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.lds_size(),
            Origin::Pal(stage, _) => stage.lds_size(),
            Origin::Intel(kernel) => kernel.slm_size().map(u64::from),
        }
    }

    /// The bytes of scratch memory for each work-item. An Intel thread's are divided among its lanes.
    pub fn scratch_size(&self) -> Option<u64> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.scratch_size(),
            Origin::Pal(stage, _) => stage.scratch_memory_size(),
            Origin::Intel(kernel) => {
                let width = self.simd_width().filter(|&width| width > 0)?;
                Some(u64::from(kernel.scratch_size()?).div_ceil(width))
            }
        }
    }

    /// Whether its stack can grow beyond [`scratch_size`](Self::scratch_size).
    pub fn uses_dynamic_stack(&self) -> Option<bool> {
        self.hsa()?.dynamic_stack()
    }

    /// The largest work-group that it can be launched with.
    pub fn max_workgroup_size(&self) -> Option<u64> {
        self.hsa()?.max_workgroup_size()
    }

    /// The work-group that it must be launched with.
    pub fn required_workgroup_size(&self) -> Option<[u64; 3]> {
        match &self.0 {
            Origin::Hsa(kernel) => kernel.required_workgroup_size(),
            Origin::Pal(stage, _) => stage.threadgroup_dimensions(),
            Origin::Intel(kernel) => {
                kernel.required_workgroup_size().map(|size| size.map(u64::from))
            }
        }
    }

    /// How many of its waves fit on a SIMD unit, and what limits them.
    pub fn occupancy(&self) -> Option<Occupancy> {
        self.hsa()?.occupancy()
    }

    /// The size of its argument buffer in bytes.
    pub fn arguments_size(&self) -> Option<u64> {
        self.hsa()?.kernarg_size()
    }

    /// The alignment of its argument buffer.
    pub fn arguments_alignment(&self) -> Option<u64> {
        self.hsa()?.kernarg_align()
    }

    /// Its arguments in order, hidden ones too.
    pub fn arguments(&self) -> Option<Vec<Argument<'_>>> {
        Some(self.hsa()?.arguments()?.iter().map(Argument::of_hsa).collect())
    }

    /// Its OpenMP launch settings: `Ok(None)` if it is not OpenMP, an error if they are invalid.
    pub fn openmp(&self) -> Result<Option<Settings>> {
        self.hsa().map_or(Ok(None), hsa::Kernel::openmp)
    }
}
