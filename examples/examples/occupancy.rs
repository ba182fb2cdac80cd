//! Shows how the work-group size changes the occupancy of each kernel in a code object.
//!
//! `cargo run --example occupancy -- tests/fixtures/offload/omp-llvm15.co`

use elfkit_amdgpu::hsa::{CodeObject, Resource};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: occupancy CODE_OBJECT")?;
    let bytes = std::fs::read(path)?;
    for kernel in CodeObject::parse(&bytes)?.kernels()? {
        println!("{}", kernel.name());
        for size in [64, 128, 256, 512, 1024] {
            let is_allowed = match kernel.required_workgroup_size() {
                Some(sides) => sides.into_iter().fold(1, u64::saturating_mul) == size,
                None => Some(size) <= kernel.max_workgroup_size(),
            };
            if let Some(occupancy) = kernel.occupancy_at(size, 0).filter(|_| is_allowed) {
                let (waves, most) = (occupancy.waves(), occupancy.max_waves());
                let limit = occupancy.limit().map_or("nothing", Resource::name);
                println!("  {size:4} work-items: {waves} of {most} waves, limited by {limit}");
            }
        }
    }
    Ok(())
}
