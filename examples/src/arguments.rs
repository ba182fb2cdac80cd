//! Reading the command line.

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// The arguments, or an exit: with 1 for a refused value, wherever it is checked, and 2 for usage.
pub fn parse_arguments<T: clap::Parser>() -> T {
    T::try_parse().unwrap_or_else(|error| {
        // clap calls a missing value an invalid, empty one.
        let value = error.get(ContextKind::InvalidValue);
        let has_value = matches!(value, Some(ContextValue::String(text)) if !text.is_empty());
        match error.kind() {
            ErrorKind::ValueValidation => {}
            ErrorKind::InvalidValue if has_value => {}
            _ => error.exit(),
        }
        // There is nowhere to report that standard error is closed.
        let _ = error.print();
        std::process::exit(1)
    })
}
