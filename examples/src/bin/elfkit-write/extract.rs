//! `elfkit-write extract`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use elfkit_core::Name;
use elfkit_core::abi::EM_CUDA;
use elfkit_gpu::{Content, Device, Image, Input};
use elfkit_tools::{LimitFlags, read_file, replace_file};

use crate::failure::{Failure, InFile};

#[derive(Debug, clap::Args)]
pub(crate) struct Extract {
    /// A host file, an archive, an offload container or a capture; - is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The folder for the files, which are named IN.NUMBER.TARGET.co, .bc, .cubin or .bin
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Only the images that a runtime would load on this GPU, such as gfx90a:xnack-
    #[arg(long, value_name = "ID")]
    device: Option<OsString>,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Extract {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        let device = self.device.as_ref().map(|id| Device::parse(id.as_encoded_bytes()));
        let device = device.transpose().map_err(|error| Failure(format!("--device: {error}")))?;
        let data = read_file(&self.input).in_file(&self.input)?;
        let input = Input::parse(&data).in_file(&self.input)?.with_limits(self.limits.limits());

        let Some(device) = device else {
            return self.write_all(input, input.images());
        };
        let mut candidates = input.images().for_device(&device);
        let selected = candidates.by_ref().filter_map(|candidate| {
            candidate.map(|(image, fit)| fit.is_selected().then_some(image)).transpose()
        });
        let mut is_damaged = false;
        let written = self.write_all(input, selected.inspect(|image| is_damaged |= image.is_err()));
        match candidates.shortfall().filter(|why| !is_damaged && !why.rejected().is_empty()) {
            Some(why) if why.is_partial() => eprintln!("elfkit-write: warning: {why}"),
            Some(why) => return Err(why).in_file(&self.input),
            None => {}
        }
        written
    }

    /// Writes every sound image and prints its path, and then reports the first damage.
    fn write_all<'a>(
        &self,
        input: Input<'_>,
        images: impl Iterator<Item = elfkit_core::Result<Image<'a>>>,
    ) -> Result<(), Failure> {
        let (mut damage, mut has_written) = (Ok(()), false);
        for image in images {
            let Ok(image) = image else {
                damage = damage.and(image.map(drop));
                continue;
            };
            std::fs::create_dir_all(&self.output).in_file(&self.output)?;
            let path = self.output.join(self.file_name(&image));
            replace_file(&path, None, |out| Ok(out.write_all(image.data())?)).in_file(&path)?;
            has_written = true;
            // The files are the job, so a closed pipe does not end it.
            let _ = writeln!(io::stdout(), "{}", Name::new(path.as_os_str().as_encoded_bytes()));
        }
        damage.in_file(&self.input)?;
        if has_written {
            return Ok(());
        }
        let problem = match input.device_code().next() {
            Some(_) => "nothing to extract: its device code is not inside a container",
            None => "nothing to extract: it holds no device images",
        };
        Err(problem).in_file(&self.input)
    }

    /// The image's number keeps the names apart, whatever the labels say.
    fn file_name(&self, image: &Image<'_>) -> String {
        let stem = self.input.file_name().filter(|name| *name != "-").unwrap_or("stdin".as_ref());
        let target = image.target().or(image.triple()).unwrap_or("unknown".into());
        let extension = match image.content() {
            Content::Elf if image.elf().is_ok_and(|elf| elf.machine() == EM_CUDA) => "cubin",
            Content::Elf => "co",
            Content::Bitcode => "bc",
            _ => "bin",
        };
        let (stem, target) = (safe(stem.as_encoded_bytes()), safe(target.as_bytes()));
        format!("{stem}.{}.{target}.{extension}", image.index().unwrap_or_default())
    }
}

/// `text` as part of a file name that is short, not hidden, and harmless in a shell.
fn safe(text: &[u8]) -> String {
    let keep = |(place, &byte): (usize, &u8)| match byte {
        b'.' | b'-' | b'+' if place > 0 => char::from(byte),
        _ if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '_',
    };
    text.iter().take(100).enumerate().map(keep).collect()
}
