//! The numbers by which C names generations and stages.

use elfkit_amdgpu::pal::{ApiStage, HardwareStage};
use elfkit_amdgpu::rgp::Generation;

use crate::boundary::status::{Failure, Outcome};

/// `elf_flags` of an RGP code object: GCN 3 and 4.
pub const ELFKIT_RGP_GFX8: u32 = 0x28;
/// `elf_flags` of an RGP code object: Vega.
pub const ELFKIT_RGP_GFX9: u32 = 0x2c;
/// `elf_flags` of an RGP code object: RDNA.
pub const ELFKIT_RGP_GFX10_1: u32 = 0x33;
/// `elf_flags` of an RGP code object: RDNA 2.
pub const ELFKIT_RGP_GFX10_3: u32 = 0x36;
/// `elf_flags` of an RGP code object: RDNA 3.
pub const ELFKIT_RGP_GFX11: u32 = 0x41;
/// `elf_flags` of an RGP code object: RDNA 3.5.
pub const ELFKIT_RGP_GFX11_5: u32 = 0x43;
/// `elf_flags` of an RGP code object: RDNA 4.
pub const ELFKIT_RGP_GFX12: u32 = 0x4e;

// cbindgen needs literals above.
const _: () = {
    assert!(ELFKIT_RGP_GFX8 == Generation::Gfx8.flags());
    assert!(ELFKIT_RGP_GFX9 == Generation::Gfx9.flags());
    assert!(ELFKIT_RGP_GFX10_1 == Generation::Gfx10_1.flags());
    assert!(ELFKIT_RGP_GFX10_3 == Generation::Gfx10_3.flags());
    assert!(ELFKIT_RGP_GFX11 == Generation::Gfx11.flags());
    assert!(ELFKIT_RGP_GFX11_5 == Generation::Gfx11_5.flags());
    assert!(ELFKIT_RGP_GFX12 == Generation::Gfx12.flags());
};

/// The stages as the application sees them.
pub const ELFKIT_STAGE_VERTEX: u32 = 1;
pub const ELFKIT_STAGE_HULL: u32 = 2;
pub const ELFKIT_STAGE_DOMAIN: u32 = 3;
pub const ELFKIT_STAGE_GEOMETRY: u32 = 4;
pub const ELFKIT_STAGE_PIXEL: u32 = 5;
pub const ELFKIT_STAGE_COMPUTE: u32 = 6;
pub const ELFKIT_STAGE_TASK: u32 = 7;
pub const ELFKIT_STAGE_MESH: u32 = 8;
pub const ELFKIT_STAGE_RAYGEN: u32 = 9;
pub const ELFKIT_STAGE_ANY_HIT: u32 = 10;
pub const ELFKIT_STAGE_CLOSEST_HIT: u32 = 11;
pub const ELFKIT_STAGE_MISS: u32 = 12;
pub const ELFKIT_STAGE_INTERSECTION: u32 = 13;
pub const ELFKIT_STAGE_CALLABLE: u32 = 14;

/// The stages of the hardware.
pub const ELFKIT_HW_STAGE_VS: u32 = 1;
pub const ELFKIT_HW_STAGE_LS: u32 = 2;
pub const ELFKIT_HW_STAGE_HS: u32 = 3;
pub const ELFKIT_HW_STAGE_ES: u32 = 4;
pub const ELFKIT_HW_STAGE_GS: u32 = 5;
pub const ELFKIT_HW_STAGE_PS: u32 = 6;
pub const ELFKIT_HW_STAGE_CS: u32 = 7;

pub(super) fn api_stage(number: u32) -> Outcome<ApiStage> {
    Ok(match number {
        ELFKIT_STAGE_VERTEX => ApiStage::Vertex,
        ELFKIT_STAGE_HULL => ApiStage::Hull,
        ELFKIT_STAGE_DOMAIN => ApiStage::Domain,
        ELFKIT_STAGE_GEOMETRY => ApiStage::Geometry,
        ELFKIT_STAGE_PIXEL => ApiStage::Pixel,
        ELFKIT_STAGE_COMPUTE => ApiStage::Compute,
        ELFKIT_STAGE_TASK => ApiStage::Task,
        ELFKIT_STAGE_MESH => ApiStage::Mesh,
        ELFKIT_STAGE_RAYGEN => ApiStage::RayGeneration,
        ELFKIT_STAGE_ANY_HIT => ApiStage::AnyHit,
        ELFKIT_STAGE_CLOSEST_HIT => ApiStage::ClosestHit,
        ELFKIT_STAGE_MISS => ApiStage::Miss,
        ELFKIT_STAGE_INTERSECTION => ApiStage::Intersection,
        ELFKIT_STAGE_CALLABLE => ApiStage::Callable,
        _ => return Err(Failure::argument("stage", format_args!("{number} is no ELFKIT_STAGE_"))),
    })
}

pub(super) fn hardware_stage(number: u32) -> Outcome<HardwareStage> {
    Ok(match number {
        ELFKIT_HW_STAGE_VS => HardwareStage::Vs,
        ELFKIT_HW_STAGE_LS => HardwareStage::Ls,
        ELFKIT_HW_STAGE_HS => HardwareStage::Hs,
        ELFKIT_HW_STAGE_ES => HardwareStage::Es,
        ELFKIT_HW_STAGE_GS => HardwareStage::Gs,
        ELFKIT_HW_STAGE_PS => HardwareStage::Ps,
        ELFKIT_HW_STAGE_CS => HardwareStage::Cs,
        _ => {
            return Err(Failure::argument(
                "hw_stage",
                format_args!("{number} is no ELFKIT_HW_STAGE_"),
            ));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stage_has_a_number() {
        assert_eq!(Vec::from_iter((0..99).flat_map(api_stage)), ApiStage::ALL);
        assert_eq!(Vec::from_iter((0..99).flat_map(hardware_stage)), HardwareStage::ALL);
    }
}
