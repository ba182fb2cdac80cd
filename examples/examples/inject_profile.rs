//! Puts measured calls into a program's objects, and writes them to a folder.
//!
//! `cargo run --example inject_profile -- tests/fixtures/llvm/src/measured.txt target/profiled
//! tests/fixtures/llvm/calc22-*.o`

use std::fs;
use std::path::PathBuf;

use elfkit_core::Elf;
use elfkit_llvm::cg_profile::{EdgeList, Program};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, edges, folder, paths @ ..] =
        &std::env::args().map(PathBuf::from).collect::<Vec<_>>()[..]
    else {
        return Err("usage: inject_profile EDGES FOLDER OBJECT...".into());
    };
    let text = fs::read(edges)?;
    let edges = EdgeList::parse(&text)?;
    let objects = paths.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let mut program = Program::new();
    for (path, bytes) in paths.iter().zip(&objects) {
        program.add(path.display(), &Elf::parse(bytes)?)?;
    }

    let injection = program.inject(&edges).with_replace(true);
    for left_out in injection.left_out() {
        println!("{} -> {}: {}", left_out.edge.from, left_out.edge.to, left_out.obstacle);
    }
    fs::create_dir_all(folder)?;
    for (path, bytes) in paths.iter().zip(injection.write(elfkit_llvm::PLUGINS)?) {
        fs::write(folder.join(path.file_name().ok_or("no file name")?), bytes)?;
    }
    Ok(())
}
