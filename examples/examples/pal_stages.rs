//! Lists the hardware stages and register settings of a PAL code object.
//!
//! `cargo run --example pal_stages -- tests/fixtures/rgp/pal-v2-mc11.o`

use elfkit_amdgpu::pal::Metadata;
use elfkit_core::Elf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args().nth(1).ok_or("usage: pal_stages FILE")?)?;
    let metadata: Metadata = Elf::parse(&bytes)?.decode()?.ok_or("the file has no PAL metadata")?;
    for pipeline in metadata.pipelines() {
        for stage in pipeline.hardware_stages() {
            let (sgprs, vgprs) = (stage.sgpr_count().unwrap_or(0), stage.vgpr_count().unwrap_or(0));
            println!("{}: {}, {sgprs} SGPRs, {vgprs} VGPRs", stage.stage(), stage.entry_symbol());
        }
        for register in pipeline.registers() {
            let name = register.name().unwrap_or_else(|| format!("{:#x}", register.number()));
            println!("{name} = {:#x}", register.value());
        }
    }
    Ok(())
}
