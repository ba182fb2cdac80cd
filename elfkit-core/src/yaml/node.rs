//! The tree of a parsed document.

use alloc::{borrow::Cow, vec::Vec};

/// A scalar, list or map. Scalars keep their text, and maps their order.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub(super) content: Content<'a>,
    pub(super) line: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Content<'a> {
    Plain(Cow<'a, str>),
    Quoted(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

impl<'a> Node<'a> {
    /// The line on which the node starts, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The text of a scalar, quoted or not.
    pub fn as_str(&self) -> Option<&str> {
        match &self.content {
            Content::Plain(text) | Content::Quoted(text) => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar that has no quotes.
    pub fn as_plain(&self) -> Option<&str> {
        match &self.content {
            Content::Plain(text) => Some(text),
            _ => None,
        }
    }

    /// The value of a plain decimal number that is not negative.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_plain()?.parse().ok()
    }

    /// The value of a plain decimal number.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_plain()?.parse().ok()
    }

    /// The value of a plain `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        self.as_plain()?.parse().ok()
    }

    /// The items of a list.
    pub fn as_list(&self) -> Option<&[Node<'a>]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    /// The keys and values of a map, in stored order. Every key is a scalar.
    pub fn as_map(&self) -> Option<&[(Node<'a>, Node<'a>)]> {
        match &self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The first value under `key`, if this is a map. It passes over the keys.
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.as_map()?.iter().find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
    }
}
