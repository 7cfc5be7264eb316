//! Words for a shell.

/// The words as one command line, in which each stays one word of plain text.
pub(crate) fn join(words: impl IntoIterator<Item: AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub(crate) fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=,@%+".contains(c)) {
        return word.into();
    }
    if !word.contains(char::is_control) {
        // A terminal, or whatever is copied from one, would change an invisible character. Every shell has printf.
        let spell = |c: char| match c {
            '\'' => r"'\''".into(),
            _ if is_invisible(c) => {
                format!(r#"'"$(printf '{}')"'"#, String::from_iter(c.to_string().bytes().map(octal)))
            }
            _ => String::from(c),
        };
        return format!("'{}'", word.chars().map(spell).collect::<String>());
    }
    // A control character inside plain quotes would still reach the terminal.
    let escape = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { octal(byte) };
    format!("$'{}'", word.bytes().map(escape).collect::<String>())
}

/// Whether it shows as a space, as nothing or not reliably. A combining mark does show, after another character.
pub(crate) fn is_invisible(c: char) -> bool {
    !c.is_ascii() && String::from_iter(['a', c]).escape_debug().count() > 2
}

fn octal(byte: u8) -> String {
    format!("\\{byte:03o}")
}
