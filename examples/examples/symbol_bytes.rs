//! Reads a global from a GPU image without loading it.
//!
//! `cargo run --example symbol_bytes -- tests/fixtures/elf/amdgpu.so vec_add_kern_desc`

use elfkit_core::Elf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, name] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: symbol_bytes FILE SYMBOL".into());
    };
    let image = std::fs::read(path)?;
    match Elf::parse(&image)?.symbol_bytes(name)? {
        Some(bytes) => println!("{name}: {bytes:02x?}"),
        None => println!("{name} is not defined, or has no bytes in the file"),
    }
    Ok(())
}
