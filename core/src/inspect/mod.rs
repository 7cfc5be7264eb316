//! Reading real etcd clusters, and saying what they show.
//!
//! Readers turn etcd's output and files into [`Evidence`]. Advice turns evidence into findings,
//! verdicts and plans. The host does the I/O.

mod advice;
mod disk;
mod evidence;
mod join;
mod plan;
mod text;

pub use advice::check::{Question, Verdict, check, check_cluster};
pub use advice::finding::{Answer, Finding, FindingCode, Severity};
pub use advice::options::AdviceOptions;
pub use advice::picture::MemberStatus;
pub use advice::status::{StatusReport, status};
pub use advice::votes::Votes;
pub use advice::worlds::observe;
#[cfg(feature = "sim")]
pub(crate) use advice::{acceptance::sentence, picture::Picture, words::Names};
pub use disk::{Doubt, Event, EventStatus, Files, History, Replay, TornTail, is_etcd_file, read_files, read_history};
pub use evidence::{ClusterMismatch, Disk, EndpointReport, Evidence, ListedMember, MemberList, Note, Origin};
pub use join::{
    FlagFormat, JoinOptions, JoinSettings, JoinVerdict, check_join, joiner_flags, read_settings, render_flags,
};
pub use plan::{
    Action, EncodingAgreement, Encodings, Goal, Migration, MigrationAction, MigrationPlan, MigrationStep, Plan,
    PlanOptions, Recovery, Step, Unreadable, check_encodings, next_cluster_step, next_step, plan, plan_cluster,
    plan_migration, should_wait_out,
};
pub use text::{Reply, Request, Response, read_reply, read_text};
