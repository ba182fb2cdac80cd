//! Standard output that ends the program when it cannot be written.

use std::io::{self, Write};
use std::process;

pub(crate) struct Stdout(io::Stdout);

impl Stdout {
    pub(crate) fn new() -> Self {
        Self(io::stdout())
    }

    /// A closed pipe means that the reader has seen enough, which is no failure.
    pub(crate) fn check<T>(result: io::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe {
                process::exit(0);
            }
            let _ = writeln!(io::stderr(), "elfkit-dump: standard output: {error}");
            process::exit(1);
        })
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::check(self.0.write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::check(self.0.flush());
        Ok(())
    }
}
