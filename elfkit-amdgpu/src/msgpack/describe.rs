//! A document as text or JSON.

use alloc::borrow::Cow;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use elfkit_core::sink::{Describe, Sink, Value};
use elfkit_core::{Name, Result};

use super::document::Document;

/// A wider table would not fit a terminal.
const MAX_COLUMNS: usize = 8;

impl Document<'_> {
    /// Adds this value, whatever its type, under `key`.
    ///
    /// Keys that are not strings become text: integers in decimal, and containers and binary data
    /// as the hex of their encoding.
    pub(crate) fn describe_as(&self, key: &str, out: &mut dyn Sink) -> Result<()> {
        let scalar = match self {
            Self::Nil => Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Unsigned(value) => (*value).into(),
            Self::Signed(value) => (*value).into(),
            Self::Float32(value) => (*value).into(),
            Self::Float64(value) => (*value).into(),
            Self::Text(text) => Name::new(text).into(),
            Self::Bytes(bytes) | Self::Extension(_, bytes) => Value::Bytes(bytes),
            Self::Array(items) => {
                if let Some(columns) = out.is_brief().then(|| columns(items)).flatten() {
                    return describe_table(key, &columns, items, out);
                }
                return out
                    .list(key, |out| items.iter().try_for_each(|item| item.describe_as("", out)));
            }
            Self::Map(_) => return out.map(key, |out| self.describe(out)),
        };
        out.field(key, scalar);
        Ok(())
    }

    fn key_text(&self) -> Result<Cow<'_, str>> {
        Ok(match self {
            Self::Text(text) => String::from_utf8_lossy(text),
            Self::Nil => "null".into(),
            Self::Bool(value) => value.to_string().into(),
            Self::Unsigned(value) => value.to_string().into(),
            Self::Signed(value) => value.to_string().into(),
            Self::Float32(value) => value.to_string().into(),
            Self::Float64(value) => value.to_string().into(),
            _ => self.to_bytes()?.iter().map(|byte| alloc::format!("{byte:02x}")).collect(),
        })
    }
}

/// A map adds its entries. Any other value is added under the key `value`.
impl Describe for Document<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        let Some(entries) = self.as_map() else { return self.describe_as("value", out) };
        entries.iter().try_for_each(|(key, value)| value.describe_as(&key.key_text()?, out))
    }
}

/// The keys of `rows`, if they are flat maps that a person reads best as a table.
fn columns<'d>(rows: &'d [Document<'_>]) -> Option<Vec<&'d str>> {
    let mut columns = Vec::new();
    for row in rows {
        let entries = row.as_map()?;
        for (position, (key, value)) in entries.iter().enumerate() {
            let is_repeated = entries.iter().take(position).any(|(earlier, _)| earlier == key);
            let key = key.as_text()?.to_str()?;
            if !columns.contains(&key) {
                columns.push(key);
            }
            let is_nested = matches!(value, Document::Array(_) | Document::Map(_));
            if is_repeated || is_nested || columns.len() > MAX_COLUMNS {
                return None;
            }
        }
    }
    // Keys that every row has go first, so that the gaps are at the right.
    columns.sort_by_cached_key(|key| rows.iter().any(|row| row.get(key).is_none()));
    (rows.len() > 1 && !columns.is_empty()).then_some(columns)
}

fn describe_table(
    key: &str,
    columns: &[&str],
    rows: &[Document<'_>],
    out: &mut dyn Sink,
) -> Result<()> {
    let describe_row = |row: &Document<'_>, out: &mut dyn Sink| {
        columns
            .iter()
            .try_for_each(|key| row.get(key).unwrap_or(&Document::Nil).describe_as(key, out))
    };
    out.table(key, |out| rows.iter().try_for_each(|row| out.row(|out| describe_row(row, out))))
}
