//! Cuts an EDN file into its entries, with or without a vector or a list around them.
//!
//! The parser wants a form in one piece and has no limits of its own. This lets it see one entry at
//! a time, so that a file of any length takes little memory.

use std::io::BufRead;

use super::{Error, LONGEST_ENTRY};

const DEEPEST: usize = 100;

/// Tags nest without brackets, so they need a limit of their own.
const MOST_TAGS: usize = 10_000;

#[derive(Default)]
pub(super) struct Forms {
    lines_passed: u64,
    outer: Outer,
    within: Within,
    /// The entry so far.
    text: Vec<u8>,
    first_line: u64,
    depth: usize,
    tags: usize,
}

/// The vector or list around the entries.
#[derive(Clone, Copy, Default, PartialEq)]
enum Outer {
    #[default]
    Undecided,
    Absent,
    Awaits(u8),
    Closed,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Code,
    Character,
    Comment,
    String,
    Escape,
}

impl Forms {
    /// Hands over each entry's first line and its text.
    pub fn each(
        input: impl BufRead,
        mut take: impl FnMut(u64, &str) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut forms = Self::default();
        for byte in input.bytes() {
            let byte = byte?;
            forms.lines_passed += u64::from(byte == b'\n');
            if forms.text.is_empty() && !forms.begins_entry(byte)? {
                continue;
            }
            if forms.ends_entry(byte)? {
                take(forms.first_line, &String::from_utf8_lossy(&forms.text))?;
                forms.text.clear();
                forms.tags = 0;
            }
        }
        if !forms.text.is_empty() || matches!(forms.outer, Outer::Awaits(_)) {
            return Err(forms.error("the file is cut short, or a bracket is never closed".into()));
        }
        Ok(())
    }

    fn error(&self, problem: String) -> Error {
        Error::at(self.first_line, problem)
    }

    fn begins_entry(&mut self, byte: u8) -> Result<bool, Error> {
        if self.within == Within::Comment || byte == b';' {
            self.within = self.within.after(byte);
            return Ok(false);
        }
        if byte.is_ascii_whitespace() || byte == b',' {
            return Ok(false);
        }
        self.first_line = self.lines_passed + 1;
        self.outer = match (self.outer, byte) {
            (Outer::Undecided, b'[') => Outer::Awaits(b']'),
            (Outer::Undecided, b'(') => Outer::Awaits(b')'),
            (Outer::Awaits(end), _) if byte == end => Outer::Closed,
            (Outer::Closed, _) => return Err(self.error("text follows the history's end".into())),
            (Outer::Undecided, b'{' | b'#') => {
                self.outer = Outer::Absent;
                return Ok(true);
            }
            (_, b'{' | b'#') => return Ok(true),
            _ => return Err(self.error("expected an entry, which begins with {".into())),
        };
        Ok(false)
    }

    fn ends_entry(&mut self, byte: u8) -> Result<bool, Error> {
        self.text.push(byte);
        let is_code = self.within == Within::Code;
        self.within = self.within.after(byte);
        match byte {
            b'{' | b'[' | b'(' if is_code => self.depth += 1,
            b'}' | b']' | b')' if is_code => {
                self.depth = self.depth.saturating_sub(1);
                return Ok(self.depth == 0);
            }
            b'#' if is_code => self.tags += 1,
            _ => {}
        }
        if self.text.len() > LONGEST_ENTRY || self.depth > DEEPEST || self.tags > MOST_TAGS {
            return Err(self.error(format!(
                "an entry may have {LONGEST_ENTRY} bytes, {DEEPEST} levels of brackets and \
                 {MOST_TAGS} tags or sets; is a bracket or a quote left open?"
            )));
        }
        Ok(false)
    }
}

impl Within {
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (Self::Code, b'\\') => Self::Character,
            (Self::Code, b';') => Self::Comment,
            (Self::Code, b'"') | (Self::Escape, _) => Self::String,
            (Self::String, b'\\') => Self::Escape,
            (Self::Character, _) | (Self::Comment, b'\n' | b'\r') | (Self::String, b'"') => {
                Self::Code
            }
            _ => self,
        }
    }
}
