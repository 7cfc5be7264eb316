//! What every binding offers: the core's value types, and its operations.

use raft_roster::{self as roster, inspect, sim};

use crate::model::{Schemas, schemas};

/// The value types of each module. Those that they refer to are included without being listed.
pub fn values() -> [Schemas; 3] {
    [
        schemas! { "core": roster::{Settings, Observations, Configuration, EntryKind, Outcome, Fate} },
        schemas! { "inspect": inspect::{
            Evidence, AdviceOptions, Expectations, Question, Verdict, StatusReport, PlanOptions, Plan, Encodings, EncodingAgreement,
            Migration, MigrationPlan, Restore, Reply, JoinSettings, JoinOptions, JoinVerdict, FlagFormat, History,
            ObserverOptions, ObserverTurn, CallReply, ApplierOptions, ApplierTurn, ReservationTurn, RepairPolicy,
            RepairTurn
        } },
        schemas! { "sim": sim::{Run, View, NodeDetail, Event, Request, Judgement, Rehearsal} },
    ]
}

/// The types that have state. Every other type is copied when it crosses.
pub const HANDLES: [&str; 8] =
    ["Cluster", "Machine", "Prepared", "Replay", "Observer", "Applier", "Reservation", "TextReader"];

/// The values that hold bytes, and so have no JSON form. Each language declares them itself.
pub const BINARY: [&str; 4] = ["Entry", "Proposal", "Record", "Write"];

/// The operations, each with its signature in the core. One without a body calls the core's function of that name, and
/// one without documentation takes that function's. The compiler checks each signature when it builds the glue.
///
/// | Attribute | On | Meaning |
/// | --- | --- | --- |
/// | `#[property]` | An operation | It is read like a field, in languages that can |
/// | `#[default]` | A parameter | It may be left out, in languages that can |
/// | `#[kept]` | A storage | It is the one that the machine was opened with, so the caller does not pass it |
/// | `#[go = "Name"]` | Either | It was released under this name in that language: `c`, `go`, `py` or `ts` |
/// | `#[go(by_hand)]` | An operation | That language's public function is not generated |
/// | `#[go(key = "value")]` | Either, or an `impl` | An option that the language's module describes |
pub const OPERATIONS: &str = stringify! {
    #[c(by_hand)] #[go(by_hand)]
    fn quorum(voters: usize) -> usize;
    fn check_storage(storage: &mut dyn Storage) -> Result<()>;

    impl MemberId {
        /// Reads an ID in hex, as etcd prints it.
        #[c = "roster_id_parse"] #[go(by_hand)] #[py = "parse_id"] #[ts(by_hand)]
        fn parse(text: &str) -> Result<MemberId> { text.parse::<MemberId>() }
        #[go = "DeriveMemberID"] #[py = "derive_member_id"]
        fn derive(peer_urls: &[String], token: &str, #[default] #[go(time)] unix_seconds: Option<i64>) -> MemberId;
    }

    impl ClusterId {
        #[go = "DeriveClusterID"] #[py = "derive_cluster_id"]
        fn derive(#[go(variadic)] founders: Vec<MemberId>) -> ClusterId;
    }

    #[py(by_hand)]
    impl Version {
        /// Reads `major.minor.patch`, with an optional `-pre` and `+build`, as etcd does.
        #[c(by_hand)] #[go(by_hand)]
        fn parse(#[ts = "version"] text: &str) -> Result<Version> { text.parse::<Version>() }
        #[go = "ParseDowngradeTarget"]
        fn parse_downgrade_target(#[ts = "target"] text: &str) -> Result<Version>;
        #[property] #[c(by_hand)] #[go(by_hand)]
        fn line(&self) -> Version;
        /// The version's major, minor and patch.
        #[c(by_hand)] #[go(by_hand)] #[ts(by_hand)]
        fn numbers(&self) -> Vec<u64> { vec![self.major(), self.minor(), self.patch()] }
        /// Gives -1, 0 or 1 as the first version is older than, equal to or newer than the second.
        #[c(receiver = "a")] #[ts(receiver = "a")]
        fn compare(&self, #[c = "b"] #[ts = "b"] other: &Version) -> i32 { Version::cmp(&self, &other) as i32 }
    }

    impl Rules {
        #[property]
        /// The learner limit that applies: etcd 3.4 and 3.5 ignore `max_learners`.
        fn max_learners_in_force(&self) -> u32 { self.max_learners() }
        #[property]
        fn is_newer_than_known(&self) -> bool;
        fn is_valid_version_change(&self, current: &Version, target: &Version) -> bool;
        fn parse_peer_urls(&self, #[ts = "peer_urls"] urls: Vec<String>) -> Result<Vec<String>>;
    }

    impl Member {
        #[property]
        fn is_started(&self) -> bool;
    }

    impl Change {
        #[property] #[go = "MemberIDOf"]
        fn member_id(&self) -> Option<MemberId>;
    }

    impl Configuration {
        #[property]
        fn is_joint(&self) -> bool;
        fn is_voter(&self, id: MemberId) -> bool;
        fn contains(&self, id: MemberId) -> bool;
        /// How many more voters may fail, in the worst case, before nothing can commit. There is no such number if
        /// the voters that are `up` are no quorum already.
        fn failure_tolerance(&self, #[go(variadic)] up: &[MemberId]) -> Option<usize> {
            self.failure_tolerance(|id| up.contains(&id))
        }
    }

    #[c(receiver = "change")] #[ts(receiver = "change")]
    impl RaftChange {
        fn encode(&self, dialect: Dialect) -> Vec<u8>;
    }

    impl Observations {
        fn of(&self, id: MemberId) -> Option<&Observation>;
    }

    impl Cluster {
        #[ts(by_hand)]
        fn new(rules: Rules) -> Cluster;
        #[ts(by_hand)]
        fn from_initial_cluster(rules: Rules, initial_cluster: &str, token: &str) -> Result<Cluster>;
        #[ts(by_hand)]
        fn from_members(rules: Rules, #[go(variadic)] members: Vec<Member>) -> Result<Cluster>;
        #[ts(by_hand)]
        fn from_records(rules: Rules, records: &[Record]) -> Result<Cluster>;
        #[ts(apart)]
        fn from_v2_store(rules: Rules, json: &[u8]) -> Result<Cluster>;

        /// A copy that can be changed, and that does not follow a machine.
        fn copy(&self) -> Cluster { Cluster::clone(self) }
        /// A copy with this ID.
        fn with_id(&self, id: ClusterId) -> Cluster { Cluster::clone(self).with_id(id) }
        /// A copy as this member sees it.
        fn with_local_id(&self, id: MemberId) -> Cluster { Cluster::clone(self).with_local_id(id) }
        /// A copy with these IDs retired too.
        fn with_removed_ids(&self, #[go(variadic)] ids: Vec<MemberId>) -> Cluster {
            Cluster::clone(self).with_removed_ids(ids)
        }
        /// A copy at this version.
        fn with_version(&self, version: Version) -> Cluster { Cluster::clone(self).with_version(version) }
        /// A copy in the middle of a downgrade.
        fn with_downgrade_target(&self, target: Version) -> Cluster { Cluster::clone(self).with_downgrade_target(target) }
        /// A copy under other rules, such as those of another etcd release.
        fn with_rules(&self, rules: Rules) -> Cluster { Cluster::clone(self).with_rules(rules) }

        /// Whether two clusters have the same state and rules.
        #[py(by_hand)] #[ts = "equals"]
        fn equal(&self, other: &Cluster) -> bool { Cluster::eq(self, &other) }
        /// One line for the cluster and one for each member. Users' text is quoted, so it is safe to print.
        #[go(by_hand)] #[py = "__str__"]
        fn to_string(&self) -> String;

        #[property] fn rules(&self) -> &Rules;
        #[property] fn id(&self) -> Option<ClusterId>;
        #[property] fn local_id(&self) -> Option<MemberId>;
        #[property] fn members(&self) -> &[Member];
        #[property] fn voters(&self) -> impl Iterator<Item = &Member>;
        #[property] fn learners(&self) -> impl Iterator<Item = &Member>;
        #[property] fn removed_ids(&self) -> impl Iterator<Item = MemberId>;
        #[property] fn peer_urls(&self) -> Vec<&str>;
        #[property] fn client_urls(&self) -> Vec<&str>;
        #[property] fn initial_cluster(&self) -> String;
        #[property] fn configuration(&self) -> &Configuration;
        #[property] fn role_conflicts(&self) -> Vec<MemberId>;
        #[property] fn version(&self) -> Option<&Version>;
        #[property] fn downgrade_target(&self) -> Option<&Version>;
        #[property] fn etcd_capabilities(&self) -> &[&str];
        fn member(&self, id: MemberId) -> Option<&Member>;
        fn member_by_name(&self, name: &str) -> Result<Option<&Member>>;
        fn local_member(&self) -> Result<&Member>;
        fn is_removed(&self, id: MemberId) -> bool;
        fn records(&self) -> Vec<Record>;
        #[ts(apart)]
        fn to_v2_store(&self) -> Vec<u8>;
        fn bootstrap_entries(&self, dialect: Dialect) -> Result<Vec<Entry>>;
        fn new_member(&self, peer_urls: Vec<String>, #[go(time)] unix_seconds: i64) -> Result<Member>;

        fn validate(&self, change: &Change) -> Result<()>;
        fn check(&self, change: &Change, observations: &Observations) -> Result<()>;
        fn due_change(&self, observations: &Observations) -> Option<Change>;
        fn is_ready_to_add_voter(&self) -> bool;
        fn is_ready_to_remove_voter(&self, id: MemberId) -> bool;
        fn is_ready_to_promote(&self) -> bool;
        fn leader_transferee(&self, observations: &Observations) -> Result<Option<MemberId>>;
        fn check_move_leader(&self, id: MemberId, observations: &Observations) -> Result<()>;
        fn decide_version(&self, observations: &Observations) -> Option<Version>;
        fn is_downgrade_finished(&self, observations: &Observations) -> bool;
        fn is_feature_enabled(&self, since: &Version) -> bool;
        fn check_binary(&self) -> Result<()>;
        fn check_join(&self, observations: &Observations) -> Result<()>;
        fn next_storage_version(
            &self, current: Option<&Version>, #[default] log_needs: Option<&Version>
        ) -> Result<Option<Version>>;

        #[ts(by_hand)]
        fn apply(&mut self, change: &Change) -> Result<()>;
        #[ts(apart)]
        fn assign_ids(&mut self, existing: &Cluster, #[default] addresses: &Addresses) -> Result<()>;
    }

    impl Machine {
        #[c(by_hand)] #[go(by_hand)] #[py(by_hand)]
        fn open(settings: Settings, storage: &mut dyn Storage) -> Result<Machine>;
        #[ts(by_hand)]
        fn from_records(settings: Settings, records: &[Record]) -> Result<Machine>;

        #[property] fn settings(&self) -> &Settings;
        #[property] fn applied_index(&self) -> u64;
        #[property] fn applied_term(&self) -> u64;
        #[property] fn needs_reload(&self) -> bool;
        #[property] fn storage_version(&self) -> Option<Version>;
        fn recovered(&self) -> Outcome;

        fn propose(
            &mut self, change: Change, observations: &Observations, #[go = "id"] request_id: RequestId
        ) -> Result<Proposal>;
        fn appended(&mut self, #[go = "id"] request_id: RequestId, term: u64, index: u64);
        fn fate(&self, #[go = "id"] request_id: RequestId) -> Fate;
        fn force_new_cluster(&self, term: u64, next_index: u64) -> Result<Vec<Entry>>;

        fn replay_from(&mut self, snapshot: &[u8], index: u64) -> Result<()>;
        fn is_feature_enabled_at(&self, since: &Version, index: u64) -> Result<bool>;
        fn check_raft_configuration(&self, raft: &Configuration) -> Result<()>;
        fn check_log(&self, last_index: u64, acknowledged: u64) -> Result<()>;

        fn validate(&self, entry: &Entry) -> Result<()>;
        fn apply(&mut self, entry: &Entry, #[kept] storage: &mut dyn Storage) -> Result<Outcome>;
        fn prepare(&self, entry: &Entry) -> Result<Prepared>;
        fn check_prepared(&self, #[go = "p"] prepared: &Prepared) -> Result<()>;
        #[ts(by_hand)]
        fn commit(&mut self, #[go = "p"] prepared: Prepared) -> Result<Outcome>;
        fn persist(&mut self, #[go = "p"] prepared: Prepared, #[kept] storage: &mut dyn Storage) -> Result<Outcome>;
        #[ts(by_hand)]
        fn write_failed(&mut self, #[go = "p"] prepared: Prepared);

        fn reload(&mut self, #[kept] storage: &mut dyn Storage) -> Result<Outcome>;
        #[ts(by_hand)]
        fn reload_from_records(&mut self, records: &[Record]) -> Result<Outcome>;
        fn snapshot(&self) -> Result<Vec<u8>>;
        fn restore(&mut self, snapshot: &[u8], #[kept] storage: &mut dyn Storage) -> Result<Outcome>;
        fn prepare_restore(&self, snapshot: &[u8]) -> Result<Prepared>;
        #[py(by_hand)]
        fn push(&mut self, storage: &mut dyn Storage) -> Result<()>;
        fn writes_over(&self, records: &[Record]) -> Result<Vec<Write>>;
        fn prepare_storage_version(&self, #[default] log_needs: Option<&Version>) -> Result<Option<Prepared>>;
    }

    #[ts(by_hand)]
    impl Prepared {
        #[property] fn batch(&self) -> &[Write];
        #[property] fn outcome(&self) -> &Outcome;
        #[property] fn storage_version(&self) -> Option<Version>;
    }

    mod inspect {
        fn read_text(
            source: &str, #[c = "bytes"] #[py(text)] #[ts = "content"] #[ts(text)] text: &[u8]
        ) -> Result<Evidence>;
        #[go(by_hand)]
        fn read_reply(reply: &Reply) -> Evidence;
        fn read_settings(
            source: &str, #[c = "bytes"] #[py(text)] #[ts = "content"] #[ts(text)] text: &[u8]
        ) -> Result<JoinSettings>;
        fn read_declared(
            source: &str, #[c = "bytes"] #[py(text)] #[ts = "content"] #[ts(text)] text: &[u8]
        ) -> Result<DeclaredCluster>;
        fn is_etcd_file(leading: &[u8]) -> bool;
        #[ts(by_hand)]
        fn read_files(source: &str, files: &mut dyn Files) -> Result<Evidence>;
        /// Replays the WAL among these files, from the oldest base that they hold, under the rules of the etcd that
        /// wrote it if they are known. It gives the history, and the cluster at the commit index unless the log has
        /// a gap that no base closes.
        #[ts(by_hand)]
        fn read_history(
            source: &str, files: &mut dyn Files, #[default] rules: Option<&Rules>
        ) -> Result<(History, Option<Cluster>)> {
            inspect::read_history(&source, &mut files, rules.as_ref()).map(|mut history| {
                let cluster = history.cluster.take();
                (history, cluster)
            })
        }

        fn status(evidence: &Evidence, #[default] options: &AdviceOptions) -> Result<StatusReport>;
        fn expect(report: &StatusReport, expectations: &Expectations) -> StatusReport;
        #[ts(by_hand)]
        fn observe(evidence: &Evidence, #[default] options: &AdviceOptions) -> Result<(Cluster, Observations)>;
        fn check(evidence: &Evidence, question: &Question, #[default] options: &AdviceOptions) -> Result<Verdict>;
        fn check_cluster(cluster: &Cluster, observations: &Observations, question: &Question) -> Result<Verdict>;
        fn check_join(
            evidence: &Evidence, settings: &JoinSettings, #[default] options: &JoinOptions
        ) -> Result<JoinVerdict>;
        #[ts(by_hand)]
        fn joiner_flags(cluster: &Cluster, id: MemberId, name: &str) -> Result<BTreeMap<String, String>>;
        #[ts(by_hand)]
        fn render_flags(
            flags: &BTreeMap<String, String>, #[py(default = "FlagFormat.ARGS")] format: FlagFormat
        ) -> Result<String>;

        fn plan(evidence: &Evidence, goal: &Goal, #[default] options: &PlanOptions) -> Result<Plan>;
        fn next_step(evidence: &Evidence, goal: &Goal, #[default] options: &PlanOptions) -> Result<Plan>;
        fn plan_cluster(
            cluster: &Cluster, observations: &Observations, goal: &Goal, #[default] options: &PlanOptions
        ) -> Result<Plan>;
        fn next_cluster_step(
            cluster: &Cluster, observations: &Observations, goal: &Goal, #[default] options: &PlanOptions
        ) -> Result<Plan>;
        fn plan_restore(evidence: &Evidence, snapshot: &str, #[default] options: &AdviceOptions) -> Result<Restore>;
        fn next_repair(evidence: &Evidence, policy: &RepairPolicy, memory: &str, now_ms: u64) -> Result<RepairTurn>;
        fn next_cluster_repair(
            cluster: &Cluster, observations: &Observations, policy: &RepairPolicy, memory: &str, now_ms: u64
        ) -> Result<RepairTurn>;
        fn should_wait_out(etcd_error: &str) -> bool;
        fn plan_migration(migration: &Migration) -> Result<MigrationPlan>;
        fn check_encodings(
            reports: &[Encodings], #[py(default = "()")] stored_versions: &[String]
        ) -> Result<EncodingAgreement>;

        #[c(receiver = "declared")] #[go(receiver = "d")]
        impl DeclaredCluster {
            fn to_yaml(&self) -> String;
        }

        #[c(receiver = "report")] #[go(receiver = "r")]
        impl StatusReport {
            fn declared(&self) -> Result<DeclaredCluster>;
        }

        impl Evidence {
            fn merge(&mut self, other: Evidence);
        }

        #[c(receiver = "settings")] #[go(receiver = "s")]
        impl JoinSettings {
            fn from_args(args: Vec<String>) -> JoinSettings;
            fn merge(&mut self, other: JoinSettings);
        }

        impl Request {
            #[property] fn path(&self) -> &str;
            #[property] fn body(&self) -> Option<&str>;
        }

        #[c(receiver = "code")] #[go(receiver = "c")] #[ts(receiver = "code")]
        impl FindingCode {
            /// Every code that a finding may have.
            #[go = "FindingCodes"] #[py(by_hand)]
            fn all() -> &[FindingCode] { FindingCode::ALL }
            /// How much findings with this code matter.
            #[property]
            fn severity(&self) -> Severity;
        }

        #[py(detach)]
        impl TextReader {
            #[ts(by_hand)]
            fn new(source: &str) -> TextReader;
            #[ts(by_hand)]
            fn feed(&mut self, #[c = "bytes"] #[ts = "piece"] data: &[u8]) -> Result<()>;
            #[ts(by_hand)]
            fn finish(self) -> Result<Evidence>;
        }

        #[py(detach)]
        impl Replay {
            #[ts(by_hand)]
            fn new(#[default] rules: Option<Rules>) -> Result<Replay>;
            fn add_snap(&mut self, name: &str, #[c = "bytes"] #[ts = "content"] data: &[u8]) -> Result<()>;
            fn add_base(&mut self, cluster: Cluster, index: u64);
            fn begin_file(&mut self, name: &str) -> Result<()>;
            #[ts(by_hand)]
            fn feed(&mut self, #[c = "bytes"] #[ts = "piece"] data: &[u8]) -> Result<()>;
            /// Ends the log, after which the replay takes no more calls. It gives the history, and the cluster at the
            /// commit index unless the log has a gap that no base closes.
            #[ts(by_hand)]
            fn finish(self) -> Result<(History, Option<Cluster>)> {
                self.finish().map(|mut history| {
                    let cluster = history.cluster.take();
                    (history, cluster)
                })
            }
        }

        impl Observer {
            #[ts(by_hand)]
            fn new(options: &ObserverOptions) -> Result<Observer>;
            #[property] fn endpoints(&self) -> Vec<String>;
            fn look(&mut self, now_ms: u64) -> ObserverTurn;
            fn advance(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ObserverTurn>;
            #[ts(by_hand)]
            fn applier(&self, goal: Goal, #[default] options: ApplierOptions) -> Result<Applier>;
            #[ts(by_hand)]
            fn reservation(
                &self, drain: Drain, holder: &str, lease_ms: u64, #[default] options: AdviceOptions
            ) -> Result<Reservation>;
        }

        impl Reservation {
            fn advance(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ReservationTurn>;
        }

        impl Applier {
            fn advance(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ApplierTurn>;
            fn confirm(&mut self, now_ms: u64, is_confirmed: bool) -> ApplierTurn;
            fn keep_lock(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ApplierTurn>;
            fn give_up(&mut self, now_ms: u64) -> Option<ApplierTurn>;
            fn withdrawals(&self) -> Vec<Progress>;
        }
    }
};
