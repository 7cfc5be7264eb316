//! Reading real etcd clusters, and saying what they show.
//!
//! Readers turn etcd's output and files into [`Evidence`]. That is assessed once, and the assessment gives findings,
//! verdicts and plans. The host does the I/O.

// Each stage uses only those above it, and by their own paths rather than through the names below.
pub(crate) mod words;

pub(crate) mod read;

pub(crate) mod assess;

pub(crate) mod advise;

mod plan;

mod live;

mod repair;

pub use advise::assumptions::{Assumption, AssumptionCode};
pub use advise::check::{Verdict, check, check_cluster};
pub use advise::codes::{CauseCode, FindingCode, Severity};
pub use advise::drain::Drain;
pub use advise::expectations::{Expectations, expect};
pub use advise::finding::{Answer, Finding};
pub use advise::join::{FlagFormat, JoinOptions, JoinVerdict, MemberVerdict, check_join, joiner_flags, render_flags};
pub use advise::question::Question;
pub use advise::reasons::{Cause, Remedy, RemedyCode};
pub use advise::status::{StatusReport, status};
pub use assess::candidates::observe;
pub use assess::members::MemberStatus;
pub use assess::options::AdviceOptions;
pub use assess::proof::{Basis, Proof};
pub use assess::votes::Votes;
pub use live::applier::Applier;
pub use live::applier_options::ApplierOptions;
pub use live::backup::snapshot_piece;
pub use live::call::{Call, CallMethod, CallReply, CallResult};
pub use live::observer::{Observer, ObserverOptions, ObserverTurn};
pub use live::premise::Premise;
pub use live::progress::{ApplierTurn, Ending, EndingCode, Progress, Stage};
pub use live::reservation::{Reservation, ReservationTurn};
pub use plan::{
    Action, Condition, EncodingAgreement, Encodings, Goal, Migration, MigrationAction, MigrationPlan, MigrationStep,
    Plan, PlanOptions, Recovery, Remnant, Restore, Sighting, StartData, Step, Unreadable, check_encodings,
    next_cluster_step, next_step, plan, plan_cluster, plan_migration, plan_restore, should_wait_out,
};
pub use read::declared::{DeclaredCluster, DeclaredMember, read_declared};
pub use read::disk::{
    Doubt, Event, EventStatus, Files, History, Replay, TornTail, is_etcd_file, read_files, read_history,
};
pub use read::evidence::{
    Alarm, AlarmKind, Certificate, CertificateKind, ClusterMismatch, Disk, EndpointReport, Evidence, ListedMember,
    LoggedMessage, MemberList, NamedList, Note, Origin,
};
pub use read::lock::Lock;
pub use read::settings::env_file::{EnvironmentFile, Loader};
pub use read::settings::members::MemberSettings;
pub use read::settings::{JoinSettings, read_settings};
pub use read::text::{Reply, Request, Response, TextReader, read_reply, read_text};
pub use repair::{Repair, RepairKind, RepairPolicy, RepairTurn, next_cluster_repair, next_repair};
