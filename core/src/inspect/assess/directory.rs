//! Finding the one member that a person means.

use super::options::AdviceOptions;
use crate::inspect::read::address::{address, host};
use crate::inspect::words::{Names, printable};
use crate::{Cluster, Error, MemberId, Result};

/// Anything that knows members' names and addresses.
pub(crate) trait Directory: Names {
    fn urls(&self, id: MemberId) -> Vec<&str>;

    fn is_retired(&self, id: MemberId) -> bool;

    /// Whether it knows every ID that was ever retired.
    fn knows_retired(&self) -> bool {
        false
    }

    /// The member with this name, hex or decimal ID, URL or host. It never guesses between two.
    fn resolve(&self, text: &str) -> Result<MemberId> {
        if text.trim().is_empty() {
            let reason = "a member was given as empty text; expected a name, an ID, a URL or a host".into();
            return Err(Error::InvalidArgument { reason });
        }
        let ids = read_ids(text);
        let is_meant = |&(id, name): &(MemberId, &str)| fits(text, id, name, self.urls(id));
        let members: Vec<MemberId> = self.names().filter(is_meant).map(|(id, _)| id).collect();
        match (members.as_slice(), ids.iter().find(|&&id| self.is_retired(id))) {
            (&[id], _) => Ok(id),
            ([], Some(&id)) => Err(Error::IdRemoved { id }),
            ([], None) => Err(Error::NoSuchMember { text: text.into(), hint: self.hint(text) }),
            _ => Err(Error::AmbiguousMember { text: text.into(), members }),
        }
    }

    /// The members that the options call lost. One that has since been removed is passed over, if it was given by its
    /// ID or by its declared name.
    fn resolve_lost(&self, options: &AdviceOptions) -> Result<Vec<MemberId>> {
        let is_declared = |text: &str| options.declared.iter().flat_map(|it| it.all()).any(|it| it.name == text);
        let may_be_gone = |text: &str| is_declared(text) || (is_id(text) && self.near_miss(text).is_none());
        let resolve = |text: &String| match self.resolve(text) {
            Err(Error::IdRemoved { .. }) => None,
            Err(Error::NoSuchMember { .. }) if may_be_gone(text) => None,
            resolved => Some(resolved),
        };
        options.lost.iter().filter_map(resolve).collect()
    }

    /// An ID to stand for a member that is yet to be added.
    fn unused_id(&self) -> MemberId {
        let is_unused = |id: &MemberId| !self.is_retired(*id) && self.names().all(|(other, _)| other != *id);
        (1..=u64::MAX).map(MemberId).find(is_unused).unwrap_or(MemberId(0))
    }

    /// The hint for text that is nearly a member's ID.
    fn near_miss(&self, text: &str) -> Option<String> {
        let ids = read_ids(text);
        self.names().find_map(|(id, name)| {
            let how = match ids.iter().any(|given| given.0 as f64 == id.0 as f64) {
                true => "rounded to a double, as jq and JavaScript do; pass IDs as text",
                false => [id.to_string(), id.0.to_string()].iter().find_map(|digits| slip(text, digits))?,
            };
            let name = if name.is_empty() { String::new() } else { format!(" ({})", printable(name)) };
            Some(format!("it looks like {id}{name} {how}"))
        })
    }

    fn hint(&self, text: &str) -> String {
        const SHOWN: usize = 9;
        if let Some(hint) = self.near_miss(text) {
            return hint;
        }
        let members: Vec<MemberId> = self.names().map(|(id, _)| id).collect();
        match members.len() {
            0 => "no source lists any member".into(),
            1..=SHOWN => format!("the members are {}", self.labels(&members)),
            _ => "expected a name, an ID, a URL or a host".into(),
        }
    }
}

impl Directory for Cluster {
    fn urls(&self, id: MemberId) -> Vec<&str> {
        self.member(id).into_iter().flat_map(|m| m.peer_urls.iter().chain(&m.client_urls)).map(String::as_str).collect()
    }

    fn is_retired(&self, id: MemberId) -> bool {
        self.is_removed(id)
    }
}

/// Whether the text is this member's name, ID, URL or host.
pub(crate) fn fits<'a>(text: &str, id: MemberId, name: &str, urls: impl IntoIterator<Item = &'a str>) -> bool {
    name == text || read_ids(text).contains(&id) || urls.into_iter().any(|url| is_at(url, text.trim()))
}

/// How the text could be a bad copy of these digits. Short IDs are neighbours by design, and long ones never by chance.
fn slip(text: &str, digits: &str) -> Option<&'static str> {
    let text = text.trim().to_ascii_lowercase();
    let given = text.trim_start_matches("0x").trim_start_matches('0');
    if digits.len() < 12 || given.len() < 6 {
        return None;
    }
    if digits.contains(given) {
        return Some("cut short");
    }
    let head = given.bytes().zip(digits.bytes()).take_while(|(a, b)| a == b).count();
    let tail = given.bytes().rev().zip(digits.bytes().rev()).take_while(|(a, b)| a == b).count();
    // Two, so that a swapped pair counts.
    (head + tail + 2 >= given.len().max(digits.len())).then_some("with a digit or two wrong")
}

/// Short hex is more likely a mistyped name.
pub(crate) fn is_id(text: &str) -> bool {
    const ID_DIGITS: usize = 12;
    let digits = text.trim();
    (digits.starts_with("0x") || digits.len() >= ID_DIGITS) && !read_ids(text).is_empty()
}

/// The ID as text that [`is_id`] accepts.
pub(crate) fn spell_id(id: MemberId) -> String {
    if id.0 >> 44 == 0 { format!("0x{id}") } else { id.to_string() }
}

/// The text read as hex, and as decimal. A `0x` rules out the second.
pub(crate) fn read_ids(text: &str) -> Vec<MemberId> {
    let text = text.trim();
    let decimal = text.parse().ok().filter(|_| !text.starts_with('+')).map(MemberId);
    text.strip_prefix("0x").unwrap_or(text).parse().ok().into_iter().chain(decimal).collect()
}

fn is_at(url: &str, text: &str) -> bool {
    let text = text.trim_end_matches('/');
    [url.trim_end_matches('/'), address(url)].iter().any(|form| form.eq_ignore_ascii_case(text))
        || host(url).eq_ignore_ascii_case(text.trim_matches(['[', ']']))
}
