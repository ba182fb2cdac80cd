//! Standard output as text or JSON, and the errors met on the way.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;
use std::process::{self, ExitCode};

use elfkit_core::sink::{JsonSink, Key, Shape, Sink, TextSink, Value};
use elfkit_core::{Elf, Name, Result};

use crate::demangling::Demangling;
use crate::stdout::Stdout;

/// The flags that choose the form of the output.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct FormFlags {
    /// Print one JSON object a line for each input
    #[arg(long)]
    json: bool,
    /// Demangle C++ and Rust names
    #[arg(short = 'C', long)]
    demangle: bool,
    /// Do not shorten lines to fit the terminal
    #[arg(short = 'W', long)]
    wide: bool,
}

enum Printer {
    Text(Box<TextSink<Stdout>>),
    Json(JsonSink<Stdout>),
}

pub(crate) struct Output {
    printer: Printer,
    demangles: bool,
    names_files: bool,
    /// The file, and the archive member, that is being read.
    place: String,
    errors: Vec<String>,
    /// The same messages. Several parts can meet the same damage, which is reported once.
    reported: HashSet<String>,
    has_failed: bool,
}

impl Output {
    /// With `names_files`, text says which file each record is for. JSON always does.
    pub(crate) fn new(flags: &FormFlags, names_files: bool) -> Self {
        let printer = if flags.json {
            Printer::Json(JsonSink::new(Stdout::new()))
        } else {
            let mut text = TextSink::new(Stdout::new());
            if let Some((width, _)) =
                terminal_size::terminal_size_of(io::stdout()).filter(|_| !flags.wide)
            {
                text = text.with_line_width(width.0.into());
            }
            if io::IsTerminal::is_terminal(&io::stdout())
                && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
            {
                text = text.with_bold_headings();
            }
            Printer::Text(Box::new(text))
        };
        Self {
            printer,
            demangles: flags.demangle,
            names_files,
            place: String::new(),
            errors: Vec::new(),
            reported: HashSet::new(),
            has_failed: false,
        }
    }

    pub(crate) fn is_json(&self) -> bool {
        matches!(self.printer, Printer::Json(_))
    }

    pub(crate) fn demangles(&self) -> bool {
        self.demangles
    }

    fn sink(&mut self) -> &mut dyn Sink {
        match &mut self.printer {
            Printer::Text(text) => &mut **text,
            Printer::Json(json) => json,
        }
    }

    /// Prints one outermost map, which in JSON is one line, with `file` and any `errors`.
    pub(crate) fn record(&mut self, file: Option<&Path>, fill: impl FnOnce(&mut Self)) {
        self.sink().open(Key::default(), Shape::Map);
        if let Some(file) = file.filter(|_| self.names_files || self.is_json()) {
            self.sink().field("file", path_name(file));
        }
        match file {
            Some(file) => self.about(file, fill),
            None => fill(self),
        }
        let errors = std::mem::take(&mut self.errors);
        self.reported = HashSet::new();
        if self.is_json() && !errors.is_empty() {
            self.sink().items("errors", errors.iter().map(String::as_str));
        }
        self.sink().close();
    }

    /// Makes the errors that `work` reports name `file`.
    pub(crate) fn about<T>(&mut self, file: &Path, work: impl FnOnce(&mut Self) -> T) -> T {
        self.at_place(path_name(file).to_string(), work)
    }

    /// Adds the map of one archive member to the open list.
    pub(crate) fn member(&mut self, name: Name<'_>, offset: u64, fill: impl FnOnce(&mut Self)) {
        self.nest("", Shape::Map, |out| {
            out.sink().field("member", name);
            out.sink().field("offset", Value::Hex(offset));
            out.at_place(format!("{}({name})", out.place), fill);
        });
    }

    fn at_place<T>(&mut self, place: String, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.place, place);
        let result = work(self);
        self.place = outer;
        result
    }

    pub(crate) fn nest(&mut self, key: &str, shape: Shape, fill: impl FnOnce(&mut Self)) {
        self.sink().open(key.into(), shape);
        fill(self);
        self.sink().close();
    }

    /// Prints one part. Its error is reported, and the other parts are still printed.
    pub(crate) fn part(&mut self, describe: impl FnOnce(&mut dyn Sink) -> Result<()>) {
        let result = if self.demangles {
            describe(&mut Demangling(self.sink()))
        } else {
            describe(self.sink())
        };
        self.check(result);
    }

    /// Prints what the plugin called `name` finds. Of several, the one that is present speaks.
    pub(crate) fn plugin(&mut self, name: &str, elf: &Elf<'_>) {
        let mut named = elfkit_gpu::plugins().iter().filter(|plugin| plugin.name() == name);
        if let Some(plugin) =
            named.clone().find(|plugin| plugin.is_present(elf)).or_else(|| named.next())
        {
            self.part(|out| plugin.describe(elf, out));
        }
    }

    /// Prints text that another program is to read, as it is.
    pub(crate) fn verbatim(&mut self, text: impl Display) {
        self.flush();
        let mut out = io::BufWriter::new(Stdout::new());
        Stdout::check(write!(out, "{text}").and_then(|()| out.flush()));
    }

    /// The value, or `None` after reporting the error.
    pub(crate) fn check<T>(&mut self, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.fail(error)).ok()
    }

    /// Reports an error, and makes the exit status 1.
    pub(crate) fn fail(&mut self, error: impl Display) {
        let place = fmt::from_fn(|f| {
            if self.place.is_empty() { Ok(()) } else { write!(f, "{}: ", self.place) }
        });
        let message = Name::new(format!("{place}{error}").as_bytes()).to_string();
        if !self.reported.insert(message.clone()) {
            return;
        }
        self.flush();
        // There is nowhere to report that standard error is closed.
        let _ = writeln!(io::stderr(), "elfkit-dump: {message}");
        self.errors.push(message);
        self.has_failed = true;
    }

    pub(crate) fn flush(&mut self) {
        Stdout::check(match &mut self.printer {
            Printer::Text(text) => text.flush(),
            Printer::Json(json) => json.flush(),
        });
    }

    pub(crate) fn finish(mut self) -> process::ExitCode {
        self.flush();
        if self.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

fn path_name(path: &Path) -> Name<'_> {
    Name::new(path.as_os_str().as_encoded_bytes())
}
