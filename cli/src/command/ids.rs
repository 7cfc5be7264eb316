//! `roster ids`

use clap::Args;
use raft_roster::inspect::Answer;
use raft_roster::{Cluster, Member, Rules, Version};
use serde_json::json;

use super::options::Json;
use super::page::{BOLD, Page, styled};
use super::parts::{answer_in_json, known};
use super::{Result, exit};

/// Every release hashes alike, so any would do.
const RELEASE: Version = Version::new(3, 7, 0);

/// Derive the IDs that etcd gives a new cluster.
#[derive(Args)]
pub(super) struct Ids {
    /// The cluster's --initial-cluster, as NAME=URL,NAME=URL.
    initial_cluster: String,
    /// The cluster's --initial-cluster-token.
    #[arg(long, value_name = "T", default_value = "etcd-cluster")]
    token: String,
    #[command(flatten)]
    json: Json,
}

impl Ids {
    pub(super) fn run(&self) -> Result<u8> {
        let cluster = Cluster::from_initial_cluster(Rules::etcd(RELEASE)?, &self.initial_cluster, &self.token)?;
        let mut members: Vec<&Member> = cluster.members().iter().collect();
        if self.json.is_wanted {
            let members = members.iter().map(|it| json!({ "id": it.id, "name": it.name, "peer_urls": it.peer_urls }));
            let report = json!({ "cluster_id": cluster.id(), "members": members.collect::<Vec<_>>() });
            return answer_in_json(&report, Answer::Fine);
        }
        members.sort_by_key(|member| &member.name);
        let row = |it: &Member| vec![it.name.as_str().into(), it.id.to_string().into(), it.peer_urls.join(" ").into()];
        let mut page = Page::output();
        page.say(styled(format!("Cluster {}", known(cluster.id()).0), BOLD));
        page.gap();
        page.table(&["NAME", "ID", "PEER URLS"], members.into_iter().map(row));
        page.finish(exit::FINE)
    }
}
