//! Printing edges as text.

use alloc::format;
use alloc::string::{String, ToString};

use elfkit_core::{Error, ErrorKind, Name, Result};
use hashbrown::HashMap;

use super::scanner::{KEYWORD, is_name_byte};
use crate::cg_profile::edge::{Edge, Endpoint, name_limit};

/// A text form of edges, for another tool to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextFormat {
    /// Lines of `CALLER CALLEE COUNT`, for lld's `--call-graph-ordering-file`.
    OrderingFile,
    /// `.cg_profile` directives, for LLVM's assembler.
    Directives,
    /// A graph for Graphviz, in which static functions of one name stay apart.
    Dot,
}

impl TextFormat {
    /// Prints edges whose ends are [`Name`]s or [`Endpoint`]s.
    ///
    /// Except in DOT, an edge with a lost end becomes a comment, and a name that the format cannot
    /// hold is an error: one that is not UTF-8, has a control character, or in an ordering file has
    /// a blank or starts with `#` or a byte-order mark.
    pub fn print<'a>(
        self,
        edges: impl IntoIterator<Item = Edge<impl Into<Endpoint<'a>>>>,
    ) -> Result<String> {
        let mut admit = name_limit();
        let edges = edges.into_iter().map(|edge| admit(edge.map(Into::into)));
        match self {
            Self::OrderingFile => lines(edges, ordering_line),
            Self::Directives => lines(edges, directive),
            Self::Dot => dot(edges),
        }
    }
}

fn lines<'a>(
    edges: impl Iterator<Item = Result<Edge<Endpoint<'a>>>>,
    write_ends: fn([Name<'_>; 2], &mut String) -> Result<()>,
) -> Result<String> {
    let mut text = String::new();
    for edge in edges {
        let edge = edge?;
        match (edge.from.name(), edge.to.name()) {
            (Some(from), Some(to)) => write_ends([from, to], &mut text)?,
            _ => text.push_str("# an edge with a lost end has weight "),
        }
        text.extend([&edge.weight.to_string(), "\n"]);
    }
    Ok(text)
}

/// Neither grammar has an escape for control characters, which would steer a terminal.
fn printable<'a>(
    name: Name<'a>,
    structure: &'static str,
    fits: impl Fn(&str) -> bool,
) -> Result<&'a str> {
    let is_plain = |text: &str| !text.contains(|c: char| c.is_control() && c != '\t');
    name.to_str().filter(|text| !text.is_empty() && is_plain(text) && fits(text)).ok_or_else(|| {
        Error::new(ErrorKind::Unsupported, structure, "has no way to write this name")
            .with_detail(format_args!("{name:?}"))
    })
}

fn ordering_line(ends: [Name<'_>; 2], text: &mut String) -> Result<()> {
    for name in ends {
        // A reader would take the first for a comment, and drop the second as a byte-order mark.
        let fits = |name: &str| !name.starts_with(['#', '\u{feff}']) && !name.contains([' ', '\t']);
        text.extend([printable(name, "ordering file", fits)?, " "]);
    }
    Ok(())
}

fn directive(ends: [Name<'_>; 2], text: &mut String) -> Result<()> {
    text.extend([KEYWORD, " "]);
    for name in ends {
        let name = printable(name, ".cg_profile directive", |_| true)?;
        // The assembler takes `$`, `.` and `.5` for other tokens.
        let stem = name.strip_prefix('.').unwrap_or(name);
        if stem.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && stem.bytes().all(is_name_byte)
        {
            text.push_str(name);
        } else {
            text.push_str(&quoted(name));
        }
        text.push_str(", ");
    }
    Ok(())
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', r"\\").replace('"', "\\\""))
}

fn dot<'a>(edges: impl Iterator<Item = Result<Edge<Endpoint<'a>>>>) -> Result<String> {
    let mut text = String::from("digraph calls {\n  node [shape=box];\n");
    let mut numbers = HashMap::new();
    for edge in edges {
        let Edge { from, to, weight } = edge?.map(|end| {
            let next = numbers.len();
            *numbers.entry(end).or_insert_with(|| {
                // Graphviz reads entities in labels.
                let name = end.name().unwrap_or("(lost)".into()).to_string().replace('&', "&amp;");
                text.push_str(&format!("  n{next} [label={}];\n", quoted(&name)));
                next
            })
        });
        text.push_str(&format!("  n{from} -> n{to} [label=\"{weight}\"];\n"));
    }
    text.push_str("}\n");
    Ok(text)
}
