//! The layout of a replica's state in records: etcd's backend, plus a bucket of our own.

use alloc::collections::BTreeSet;
use core::num::NonZeroU64;

use super::go_json::{MemberJson, Object, Reader, keys, read_struct};
use super::record::Content;
use crate::cluster::Downgrade;
use crate::cluster::delta::Delta;
use crate::prelude::*;
use crate::value::sort::sorted;
use crate::{
    Cluster, Configuration, Dialect, Error, Member, MemberId, Record, Result, Rules, RulesKind, Version, Write,
};

const FORMAT_VERSION: u64 = 1;
/// The version of service rules for applying entries. A change to them needs a new one.
const SERVICE_RULES_VERSION: u64 = 1;

const MEMBERS: &str = "members";
const REMOVED: &str = "members_removed";
const RAFT_RS: &str = "raft-rs";
const CONFIGURATION_KEYS: [&str; 4] = ["voters", "learners", "voters_outgoing", "learners_next"];

/// The bucket and key of a record of which there is one.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place(&'static str, &'static str);

const CLUSTER_VERSION: Place = Place("cluster", "clusterVersion");
const DOWNGRADE: Place = Place("cluster", "downgrade");
const INDEX: Place = Place("meta", "consistent_index");
const TERM: Place = Place("meta", "term");
const CONFIGURATION: Place = Place("meta", "confState");
const STORAGE_VERSION: Place = Place("meta", "storageVersion");
const FORMAT: Place = Place("roster", "format");
const RULES: Place = Place("roster", "rules");
const DIALECT: Place = Place("roster", "dialect");
const CLUSTER_ID: Place = Place("roster", "clusterID");
const MAX_LEARNERS: Place = Place("roster", "maxLearners");
const CONFIGURATION_INDEX: Place = Place("roster", "configurationIndex");
const VERSION_INDEX: Place = Place("roster", "versionIndex");
const LOCAL_ID: Place = Place("roster", "localID");

const PLACES: [Place; 14] = [
    CLUSTER_VERSION,
    DOWNGRADE,
    INDEX,
    TERM,
    CONFIGURATION,
    STORAGE_VERSION,
    FORMAT,
    RULES,
    DIALECT,
    CLUSTER_ID,
    MAX_LEARNERS,
    CONFIGURATION_INDEX,
    VERSION_INDEX,
    LOCAL_ID,
];

impl Place {
    fn holds(self, record: &Record) -> bool {
        (self.0, self.1) == record.place()
    }

    fn write(self, value: Option<Vec<u8>>) -> Write {
        Write { bucket: self.0, key: self.1.into(), value: value.map(Content::from) }
    }

    fn text(self, value: impl ToString) -> Write {
        self.write(Some(value.to_string().into()))
    }
}

/// How far into the log a replica's state reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Progress {
    pub(crate) index: u64,
    pub(crate) term: u64,
    /// When the configuration or a peer URL last changed. Kept under service rules only.
    pub(crate) configuration_index: u64,
    /// When the version or the downgrade last changed. Kept under service rules only.
    pub(crate) version_index: u64,
}

impl Progress {
    /// The writes that get here from `before`.
    pub(crate) fn write_to(self, batch: &mut Vec<Write>, before: Self) {
        let fields = [
            (INDEX, self.index, before.index),
            (TERM, self.term, before.term),
            (CONFIGURATION_INDEX, self.configuration_index, before.configuration_index),
            (VERSION_INDEX, self.version_index, before.version_index),
        ];
        for (place, now, _) in fields.iter().filter(|(_, now, before)| now != before) {
            batch.push(Write { value: Some(Content::Number(now.to_be_bytes())), ..place.write(None) });
        }
    }
}

impl Delta {
    pub(crate) fn write_to(&self, batch: &mut Vec<Write>) {
        batch.extend(self.members.iter().map(member_write));
        for id in self.removed.iter().chain(&self.suspended) {
            batch.push(Write { bucket: MEMBERS, key: id.hex().into(), value: None });
        }
        batch.extend(self.removed.iter().map(removed_write));
        batch.extend(self.configuration.as_ref().map(configuration_write));
        batch.extend(self.version.as_ref().map(|version| CLUSTER_VERSION.text(version)));
        batch.extend(self.downgrade.as_ref().and_then(downgrade_write));
        batch.extend(self.max_learners.map(|limit| MAX_LEARNERS.text(limit)));
        batch.extend(self.cluster_id.map(|id| CLUSTER_ID.text(id)));
    }
}

fn member_write(member: &Member) -> Write {
    Write { bucket: MEMBERS, key: member.id.hex().into(), value: Some(Object::member(member).finish().into()) }
}

fn removed_write(id: &MemberId) -> Write {
    Write { bucket: REMOVED, key: id.hex().into(), value: Some(Content::Bytes(b"removed".into())) }
}

fn configuration_write(configuration: &Configuration) -> Write {
    let Configuration { voters, learners, voters_outgoing, learners_next } = configuration;
    let lists = CONFIGURATION_KEYS.into_iter().zip([voters, learners, voters_outgoing, learners_next]);
    let object = lists.fold(Object::new(), |object, (key, ids)| object.field_if(!ids.is_empty(), key, &ids.as_slice()));
    CONFIGURATION.write(Some(object.field("auto_leave", &false).finish()))
}

fn downgrade_write(downgrade: &Downgrade) -> Option<Write> {
    let target = match downgrade {
        Downgrade::Never => return None,
        Downgrade::Cancelled => String::new(),
        Downgrade::Enabled(target) => target.to_string(),
    };
    let object = Object::new().field("target-version", &target).field("enabled", &!target.is_empty());
    Some(DOWNGRADE.write(Some(object.finish())))
}

pub(crate) fn storage_version_write(version: Option<&Version>) -> Write {
    STORAGE_VERSION.write(version.map(|version| version.to_string().into()))
}

impl Cluster {
    /// Reads a cluster from stored records: our own, or those of an etcd backend. Others are skipped.
    pub fn from_records(rules: Rules, records: &[Record]) -> Result<Self> {
        Ok(Stored::read(rules, records)?.cluster)
    }

    /// The whole cluster as records, in order of bucket and key.
    ///
    /// They lack a replica's place in the log. To copy a replica, use its snapshot or [`push`](crate::Machine::push).
    pub fn records(&self) -> Vec<Record> {
        sorted_records(self.writes())
    }

    /// The records that say whose store this is, and how to read it.
    fn identity_writes(&self) -> Vec<Write> {
        let rules = match self.rules.kind() {
            RulesKind::Etcd => "etcd".into(),
            RulesKind::Service => format!("service/{SERVICE_RULES_VERSION}"),
        };
        let mut writes = vec![FORMAT.text(FORMAT_VERSION), RULES.text(rules)];
        writes.extend(self.id.map(|id| CLUSTER_ID.text(id)));
        writes.extend(self.local_id.map(|id| LOCAL_ID.text(id)));
        writes
    }

    /// Under etcd's rules, and until a service is founded, the learner limit is a setting of the process.
    fn replicates_learner_limit(&self) -> bool {
        !self.rules.is_etcd() && !self.members.is_empty()
    }

    fn writes(&self) -> Vec<Write> {
        let is_founded = !self.members.is_empty() || self.configuration != Configuration::default();
        let mut writes = self.identity_writes();
        let whole = Delta {
            members: self.members.clone(),
            configuration: is_founded.then(|| self.configuration.clone()),
            version: self.version.clone(),
            downgrade: Some(self.downgrade.clone()),
            max_learners: self.replicates_learner_limit().then(|| self.rules.max_learners()),
            ..Delta::default()
        };
        whole.write_to(&mut writes);
        writes.extend(self.removed.iter().map(removed_write));
        writes
    }
}

/// All that a replica keeps in storage.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub(crate) cluster: Cluster,
    pub(crate) progress: Progress,
    pub(crate) storage_version: Option<Version>,
    /// That of the log. Only etcd's rules record it, since a service's entries say what they mean in either.
    pub(crate) dialect: Dialect,
}

impl Stored {
    /// The state for a replica whose log is in this dialect. In the other, it would misread entries and diverge.
    pub(crate) fn read_in(dialect: Dialect, rules: Rules, records: &[Record]) -> Result<Self> {
        let state = Self::read(rules, records)?;
        let found = match state.dialect {
            Dialect::RaftRs => RAFT_RS,
            // Records that no log has touched fit either.
            Dialect::Etcd if state.progress.index == 0 => return Ok(Self { dialect, ..state }),
            Dialect::Etcd => "etcd",
        };
        if state.cluster.rules.is_etcd() && state.dialect != dialect {
            return Err(Error::RulesMismatch { found: format!("etcd, in the {found} dialect") });
        }
        Ok(Self { dialect, ..state })
    }

    pub(crate) fn read(rules: Rules, records: &[Record]) -> Result<Self> {
        let singles: Vec<&Record> = records.iter().filter(|r| r.bucket != MEMBERS && r.bucket != REMOVED).collect();
        let singles = Singles(&singles);
        check_format(&rules, &singles, records.iter().any(|record| own_place(record).is_some()))?;

        let in_bucket = |bucket| records.iter().filter(move |record| record.bucket == bucket);
        let members = in_bucket(MEMBERS).map(|record| read_member(&rules, record)).collect::<Result<Vec<_>>>()?;
        let mut cluster = Cluster::from_members(rules, members)?;
        for record in in_bucket(REMOVED) {
            cluster.removed.insert(record.key.parse().map_err(|why| damaged(record, why))?);
        }
        cluster.id = singles.text(CLUSTER_ID)?;
        cluster.local_id = singles.text(LOCAL_ID)?;
        cluster.version = singles.text(CLUSTER_VERSION)?;
        cluster.downgrade = singles.read(DOWNGRADE, read_downgrade)?.unwrap_or_default();
        if let Some(configuration) = singles.read(CONFIGURATION, read_configuration)? {
            cluster.configuration = configuration;
        }
        if let Some(limit) = singles.text(MAX_LEARNERS)?.filter(|_| cluster.replicates_learner_limit()) {
            cluster.rules.set_max_learners(limit);
        }
        if let Some(id) = cluster.role_conflicts().first().filter(|_| !cluster.rules.is_etcd()) {
            return Err(Error::malformed("store", format!("its members and its configuration disagree on {id}")));
        }

        let number = |place| singles.read(place, |value| value.try_into().map(u64::from_be_bytes));
        let progress = Progress {
            index: number(INDEX)?.unwrap_or(0),
            term: number(TERM)?.unwrap_or(0),
            configuration_index: number(CONFIGURATION_INDEX)?.unwrap_or(0),
            version_index: number(VERSION_INDEX)?.unwrap_or(0),
        };
        let dialect = singles.read(DIALECT, read_dialect)?.unwrap_or(Dialect::Etcd);
        Ok(Self { cluster, progress, storage_version: singles.text(STORAGE_VERSION)?, dialect })
    }

    /// The records that say whose store this is, and how to read it and its log.
    pub(crate) fn identity_writes(&self) -> Vec<Write> {
        self.cluster.identity_writes().into_iter().chain(self.dialect_write()).collect()
    }

    /// A backend that etcd wrote has no such record, so its absence means etcd's dialect.
    fn dialect_write(&self) -> Option<Write> {
        (self.cluster.rules.is_etcd() && self.dialect == Dialect::RaftRs).then(|| DIALECT.text(RAFT_RS))
    }

    /// The records that are equal on every replica at this index.
    pub(crate) fn replicated_records(&self) -> Vec<Record> {
        let mut records = self.records();
        records.retain(|record| !LOCAL_ID.holds(record) && !STORAGE_VERSION.holds(record));
        records
    }

    /// The fewest writes that turn `records` into this state. Records that aren't ours are left alone.
    pub(crate) fn writes_over(&self, records: &[Record]) -> Vec<Write> {
        let (old, new) = (sorted(records), self.records());
        let is_kept = |record: &Record| new.binary_search_by_key(&record.place(), Record::place).is_ok();
        let write =
            |record: &Record, value| Some(Write { bucket: own_place(record)?, key: record.key.clone().into(), value });
        let puts = new.iter().filter(|record| old.binary_search(record).is_err());
        let deletes = old.iter().filter(|record| !is_kept(record)).filter_map(|record| write(record, None));
        puts.filter_map(|record| write(record, Some(record.value.clone().into()))).chain(deletes).collect()
    }

    pub(crate) fn records(&self) -> Vec<Record> {
        let mut writes = self.cluster.writes();
        self.progress.write_to(&mut writes, Progress::default());
        writes.push(storage_version_write(self.storage_version.as_ref()));
        writes.extend(self.dialect_write());
        sorted_records(writes)
    }
}

/// The applied index, if that is what this write stores.
pub(crate) fn applied_index_in(write: &Write) -> Option<u64> {
    let value = write.value().filter(|_| write.place() == (INDEX.0, INDEX.1))?;
    value.try_into().ok().map(u64::from_be_bytes)
}

/// A store's records as they come, with the removed IDs, which may be millions, kept as numbers.
#[derive(Default)]
pub(crate) struct Scan {
    /// Every other record. A damaged removal stays here to be refused, and so does the first, which shows that the
    /// store has state.
    pub(crate) records: Vec<Record>,
    pub(crate) removed: BTreeSet<MemberId>,
}

impl Scan {
    pub(crate) fn add(&mut self, record: Record) {
        let id = if record.bucket == REMOVED { record.key.parse::<MemberId>().ok() } else { None };
        if id.is_none() || self.removed.is_empty() {
            self.records.push(record);
        }
        self.removed.extend(id);
    }
}

fn sorted_records(writes: Vec<Write>) -> Vec<Record> {
    sorted(writes.into_iter().filter_map(Write::into_record))
}

/// The record's bucket, if the record is one that we keep.
fn own_place(record: &Record) -> Option<&'static str> {
    let single = || PLACES.iter().find(|place| place.holds(record)).map(|place| place.0);
    [MEMBERS, REMOVED].into_iter().find(|&bucket| bucket == record.bucket).or_else(single)
}

struct Singles<'a>(&'a [&'a Record]);

impl Singles<'_> {
    fn read<T, E: ToString>(&self, place: Place, read: impl Fn(&[u8]) -> Result<T, E>) -> Result<Option<T>> {
        let record = self.0.iter().find(|record| place.holds(record));
        record.map(|record| read(&record.value).map_err(|why| damaged(record, why))).transpose()
    }

    fn text<T: core::str::FromStr<Err: ToString>>(&self, place: Place) -> Result<Option<T>> {
        self.read(place, |value| String::from_utf8_lossy(value).parse())
    }
}

fn damaged(record: &Record, why: impl ToString) -> Error {
    Error::malformed(&format!("record {:?} in bucket {:?}", record.key, record.bucket), why)
}

fn check_format(rules: &Rules, singles: &Singles, has_state: bool) -> Result<()> {
    let newer = |what: &str, found, supported| Err(Error::NewerFormat { what: what.into(), found, supported });
    if let Some(found) = singles.text(FORMAT)?.map(NonZeroU64::get).filter(|&found| found > FORMAT_VERSION) {
        return newer("stored state", found, FORMAT_VERSION);
    }
    // A backend that etcd wrote has no such record.
    let Some(found) = singles.text::<String>(RULES)?.or(has_state.then(|| "etcd".into())) else { return Ok(()) };
    match (rules.kind(), found.strip_prefix("service/").and_then(|version| version.parse().ok())) {
        (RulesKind::Etcd, _) if found == "etcd" => Ok(()),
        (RulesKind::Service, Some(SERVICE_RULES_VERSION)) => Ok(()),
        (RulesKind::Service, Some(found)) if found > SERVICE_RULES_VERSION => {
            newer("set of service rules", found, SERVICE_RULES_VERSION)
        }
        _ => Err(Error::RulesMismatch { found }),
    }
}

fn read_member(rules: &Rules, record: &Record) -> Result<Member> {
    let id: MemberId = record.key.parse().map_err(|why| damaged(record, why))?;
    let keys = if rules.is_etcd() { keys::MEMBER } else { keys::SERVICE_MEMBER };
    match MemberJson::parse("member", &record.value, keys, id).map_err(|why| damaged(record, why))?.member {
        // Go reads it as a nil pointer.
        _ if record.value.trim_ascii() == b"null" => Err(damaged(record, "it is null")),
        // Under any other spelling of the ID, the record would outlast the member's removal.
        member if member.id.to_string() == record.key => Ok(member),
        member => Err(damaged(record, format!("it describes member {}, and is not under that key", member.id))),
    }
}

fn read_dialect(value: &[u8]) -> Result<Dialect, &'static str> {
    if value == RAFT_RS.as_bytes() { Ok(Dialect::RaftRs) } else { Err("it names no known dialect") }
}

fn read_downgrade(value: &[u8]) -> Result<Downgrade> {
    let (mut target, mut enabled) = (String::new(), false);
    read_struct("downgrade", value, &["target-version", "enabled"], |key, input| match key {
        "enabled" => input.bool(&mut enabled),
        _ => input.string(&mut target),
    })?;
    Ok(if enabled { Downgrade::Enabled(target.parse()?) } else { Downgrade::Cancelled })
}

fn read_configuration(value: &[u8]) -> Result<Configuration> {
    let mut lists: [Vec<u64>; 4] = Default::default();
    read_struct("configuration", value, &CONFIGURATION_KEYS, |key, input| {
        let mut named = CONFIGURATION_KEYS.into_iter().zip(&mut lists).filter(|&(name, _)| name == key);
        named.try_for_each(|(_, list)| input.list(list, Reader::u64))
    })?;
    Ok(Configuration::from_lists(lists))
}
