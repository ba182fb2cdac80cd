//! Packs a shader as an RGP code object and writes a capture around it, as a driver does.
//!
//! `cargo run --example write_capture -- frame.rgp`

use std::fs::{self, File};
use std::io::BufWriter;

use elfkit_amdgpu::capture::{
    ApiInfo, AsicInfo, CaptureWriter, CpuInfo, EVENT_LOAD, FileHeader, LoaderEvent, PsoCorrelation,
};
use elfkit_amdgpu::pal::{ApiStage, HardwareStage};
use elfkit_amdgpu::rgp::{Generation, Record, Shader};

const GENERATION: Generation = Generation::Gfx10_3;
const PIPELINE_HASH: [u64; 2] = [0x5eed, 0x5eed];
const GPU_ADDRESS: u64 = 0x8000_0001_0000;
const S_ENDPGM: [u8; 4] = [0x00, 0x00, 0x81, 0xbf];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: write_capture OUT.rgp")?;

    let mut record = Record::new(GENERATION.flags(), PIPELINE_HASH);
    record.shaders.push(
        Shader::new(ApiStage::Compute, HardwareStage::Cs, 0xc0de)
            .with_code(GPU_ADDRESS, &S_ENDPGM)
            .with_registers(16, 4)
            .with_scratch_memory_size(0)
            .with_wavefront_size(32),
    );
    let mut object = Vec::new();
    for warning in record.write_to(&mut object)? {
        eprintln!("warning: {warning}");
    }

    let mut asic = AsicInfo::default();
    asic.gpu_name = Some("NAVI21".into());
    asic.gfxip_level = Some(GENERATION.gfxip_level());

    let mut capture =
        CaptureWriter::new(BufWriter::new(File::create(path)?), &FileHeader::default())?;
    capture.write_cpu(&CpuInfo::from_cpuinfo(&fs::read_to_string("/proc/cpuinfo")?)?)?;
    capture.write_asic(&asic)?;
    capture.write_api(&ApiInfo::default())?;
    capture.write_code_objects(&[object])?;
    capture.write_loader_events(&[LoaderEvent::new(EVENT_LOAD, GPU_ADDRESS, PIPELINE_HASH, 0)])?;
    capture.write_pso_correlations(&[PsoCorrelation::new(0x5eed, PIPELINE_HASH, "clear")])?;
    capture.finish()?;
    Ok(())
}
