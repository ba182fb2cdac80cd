//! What a driver says about a pipeline.

use std::ffi::c_void;

use elfkit_amdgpu::pal::ApiStage;
use elfkit_amdgpu::rgp::{Record, Shader};
use elfkit_core::Name;

use super::constants::{api_stage, hardware_stage};
use crate::boundary::growable::{self, growable};
use crate::boundary::pointers::{borrow, elfkit_str};
use crate::boundary::status::{ELFKIT_UNSUPPORTED, Failure, Outcome};

/// Flag of a record: it holds one shader of a ray-tracing pipeline.
pub const ELFKIT_RECORD_RAY_TRACING: u32 = 1;
/// Flag of a shader: it was merged into a later one on its hardware stage, and has no code.
pub const ELFKIT_SHADER_COMBINED: u32 = 1;
/// Flag of a shader: this intersection shader is the driver's traversal shader.
pub const ELFKIT_SHADER_TRAVERSAL: u32 = 2;
/// Flag of a shader: write `lds_size` even if it is 0.
pub const ELFKIT_SHADER_HAS_LDS_SIZE: u32 = 4;

/// One shader of a pipeline. Of a combined one, only the stages, flags and hash are read.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct elfkit_rgp_shader {
    pub struct_size: usize,
    /// An `ELFKIT_STAGE_` value.
    pub stage: u32,
    /// An `ELFKIT_HW_STAGE_` value.
    pub hw_stage: u32,
    /// `ELFKIT_SHADER_` flags.
    pub flags: u32,
    pub wavefront_size: u32,
    /// The application's hash of it.
    pub hash: u64,
    /// Its GPU address. The object keeps the distances between shaders, as zeros.
    pub base_address: u64,
    pub code: *const c_void,
    pub code_size: usize,
    /// For ray tracing only: its entry symbol, of 1 to 31 bytes.
    pub symbol: elfkit_str,
    pub sgpr_count: u32,
    pub vgpr_count: u32,
    pub scratch_memory_size: u32,
    /// Outside of ray tracing, 0 is left out unless `ELFKIT_SHADER_HAS_LDS_SIZE` is set.
    pub lds_size: u32,
    /// For ray tracing only: its stack frame in bytes.
    pub stack_size: u64,
}
growable!(elfkit_rgp_shader up to stack_size: u64);

/// The shaders of one pipeline.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct elfkit_rgp_record {
    pub struct_size: usize,
    /// The object's `e_flags`, such as `ELFKIT_RGP_GFX11`.
    pub elf_flags: u32,
    /// `ELFKIT_RECORD_` flags.
    pub flags: u32,
    /// The driver's hash of the pipeline, by which a capture refers to the object.
    pub pipeline_hash: [u64; 2],
    /// One for each API stage, in any order, all with the same `struct_size`.
    pub shaders: *const elfkit_rgp_shader,
    pub shader_count: usize,
}
growable!(elfkit_rgp_record up to shader_count: usize);

fn check_flags(flags: u32, known: u32, of: &str) -> Outcome {
    match flags & !known {
        0 => Ok(()),
        bits => {
            Err(Failure::new(ELFKIT_UNSUPPORTED, &format_args!("{of}: unknown flags {bits:#x}")))
        }
    }
}

impl elfkit_rgp_shader {
    /// # Safety
    ///
    /// Its pointers follow the header's rules, for `'a`.
    unsafe fn borrow<'a>(&self, ray_tracing: bool) -> Outcome<Shader<'a>> {
        let known = ELFKIT_SHADER_COMBINED | ELFKIT_SHADER_TRAVERSAL | ELFKIT_SHADER_HAS_LDS_SIZE;
        check_flags(self.flags, known, "elfkit_rgp_shader")?;
        let has = |flag| self.flags & flag != 0;
        let (stage, hw_stage) = (api_stage(self.stage)?, hardware_stage(self.hw_stage)?);
        if has(ELFKIT_SHADER_COMBINED) {
            return Ok(Shader::combined(stage, hw_stage, self.hash));
        }
        // SAFETY: passed on to the caller.
        let code = unsafe { borrow(self.code, self.code_size, "code") }?;
        let mut shader = Shader::new(stage, hw_stage, self.hash)
            .with_code(self.base_address, code)
            .with_registers(self.sgpr_count, self.vgpr_count)
            .with_scratch_memory_size(self.scratch_memory_size)
            .with_wavefront_size(self.wavefront_size);
        shader.is_traversal = has(ELFKIT_SHADER_TRAVERSAL);
        if ray_tracing || self.lds_size != 0 || has(ELFKIT_SHADER_HAS_LDS_SIZE) {
            shader = shader.with_lds_size(self.lds_size);
        }
        if ray_tracing {
            // SAFETY: passed on to the caller.
            shader.symbol = Some(Name::new(unsafe { self.symbol.borrow("symbol") }?));
            shader.stack_size = Some(self.stack_size);
        }
        Ok(shader)
    }
}

impl elfkit_rgp_record {
    /// # Safety
    ///
    /// Its pointers, and those of its shaders, follow the header's rules, for `'a`.
    pub(super) unsafe fn borrow<'a>(&self) -> Outcome<Record<'a>> {
        check_flags(self.flags, ELFKIT_RECORD_RAY_TRACING, "elfkit_rgp_record")?;
        if self.shader_count > ApiStage::ALL.len() {
            return Err(Failure::argument("shader_count", "more shaders than there are stages"));
        }
        let mut record = Record::new(self.elf_flags, self.pipeline_hash);
        record.ray_tracing = self.flags & ELFKIT_RECORD_RAY_TRACING != 0;
        // SAFETY: passed on to the caller.
        unsafe {
            for shader in growable::read_array(self.shaders, self.shader_count)? {
                record.shaders.push(shader.borrow(record.ray_tracing)?);
            }
        }
        Ok(record)
    }
}
