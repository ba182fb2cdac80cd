//! Turns a file of samples into tables of the hottest kernels and source lines.
//!
//! `cargo run --example hottest_kernels -- SAMPLES IMAGE@BASE... IMAGE@KERNEL@ADDRESS...`
//!
//! SAMPLES has one hexadecimal address a line. Intel's kernels are placed one by one, with the
//! second form.

use std::collections::HashMap;
use std::error::Error;
use std::fs;

use elfkit_core::Name;
use elfkit_gpu::symbolize::{LoadedImages, Symbolizer};

const USAGE: &str = "usage: hottest_kernels SAMPLES IMAGE@BASE... IMAGE@KERNEL@ADDRESS...";
const ROWS: usize = 10;

fn hex(text: &str) -> Result<u64, String> {
    let digits = text.trim().to_ascii_lowercase();
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(&digits), 16)
        .map_err(|_| format!("`{:.40}` is not a hexadecimal address", Name::from(text)))
}

fn load(images: &mut LoadedImages, argument: &str) -> Result<(), Box<dyn Error>> {
    let (image, address) = argument.rsplit_once('@').ok_or(USAGE)?;
    let open = |path| Symbolizer::parse(&fs::read(path)?);
    match image.split_once('@') {
        Some((path, kernel)) => images.load_kernel(hex(address)?, open(path)?, kernel)?,
        None => images.load(hex(address)?, open(image)?)?,
    };
    Ok(())
}

fn print_table(title: &str, counts: HashMap<String, u64>) {
    let total: u64 = counts.values().sum();
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    println!("{:>8} {:>6}  {title}", "samples", "share");
    for (name, count) in rows.iter().take(ROWS) {
        println!("{count:>8} {:>5.1}%  {name}", 100.0 * *count as f64 / total as f64);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, samples, placements @ ..] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(USAGE.into());
    };
    let mut images = LoadedImages::new();
    for argument in placements {
        load(&mut images, argument).map_err(|error| format!("{argument}: {error}"))?;
    }

    // Samples repeat, so count first and resolve each address once.
    let text = fs::read_to_string(samples).map_err(|error| format!("{samples}: {error}"))?;
    let mut hits: HashMap<u64, u64> = HashMap::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        if !line.trim().is_empty() {
            let address =
                hex(line).map_err(|error| format!("{samples}, line {number}: {error}"))?;
            *hits.entry(address).or_default() += 1;
        }
    }

    let (mut kernels, mut lines) = (HashMap::new(), HashMap::new());
    for (address, count) in hits {
        let answer = images.resolve(address).map(|(_, answer)| answer);
        let symbol = answer.and_then(|answer| answer.symbol());
        let kernel = symbol.map_or("(unknown)".to_owned(), |symbol| symbol.demangled());
        let line = match answer.map_or(Ok(None), |answer| answer.source()) {
            Ok(Some(source)) => format!("{}:{}", source.file().unwrap_or_default(), source.line()),
            Ok(None) => "(no line)".to_owned(),
            Err(error) => format!("({error})"),
        };
        *lines.entry(format!("{line} in {kernel}")).or_default() += count;
        *kernels.entry(kernel).or_default() += count;
    }
    print_table("kernel", kernels);
    println!();
    print_table("line", lines);
    Ok(())
}
