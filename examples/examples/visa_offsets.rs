//! Prints the vISA instruction at a GEN offset, the rest of its code, and the live variables.
//!
//! `cargo run --example visa_offsets -- tests/fixtures/gen/poly-bmg-2.40.apply.visadbg 0x2c0`

use std::error::Error;

use elfkit_gen_debug::VisaMap;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, offset] = &arguments[..] else {
        return Err("usage: visa_offsets BLOB 0xOFFSET".into());
    };
    let offset = u64::from_str_radix(offset.trim_start_matches("0x"), 16)?;
    let bytes = std::fs::read(path)?;
    let map = VisaMap::parse(&bytes)?;

    let position = map.locate(offset).ok_or("the offset is outside the code")?;
    let object = position.object();
    println!("object {}", object.name());
    if let Some(subroutine) = position.subroutine() {
        println!("subroutine {}", subroutine.name);
    }
    let index = position.visa_index().ok_or("the prologue has no vISA index")?;
    for range in object.ranges(index) {
        println!("vISA instruction {index} at {range:#x?}");
    }
    for variable in &object.stored().variables {
        if let Some(location) = position.variable(variable.name)? {
            println!("{} is in {location}", variable.name);
        }
    }
    Ok(())
}
