//! Sinks that check what is printed, and the limits that the targets pass.

use elfkit_core::sink::{Describe, JsonSink, Key, Shape, Sink, TextSink, Value};
use elfkit_core::{Limits, Result};

/// The default allows more than the fuzzer's cap on memory.
pub(super) fn limits() -> Limits {
    Limits::default().with_max_inflated_size(1 << 20)
}

/// Counts the containers that are open.
struct Depth(usize);

impl Sink for Depth {
    fn open(&mut self, _: Key<'_>, _: Shape) {
        self.0 += 1;
    }

    fn close(&mut self) {
        self.0 -= 1;
    }

    fn value(&mut self, _: Key<'_>, _: Value<'_>) {}
}

/// Where a target's descriptions go.
#[derive(Clone, Copy)]
pub(super) enum Printer {
    Text,
    Json,
    Silent,
}

impl Printer {
    /// Printing costs more than parsing, so a sum of the input sends one in four to a real sink.
    pub(super) fn for_input(data: &[u8]) -> Self {
        match data.iter().copied().fold(0, u8::wrapping_add) % 8 {
            0 => Self::Text,
            1 => Self::Json,
            _ => Self::Silent,
        }
    }

    /// Checks that `fill` closes what it opens, and prints no control characters from the input.
    pub(super) fn print(self, fill: impl FnOnce(&mut dyn Sink) -> Result<()>) {
        let into = |out: &mut dyn Sink| {
            if let Err(error) = out.map("", |out| fill(out)) {
                assert_is_plain(error.to_string().as_bytes());
            }
        };
        match self {
            Self::Text => {
                let mut text = TextSink::new(Vec::new()).with_line_width(80);
                into(&mut text);
                assert_is_plain(&text.finish().unwrap());
            }
            Self::Json => {
                let mut json = JsonSink::new(Vec::new());
                into(&mut json);
                String::from_utf8(json.finish().unwrap()).unwrap();
            }
            Self::Silent => {
                let mut depth = Depth(0);
                into(&mut depth);
                assert_eq!(depth.0, 0);
            }
        }
    }

    pub(super) fn describe(self, value: impl Describe) {
        self.print(|out| value.describe(out));
    }
}

fn assert_is_plain(text: &[u8]) {
    let text = str::from_utf8(text).unwrap();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
}
