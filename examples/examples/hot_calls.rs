//! Prints the heaviest calls of a program, and the order that lld will give its functions.
//!
//! `cargo run --example hot_calls -- tests/fixtures/llvm/calc22-*.o`

use std::cmp::Reverse;

use elfkit_core::Elf;
use elfkit_llvm::cg_profile::{Program, TextFormat};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    let objects = paths.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let mut program = Program::new();
    for (path, bytes) in paths.iter().zip(&objects) {
        program.add(path, &Elf::parse(bytes)?)?;
    }

    let mut edges = program.merged_edges()?;
    edges.sort_by_key(|edge| Reverse(edge.weight));
    println!("{}", TextFormat::OrderingFile.print(edges.into_iter().take(10))?);
    program.order()?.symbols.iter().for_each(|name| println!("{name}"));
    Ok(())
}
