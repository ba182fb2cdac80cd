//! Reading input files.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

/// The bytes of an input.
#[derive(Debug)]
pub enum Contents {
    /// A regular file, of which only the pages that are used get read.
    Mapped(Mmap),
    /// A pipe, or anything else that cannot be mapped.
    Read(Vec<u8>),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}

/// Reads a file, or standard input for `-`.
pub fn read_file(path: &Path) -> io::Result<Contents> {
    let mut bytes = Vec::new();
    if path == "-" {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Contents::Read(bytes));
    }
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.len() > 0 {
        #[expect(unsafe_code)]
        // SAFETY: the map is only read. As for every tool that maps its input, another process
        // must not change the file meanwhile; our own writes replace a file instead of changing it.
        return unsafe { Mmap::map(&file) }.map(Contents::Mapped);
    }
    file.read_to_end(&mut bytes)?;
    Ok(Contents::Read(bytes))
}

/// Reads a UTF-8 text file, or standard input for `-`, without its byte-order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(&*read_file(path)?)?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
