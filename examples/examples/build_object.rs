//! Embeds a file in an x86-64 object, or in a shared object if OUT ends in `.so`.
//!
//! `cargo run --example build_object -- README.md readme libreadme.so`

use elfkit_core::Format;
use elfkit_core::abi::{EM_X86_64, STT_OBJECT};
use elfkit_core::write::{Builder, NewSection, NewSymbol};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, name, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: build_object FILE SYMBOL OUT".into());
    };
    let data = std::fs::read(input)?;
    let mut file = match output.ends_with(".so") {
        true => Builder::shared_object(Format::Elf64Le, EM_X86_64),
        false => Builder::relocatable(Format::Elf64Le, EM_X86_64),
    };
    let section = file.add_section(NewSection::read_only(".rodata", &data[..]).with_alignment(16));
    let symbol = NewSymbol::new(name).in_section(section, 0).with_type(STT_OBJECT);
    file.add_symbol(symbol.with_size(data.len() as u64));
    Ok(std::fs::write(output, file.into_bytes()?)?)
}
