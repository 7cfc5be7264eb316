//! A goal as it bears on one cluster: which members are meant, and what is to become of each.

use std::collections::BTreeSet;

use super::goal::Goal;
use super::marks::Marks;
use crate::inspect::assess::directory::{Directory, is_id, read_ids, spell_id};
use crate::inspect::read::address::{host, is_same_socket};
use crate::inspect::read::declared::{DeclaredCluster, DeclaredMember};
use crate::inspect::read::stated_version::StatedVersion;
use crate::value::limits::Limit;
use crate::value::sort::{distinct, sort_by};
use crate::{Cluster, Error, Member, MemberId, Result, Rules};

const WANTED: Limit = Limit::new("members in a goal", 64);

/// The parts of a goal, in the order in which they are worked on.
#[derive(Clone, Debug, Default)]
pub(super) struct Target {
    /// Whether a lost quorum is to be brought back first.
    pub(super) recovers: bool,
    /// Whether the goal is a file that has none of the cluster's members, and so is likely to be another cluster's.
    pub(super) is_foreign: bool,
    pub(super) members: Membership,
    pub(super) moving: Vec<Moving>,
    /// Whether a member that is down is to be started.
    pub(super) wants_all_up: bool,
    pub(super) version: Option<StatedVersion>,
    pub(super) chore: Option<Chore>,
    pub(super) marks: Marks,
}

/// Who must vote and who must go. The rest stay as they are.
#[derive(Clone, Debug, Default)]
pub(super) struct Membership {
    pub(super) wanted: Vec<Wanted>,
    pub(super) outgoing: Vec<MemberId>,
}

/// A member that is to be a voter.
#[derive(Clone, Debug)]
pub(super) struct Wanted {
    pub(super) name: String,
    pub(super) peer_urls: Vec<String>,
}

/// A member that is to keep its ID and its data, under other peer URLs.
#[derive(Clone, Debug)]
pub(super) struct Moving {
    pub(super) id: MemberId,
    pub(super) peer_urls: Vec<String>,
}

/// Work that leaves the members and their versions as they are.
#[derive(Clone, Debug)]
pub(super) enum Chore {
    Restart(Vec<MemberId>),
    Defrag(Vec<MemberId>),
    Lead(MemberId),
    Start(MemberId),
}

impl Wanted {
    pub(super) fn shares_url(&self, member: &Member) -> bool {
        self.peer_urls.iter().any(|url| member.peer_urls.contains(url))
    }

    /// Whether it would listen where the member does, under whichever scheme.
    pub(super) fn shares_socket(&self, member: &Member) -> bool {
        self.peer_urls.iter().any(|url| member.peer_urls.iter().any(|theirs| is_same_socket(url, theirs)))
    }

    fn shares_host(&self, member: &Member) -> bool {
        let is_theirs = |url: &String| member.peer_urls.iter().any(|it| host(it).eq_ignore_ascii_case(host(url)));
        self.shares_socket(member) || self.peer_urls.iter().any(is_theirs)
    }
}

impl Moving {
    pub(super) fn is_pending(&self, cluster: &Cluster) -> bool {
        let differs = |member: &Member| distinct(&member.peer_urls) != distinct(&self.peer_urls);
        cluster.member(self.id).is_some_and(differs)
    }
}

impl Goal {
    /// What it means for this cluster, and the goal that will mean the same once members have changed.
    pub(super) fn pin(
        &self,
        cluster: &Cluster,
        directory: &impl Directory,
        lost: &[MemberId],
    ) -> Result<(Target, Self)> {
        let mut pinned = self.clone();
        let mut target = Target { marks: Marks::read(self.marks())?, ..Target::default() };
        let pin = |member: &mut String| directory.resolve(member).inspect(|&id| *member = spell_id(id));
        let pin_all = |members: &mut Vec<String>| -> Result<Vec<MemberId>> {
            WANTED.check(members.len())?;
            let named = members.iter_mut().map(pin).collect::<Result<BTreeSet<_>>>()?;
            Ok(cluster.members().iter().map(|it| it.id).filter(|id| named.is_empty() || named.contains(id)).collect())
        };
        match &mut pinned {
            Self::Add { newcomer } => target.members.wanted = read_wanted(cluster.rules(), newcomer)?,
            Self::Remove { member } => target.members.outgoing.push(pin_outgoing(directory, member)?),
            Self::Replace { member, newcomer } => {
                target.members.wanted = read_wanted(cluster.rules(), newcomer)?;
                let votes = |it: &Wanted| cluster.voters().any(|voter| voter.name == it.name && it.shares_url(voter));
                // The newcomer's vote shows that the name was right, and that the goal is being repeated.
                let is_repeated = target.members.wanted.iter().all(votes) && directory.near_miss(member).is_none();
                match pin_outgoing(directory, member) {
                    Err(Error::NoSuchMember { .. }) if is_repeated => {}
                    id => target.members.outgoing.push(id.map_err(with_resume_hint)?),
                }
            }
            Self::Members { members } => {
                let wanted = read_wanted(cluster.rules(), members)?;
                target.want_exactly(cluster, wanted.clone(), lost);
                if !target.moving.is_empty() {
                    // Only that goal can carry the marks of a restart.
                    let declared = Self::Declared { cluster: declare(wanted), marks: String::new() };
                    return declared.pin(cluster, directory, lost);
                }
            }
            Self::Version { version } => target.version = Some(StatedVersion::read(version)?),
            Self::Declared { cluster: declared, .. } => target.converge(cluster, declared, lost)?,
            Self::Recover { cluster: declared, .. } => {
                target.recovers = true;
                let voters = cluster.voters().filter(|voter| voter.is_started());
                let mut listed =
                    Vec::from_iter(voters.map(|it| Wanted { name: it.name.clone(), peer_urls: it.peer_urls.clone() }));
                sort_by(&mut listed, |a, b| a.name.cmp(&b.name));
                if declared.is_some() || !listed.is_empty() {
                    target.converge(cluster, declared.get_or_insert_with(|| declare(listed)), lost)?;
                }
            }
            Self::Update { member, peer_urls, .. } => {
                let peer_urls = cluster.rules().parse_peer_urls(&*peer_urls)?;
                target.moving.push(Moving { id: pin(member)?, peer_urls });
            }
            Self::Restart { members, .. } => target.chore = Some(Chore::Restart(pin_all(members)?)),
            Self::Defrag { members, .. } => target.chore = Some(Chore::Defrag(pin_all(members)?)),
            Self::Leader { member } => target.chore = Some(Chore::Lead(pin(member)?)),
            Self::Start { member } => target.chore = Some(Chore::Start(pin(member)?)),
        }
        // A member without its data cannot come back, so whoever is wanted in its place is a newcomer.
        let Membership { wanted, outgoing } = &mut target.members;
        let is_displaced = |member: &&Member| wanted.iter().any(|it| it.shares_url(member) || it.name == member.name);
        let displaced = lost.iter().filter_map(|&id| cluster.member(id)).filter(is_displaced).map(|member| member.id);
        outgoing.extend(Vec::from_iter(displaced.filter(|id| !outgoing.contains(id))));
        Ok((target, pinned))
    }
}

impl Target {
    fn converge(&mut self, cluster: &Cluster, declared: &DeclaredCluster, lost: &[MemberId]) -> Result<()> {
        declared.check().map_err(|reason| declared.malformed(reason))?;
        let read = |it: &DeclaredMember| {
            let peer_urls = cluster.rules().parse_peer_urls(&it.peer_urls);
            let in_file = |error| if declared.source.is_empty() { error } else { declared.malformed(error) };
            Ok(Wanted { name: it.name.clone(), peer_urls: peer_urls.map_err(in_file)? })
        };
        let all: Vec<Wanted> = declared.all().map(read).collect::<Result<_>>()?;
        let is_declared = |member: &Member| {
            all.iter().any(|it| it.shares_socket(member) || (it.name == member.name && it.shares_host(member)))
        };
        self.is_foreign = !declared.source.is_empty() && !cluster.members().iter().any(is_declared);
        self.want_exactly(cluster, declared.members.iter().map(read).collect::<Result<_>>()?, lost);
        self.version = declared.version.as_deref().map(StatedVersion::read).transpose()?;
        self.wants_all_up = true;
        Ok(())
    }

    /// A voter that keeps its name and its host keeps its data too. On another host, its namesake is a newcomer.
    fn want_exactly(&mut self, cluster: &Cluster, all: Vec<Wanted>, lost: &[MemberId]) {
        for wanted in &all {
            let is_same = |voter: &&Member| voter.name == wanted.name && wanted.shares_host(voter);
            let is_taken = |member: &Member| {
                let is_meant = |other: &Wanted| other.name != wanted.name && other.shares_url(member);
                all.iter().any(is_meant) || lost.contains(&member.id)
            };
            let is_free = |id| cluster.members().iter().all(|other| other.id == id || !wanted.shares_url(other));
            let moving = cluster.voters().filter(is_same).find(|voter| !is_taken(voter) && is_free(voter.id));
            let moving = moving.map(|voter| Moving { id: voter.id, peer_urls: wanted.peer_urls.clone() });
            match moving.filter(|it| it.is_pending(cluster)) {
                Some(moving) => self.moving.push(moving),
                None => self.members.wanted.push(wanted.clone()),
            }
        }
        let stays = |member: &Member| {
            self.moving.iter().any(|it| it.id == member.id)
                || self.members.wanted.iter().any(|it| it.shares_url(member))
        };
        self.members.outgoing = cluster.members().iter().filter(|member| !stays(member)).map(|it| it.id).collect();
    }
}

pub(super) fn declare(wanted: Vec<Wanted>) -> DeclaredCluster {
    let members = wanted.into_iter().map(|it| DeclaredMember::new(it.name, it.peer_urls)).collect();
    DeclaredCluster { members, ..DeclaredCluster::default() }
}

/// A name is lost with its member, so the first step of a replacement leaves the same words meaningless.
fn with_resume_hint(error: Error) -> Error {
    match error {
        Error::NoSuchMember { text, hint } if !is_id(&text) => {
            let resume = "if it has been removed already, resume with its ID, or with the goal `add`";
            Error::NoSuchMember { text, hint: format!("{hint}; {resume}") }
        }
        error => error,
    }
}

/// A member that is gone can be known only by its ID.
fn pin_outgoing(directory: &impl Directory, text: &mut String) -> Result<MemberId> {
    let may_be_gone = is_id(text) && directory.near_miss(text).is_none();
    let id = match (directory.resolve(text), read_ids(text).first()) {
        (Err(Error::IdRemoved { id }), _) => id,
        (Err(Error::NoSuchMember { text, hint }), _) if may_be_gone && directory.knows_retired() => {
            return Err(Error::NoSuchMember { text, hint: format!("it is not among the removed IDs either; {hint}") });
        }
        (Err(Error::NoSuchMember { .. }), Some(&id)) if may_be_gone => id,
        (resolved, _) => resolved?,
    };
    *text = spell_id(id);
    Ok(id)
}

pub(super) fn read_wanted(rules: &Rules, text: &str) -> Result<Vec<Wanted>> {
    let invalid = |reason: String| Err(Error::InvalidArgument { reason });
    let mut wanted: Vec<Wanted> = Vec::new();
    for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
        let Some((name, url)) = pair.split_once('=').filter(|(name, _)| !name.is_empty()) else {
            return invalid(format!("expected NAME=URL, and found {pair:?}"));
        };
        if name.starts_with('-') || name.contains(char::is_control) {
            return invalid(format!("{name:?} cannot be a member's name"));
        }
        let mut urls = rules.parse_peer_urls([url])?;
        if wanted.iter().any(|other| urls.iter().any(|url| other.peer_urls.contains(url))) {
            return invalid(format!("the URL {url:?} is given twice"));
        }
        match wanted.iter_mut().find(|other| other.name == name) {
            Some(same) => {
                urls.append(&mut same.peer_urls);
                same.peer_urls = rules.parse_peer_urls(urls)?;
            }
            None => wanted.push(Wanted { name: name.into(), peer_urls: urls }),
        }
        WANTED.check(wanted.len())?;
    }
    if wanted.is_empty() { invalid("expected NAME=URL, and found nothing".into()) } else { Ok(wanted) }
}
