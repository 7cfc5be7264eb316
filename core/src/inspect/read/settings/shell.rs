//! Splits shell text into commands and words. It runs nothing: what only running would tell is unknown.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use super::{Budget, JoinSettings};

pub(super) struct Shell<'a> {
    chars: Peekable<Chars<'a>>,
    /// The line that is being read.
    pub(super) line: usize,
    /// All variables so far, exported or not.
    pub(super) variables: BTreeMap<String, String>,
}

impl<'a> Shell<'a> {
    pub(super) fn new(text: &'a str, variables: BTreeMap<String, String>) -> Self {
        Self { chars: text.chars().peekable(), line: 1, variables }
    }

    /// The words of the next command, with quotes removed and variables expanded.
    pub(super) fn command(
        &mut self,
        settings: &mut JoinSettings,
        budget: &mut Budget,
    ) -> Result<Option<Vec<String>>, String> {
        let mut words = Vec::new();
        let mut word: Option<String> = None;
        while let Some(&c) = self.chars.peek() {
            if matches!(c, '\n' | ';' | '&' | '|') && (word.is_some() || !words.is_empty()) {
                break;
            }
            self.next();
            match c {
                '\n' | ';' | '&' | '|' => {}
                '#' if word.is_none() => self.skip_comment(),
                '>' if matches!(word.as_deref(), None | Some("1" | "2")) => {
                    word = None;
                    self.skip_redirection();
                }
                '\\' => match self.next() {
                    Some('\n') | None => {}
                    Some(escaped) => word.get_or_insert_default().push(escaped),
                },
                '\'' => word.get_or_insert_default().push_str(&self.until('\'')?),
                '"' => word.get_or_insert_default().push_str(&self.double_quoted(settings, budget)?),
                '$' | '`' => {
                    let value = self.expansion(c, settings, budget)?;
                    // A value is split at spaces, except in an assignment.
                    if word.is_none() && settings.unknown_in(&value).is_none() {
                        words.extend(budget.words(&value)?);
                        word = words.pop_if(|_| !value.trim().is_empty());
                    } else {
                        word.get_or_insert_default().push_str(&value);
                    }
                }
                _ if c.is_whitespace() => words.extend(word.take()),
                _ => word.get_or_insert_default().push(c),
            }
        }
        words.extend(word);
        Ok((!words.is_empty()).then_some(words))
    }

    fn next(&mut self) -> Option<char> {
        self.chars.next().inspect(|&c| self.line += usize::from(c == '\n'))
    }

    fn skip_comment(&mut self) {
        while self.chars.next_if(|&c| c != '\n').is_some() {}
    }

    fn skip_redirection(&mut self) {
        while self.chars.next_if(|c| ">& ".contains(*c)).is_some() {}
        while self.chars.next_if(|c| !c.is_whitespace() && *c != ';').is_some() {}
    }

    fn until(&mut self, end: char) -> Result<String, String> {
        let (mut text, line) = (String::new(), self.line);
        loop {
            match self.next() {
                Some(c) if c == end => return Ok(text),
                Some(c) => text.push(c),
                None => return Err(format!("line {line}: a closing {end} is missing")),
            }
        }
    }

    fn double_quoted(&mut self, settings: &mut JoinSettings, budget: &mut Budget) -> Result<String, String> {
        let (mut text, line) = (String::new(), self.line);
        loop {
            match self.next().ok_or_else(|| format!("line {line}: a closing \" is missing"))? {
                '"' => return Ok(text),
                '\\' if self.chars.peek().is_some_and(|c| "\"\\$`\n".contains(*c)) => {
                    text.extend(self.next().filter(|&escaped| escaped != '\n'));
                }
                c @ ('$' | '`') => text.push_str(&self.expansion(c, settings, budget)?),
                c => text.push(c),
            }
        }
    }

    fn expansion(&mut self, sign: char, settings: &mut JoinSettings, budget: &mut Budget) -> Result<String, String> {
        let name = if sign == '`' {
            format!("`{}`", self.until('`')?)
        } else if self.chars.next_if_eq(&'(').is_some() {
            format!("$({})", self.until(')')?)
        } else if self.chars.next_if_eq(&'{').is_some() {
            self.until('}')?
        } else {
            let in_name = |c: &char| c.is_ascii_alphanumeric() || "_@".contains(*c);
            std::iter::from_fn(|| self.chars.next_if(in_name)).collect()
        };
        let value = match self.variables.get(&name) {
            Some(value) => value.clone(),
            None if name.is_empty() => "$".into(),
            None => settings.unknown(&name),
        };
        budget.spend(value.len()).map(|()| value)
    }
}

/// Splits text at spaces outside quotes and expands nothing, as systemd and Compose do.
pub(super) fn plain_words(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            _ if quote == Some(c) => quote = None,
            ('"' | '\'', None) => (quote, word) = (Some(c), Some(word.unwrap_or_default())),
            ('\\', None | Some('"')) => word.get_or_insert_default().extend(chars.next()),
            (_, None) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |quote| Err(format!("a closing {quote} is missing")))
}
