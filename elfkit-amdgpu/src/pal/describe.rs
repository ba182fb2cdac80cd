//! Pairs of numbers: lists in JSON, and one word in text.

use elfkit_core::sink::{Sink, Value};

pub(crate) fn describe_hash(out: &mut dyn Sink, key: &str, hash: Option<[u64; 2]>) {
    match hash {
        None => out.field(key, Value::Null),
        Some([first, second]) if out.is_brief() => {
            out.field(key, Value::Display(&format_args!("{first:#x}:{second:#x}")));
        }
        Some(words) => out.items(key, words.map(Value::Hex)),
    }
}

pub(crate) fn describe_version(out: &mut dyn Sink, version @ [major, minor]: [u64; 2]) {
    if out.is_brief() {
        out.field("version", Value::Display(&format_args!("{major}.{minor}")));
    } else {
        out.items("version", version);
    }
}
