//! Readable names for C++ and Rust symbols.

use std::fmt::{self, Write};

/// Substitutions let a short name expand exponentially. Real ones stay far below this.
const MAX_DEMANGLED_SIZE: usize = 1 << 18;

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_DEMANGLED_SIZE {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

/// The readable form of a C++ or Rust symbol name, or `None` if it is not mangled.
///
/// A kernel descriptor's `.kd` and a symbol's `@VERSION` are kept.
///
/// ```
/// assert_eq!(elfkit_gpu::demangle("_Z5saxpyifPf.kd").unwrap(), "saxpy(int, float, float*).kd");
/// assert_eq!(elfkit_gpu::demangle("main"), None);
/// ```
pub fn demangle(name: impl AsRef<[u8]>) -> Option<String> {
    let name = str::from_utf8(name.as_ref()).ok()?;
    let unversioned = name.split_once('@').map_or(name, |(before, _)| before);
    let mangled = unversioned.strip_suffix(".kd").unwrap_or(unversioned);
    if !mangled.starts_with("_Z") && !mangled.starts_with("_R") {
        return None;
    }
    let mut text = Bounded(String::new());
    match rustc_demangle::try_demangle(mangled) {
        Ok(rust) => write!(text, "{rust:#}").ok()?,
        Err(_) => {
            let symbol = cpp_demangle::Symbol::new(mangled).ok()?;
            symbol.structured_demangle(&mut text, &cpp_demangle::DemangleOptions::new()).ok()?;
        }
    }
    Some(text.0 + &name[mangled.len()..])
}
