//! The syntax of etcd's flags, and of the variables that stand for them.

use crate::value::flags::is_switch;

/// Whether this word is a flag whose value is the next word, whatever that looks like.
pub(crate) fn takes_next(word: &str) -> bool {
    word.starts_with('-') && !word.contains('=') && !is_switch(word.trim_start_matches('-'))
}

pub(crate) fn variable_of(flag: &str) -> String {
    format!("ETCD_{}", flag.to_ascii_uppercase().replace('-', "_"))
}
