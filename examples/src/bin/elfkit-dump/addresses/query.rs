//! Addresses as people write them.

/// `[NAME+]0xOFFSET`.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub(super) symbol: Option<&'a str>,
    pub(super) offset: u64,
}

impl<'a> Query<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Failure> {
        let (symbol, number) = match text.rsplit_once('+') {
            Some((symbol, number)) => (Some(symbol.trim()), number.trim()),
            None => (None, text.trim()),
        };
        let digits = number.strip_prefix("0x").or(number.strip_prefix("0X")).unwrap_or(number);
        match u64::from_str_radix(digits, 16) {
            // First, or the lines before a `+` would pass for a name.
            _ if text.contains('\r') => Err(Failure::query("lines must end in LF or CRLF, not CR")),
            Ok(offset) if symbol != Some("") => Ok(Self { symbol, offset }),
            _ if text.contains('\0') => Err(Failure::query("the text is not UTF-8: is it UTF-16?")),
            _ => Err(Failure::query(format_args!(
                "`{text:.80}` is not a 64-bit hexadecimal address, or NAME+OFFSET"
            ))),
        }
    }
}

/// What a line says, unless it is blank.
pub(super) fn content(line: &str) -> Option<&str> {
    Some(line.trim_start_matches('\u{feff}').trim()).filter(|text| !text.is_empty())
}

/// Why an answer is incomplete.
#[derive(Clone)]
pub(super) enum Failure {
    Query(String),
    Image(elfkit_core::Error),
}

impl Failure {
    pub(super) fn query(problem: impl ToString) -> Self {
        Self::Query(problem.to_string())
    }

    /// The message, with the line of the list that is at fault, if one is.
    pub(super) fn located(self, list: &str, line: Option<usize>) -> String {
        match (self, line) {
            (Self::Query(problem), Some(line)) => format!("{list}, line {line}: {problem}"),
            (Self::Query(problem), None) => format!("--addr: {problem}"),
            (Self::Image(error), _) => error.to_string(),
        }
    }
}
