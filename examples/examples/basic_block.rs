//! Finds the basic block that holds an address of a linked file.
//!
//! `cargo run --example basic_block -- tests/fixtures/llvm/blocks-v4.elf 0x10d8`

use elfkit_core::Elf;
use elfkit_llvm::address_map::AddressMap;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, address] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: basic_block FILE 0xADDRESS".into());
    };
    let address = u64::from_str_radix(address.trim_start_matches("0x"), 16)?;
    let bytes = std::fs::read(path)?;
    let map: AddressMap<'_> = Elf::parse(&bytes)?.decode()?.ok_or("no address map")?;
    for function in &map {
        let function = function?;
        for range in &function.ranges {
            let offset = address.wrapping_sub(range.address);
            if let Some(block) =
                range.blocks.iter().find(|b| offset.wrapping_sub(b.offset) < b.size)
            {
                let name = function.function.map(|symbol| symbol.name()).transpose()?;
                println!("block {} of {}", block.id, name.unwrap_or("?".into()));
                return Ok(());
            }
        }
    }
    Err("no block holds the address".into())
}
