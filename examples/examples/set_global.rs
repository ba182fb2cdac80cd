//! Sets a 32-bit global in an image before it is loaded, as a GPU runtime does.
//!
//! `cargo run --example set_global -- kernels.co debug_level 3 traced.co`

use elfkit_core::Elf;
use elfkit_core::edit::Editor;
use elfkit_core::write::Encoder;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, name, value, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: set_global IN SYMBOL NUMBER OUT".into());
    };
    let image = std::fs::read(input)?;
    let mut editor = Editor::new(&Elf::parse(&image)?);
    let mut bytes = Encoder::new(editor.format());
    bytes.u32(value.parse()?);
    editor.patch_symbol(name, &bytes.into_bytes())?;
    Ok(std::fs::write(output, editor.into_bytes()?)?)
}
