//! Whether a member will join, and the settings with which it would.

use raft_roster::MemberId;
use raft_roster::inspect::{self, JoinSettings};

use crate::cluster::roster_cluster;
use crate::convert::{Import, roster_id, roster_json};
use crate::error::roster_error;
use crate::ffi::{List, Out, Owned, Ref, answer, roster_bytes, roster_str};

/// Gives the `JoinSettings` in an environment file, a systemd unit, a script or pasted command
/// line, etcd's YAML configuration, or a pod manifest.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_read_settings(
    source: roster_str,
    bytes: roster_bytes,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || roster_json::of(&inspect::read_settings(source.get("source")?, bytes.get("bytes")?)?))
}

/// Gives the `JoinSettings` of a command line that is already split into words.
#[unsafe(no_mangle)]
pub extern "C" fn roster_join_settings_from_args(
    args: List<roster_str>,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || roster_json::of(&JoinSettings::from_args(args.import("args")?)))
}

/// Gives two `JoinSettings` for the same process as one. The values of `other` win.
#[unsafe(no_mangle)]
pub extern "C" fn roster_join_settings_merge(
    settings: roster_json,
    other: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let mut settings: JoinSettings = settings.read("settings")?;
        settings.merge(other.read("other")?);
        roster_json::of(&settings)
    })
}

/// Gives the `JoinVerdict` on a member with these `JoinSettings` and an empty data directory.
/// The `JoinOptions` may be absent.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_check_join(
    evidence: roster_json,
    settings: roster_json,
    options: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (evidence, settings) = (evidence.read("evidence")?, settings.read("settings")?);
        roster_json::of(&inspect::check_join(&evidence, &settings, &options.read_or_default("options")?)?)
    })
}

/// Gives the flags with which member `id`, already added, joins as `name`: an object whose keys
/// have no dashes in front.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_joiner_flags(
    cluster: Ref<roster_cluster>,
    id: roster_id,
    name: roster_str,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| roster_json::of(&inspect::joiner_flags(cluster, MemberId(id), name.get("name")?)?))
}

/// Writes such flags as "args", "env" or "yaml", so that each value reaches etcd unchanged.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_render_flags(
    flags: roster_json,
    format: roster_str,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(&inspect::render_flags(&flags.read("flags")?, format.variant("format")?)?)))
}
