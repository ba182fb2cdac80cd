//! What a job is, and what jobs share.

use elfkit_core::sink::{JsonSink, Sink, TextSink};

pub(super) type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The timed part of a job. It counts its right answers, which must be as many as its size.
pub(super) type Work = Box<dyn Fn() -> Outcome<usize>>;

#[derive(Clone, Copy)]
pub(super) struct Job {
    pub(super) name: &'static str,
    pub(super) usual_size: usize,
    /// Generates the input of a size.
    pub(super) prepare: fn(usize) -> Outcome<Work>,
}

impl Job {
    pub(super) const fn new(
        name: &'static str,
        usual_size: usize,
        prepare: fn(usize) -> Outcome<Work>,
    ) -> Self {
        Self { name, usual_size, prepare }
    }
}

pub(super) fn work(run: impl Fn() -> Outcome<usize> + 'static) -> Outcome<Work> {
    Ok(Box::new(run))
}

const PREFIX: &str = "item_";

pub(super) fn name(number: usize) -> String {
    format!("{PREFIX}{number}")
}

pub(super) fn names(count: usize) -> Vec<String> {
    (0..count).map(name).collect()
}

/// Each number below `count` once, in an order that neither a cache nor a last answer foresees.
pub(super) fn scattered(count: usize) -> impl Iterator<Item = usize> {
    const PRIME: usize = 1_000_003;
    (0..count).map(move |number| number * PRIME % count)
}

/// How many of the numbers below `size` pass `is_right`.
pub(super) fn ask_each(
    size: usize,
    mut is_right: impl FnMut(usize) -> Outcome<bool>,
) -> Outcome<usize> {
    scattered(size).map(|number| is_right(number).map(usize::from)).sum()
}

/// Prints as text and as JSON, and counts the JSON strings that start like a [`name`].
pub(super) fn printed_names(
    describe: impl Fn(&mut dyn Sink) -> elfkit_core::Result<()>,
) -> Outcome<usize> {
    let (mut text, mut json) = (TextSink::new(std::io::sink()), JsonSink::new(Vec::new()));
    describe(&mut text)?;
    text.finish()?;
    describe(&mut json)?;
    let json = String::from_utf8(json.finish()?)?;
    Ok(json.split('"').filter(|string| string.starts_with(PREFIX)).count())
}
