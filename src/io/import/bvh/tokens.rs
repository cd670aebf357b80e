//! Splits BVH text into tokens, keeping count of lines.

use sinew_core::diagnostic::{Error, Result};

/// How much of a bad token an error quotes, since binary junk can be one long token.
const MAX_QUOTED_BYTES: usize = 40;

#[derive(Clone)]
pub(super) struct Tokens<'a> {
    rest: &'a str,
    /// Of the word last read, from 1.
    pub(super) line: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    pub(super) fn peek(&self) -> Option<&'a str> {
        self.clone().next()
    }

    /// Reads a keyword in any case, with or without a colon, if it comes next.
    pub(super) fn accept(&mut self, keyword: &str) -> bool {
        let mut after = self.clone();
        after.skip_whitespace();
        let Some(rest) =
            after.rest.split_at_checked(keyword.len()).filter(|(word, _)| word.eq_ignore_ascii_case(keyword))
        else {
            return false;
        };
        let ends_there = ["{", "}"].contains(&keyword) || !rest.1.starts_with(char::is_alphanumeric);
        if ends_there {
            *self = Self { rest: rest.1.trim_start_matches([' ', '\t', ':']), ..after };
        }
        ends_there
    }

    pub(super) fn expect(&mut self, keyword: &str) -> Result<()> {
        if self.accept(keyword) { Ok(()) } else { Err(self.unexpected(&format!("`{keyword}`"))) }
    }

    pub(super) fn number(&mut self) -> Result<f64> {
        let before = self.clone();
        self.next().and_then(parse_number).ok_or_else(|| before.unexpected("a number"))
    }

    /// A name runs to the end of its line, or to a brace, and may hold spaces.
    pub(super) fn name(&mut self) -> &'a str {
        let (name, rest) = self.rest.split_at(self.rest.find(['\r', '\n', '{']).unwrap_or(self.rest.len()));
        self.rest = rest;
        name.trim()
    }

    /// An error for the word that comes next.
    pub(super) fn unexpected(&self, wanted: &str) -> Error {
        let mut after = self.clone();
        let error = match after.next() {
            Some(word) => {
                let word = &word[..word.floor_char_boundary(MAX_QUOTED_BYTES)];
                Error::new("malformed-bvh", format!("found `{word}` where {wanted} belongs"))
                    .help("correct it, or export the file again")
            }
            None => Error::new("truncated-file", format!("the file is truncated: it ends where {wanted} belongs"))
                .help("copy or export it again"),
        };
        error.at(format!("line {}", after.line))
    }

    /// Also skips comments, which some tools put before the hierarchy.
    fn skip_whitespace(&mut self) {
        loop {
            let blanks = self.rest.bytes().take_while(|&byte| byte <= b' ').count();
            let (blanks, rest) = self.rest.split_at(blanks);
            // A line ends in LF, in CR LF, or in CR alone.
            self.line +=
                blanks.matches('\n').count() + blanks.split('\r').skip(1).filter(|s| !s.starts_with('\n')).count();
            self.rest = rest;
            if !rest.starts_with('#') && !rest.starts_with("//") {
                return;
            }
            self.rest = &rest[rest.find(['\r', '\n']).unwrap_or(rest.len())..];
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.skip_whitespace();
        let length = self.rest.bytes().take_while(|&byte| byte > b' ' && byte != b'{' && byte != b'}').count();
        let (word, rest) = self.rest.split_at_checked(length.max(1))?;
        self.rest = rest;
        Some(word)
    }
}

/// Takes a decimal comma too, which tools write under some locales.
fn parse_number(word: &str) -> Option<f64> {
    let number = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replacen(',', ".", 1))).ok()?;
    (number as f32).is_finite().then_some(number)
}
