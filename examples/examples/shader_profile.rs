//! Counts samples by shader. Each line of standard input is a CPU time and a GPU address in hex.
//!
//! `echo 250 800000010004 | cargo run --example shader_profile -- tests/fixtures/rgp/capture-gfx1100.rgp`

use std::collections::BTreeMap;

use elfkit_amdgpu::capture::AddressIndex;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: shader_profile CAPTURE.rgp < SAMPLES")?;
    let index = AddressIndex::parse(&std::fs::read(path)?)?;
    index.errors().iter().for_each(|error| eprintln!("skipped: {error}"));

    let mut counts = BTreeMap::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        let (time, address) = match Vec::from_iter(line.split_whitespace())[..] {
            [] => continue,
            [time, address] => (time.parse()?, u64::from_str_radix(address, 16)?),
            _ => return Err(format!("expected a time and an address: {line:?}").into()),
        };
        let place = index.find_at(address, time);
        *counts
            .entry(place.map(|at| (at.image(), at.pipeline_name(), at.symbol())))
            .or_insert(0) += 1;
    }
    for (shader, count) in counts {
        match shader {
            Some((image, name, symbol)) => {
                println!("{count:8}  {symbol} in image {image} {}", name.unwrap_or_default());
            }
            None => println!("{count:8}  no shader"),
        }
    }
    Ok(())
}
