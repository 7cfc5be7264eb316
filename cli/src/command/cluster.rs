//! The options that reach a running cluster, most of which are etcdctl's.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueEnum};
use raft_roster::inspect::{Evidence, ObserverOptions};

use super::options::duration;
use super::page::{Page, RED, Spinner, styled};
use super::{Failure, Result, bad_input};
use crate::client::srv::Resolver;
use crate::client::{Client, TlsOptions, milliseconds};

/// Each of the four listens here, beside its advertised address.
const LOCAL_ENDPOINT: &str = "https://127.0.0.1:2379";

/// What the words of a server mean for someone at this command. A fault of TLS brings its own remedy.
const HINTS: [(&str, &str); 5] = [
    (
        "user name is empty",
        "Authentication is on. Give --user, or a certificate whose common name is an etcd user. If the quorum is \
        lost, --user cannot log in, so give such a certificate, or a member's data directory with --from.",
    ),
    (
        "user name not found",
        "Authentication is on, and the certificate's common name is not an etcd user. Give --user.",
    ),
    ("CommonName of client", "With authentication on, the gateway needs --user and a certificate with no common name."),
    ("HTTP request to an HTTPS server", "That port speaks TLS: use https:// in --endpoints, and give --cacert."),
    ("HTTP 404", "That port does not serve gRPC. It may be a peer port, or an HTTP port whose gRPC gateway is off."),
];

#[derive(Args, Clone)]
#[command(next_help_heading = "A live cluster")]
pub(super) struct ClusterOptions {
    /// Ask a live cluster, at http://, https://, unix:// or unixs:// URLs. Repeatable.
    #[arg(long, value_name = "URL,...", env = "ETCDCTL_ENDPOINTS")]
    endpoints: Vec<String>,
    /// Use this distribution's local endpoint and certificates. They override ETCDCTL_* variables, but not flags.
    #[arg(long, value_enum)]
    preset: Option<Preset>,
    /// Take the endpoints from this domain's SRV records. With a TLS option, only _etcd-client-ssl records count.
    #[arg(long, short = 'd', value_name = "DOMAIN", env = "ETCDCTL_DISCOVERY_SRV")]
    discovery_srv: Option<String>,
    /// The suffix of the service name in the SRV records.
    #[arg(long, value_name = "NAME", env = "ETCDCTL_DISCOVERY_SRV_NAME")]
    discovery_srv_name: Option<String>,
    /// Trust this CA, which may be an intermediate one, instead of the system's.
    #[arg(long, value_name = "FILE", env = "ETCDCTL_CACERT")]
    cacert: Option<PathBuf>,
    /// The client certificate. Without --user, etcd takes its common name as the user.
    #[arg(long, value_name = "FILE", env = "ETCDCTL_CERT")]
    cert: Option<PathBuf>,
    /// The client certificate's key.
    #[arg(long, value_name = "FILE", env = "ETCDCTL_KEY")]
    key: Option<PathBuf>,
    /// Log in as this user. On a terminal, you are asked for the password if it is missing.
    #[arg(long, value_name = "NAME[:PASSWORD]", env = "ETCDCTL_USER")]
    user: Option<String>,
    /// The password, if it is not in --user.
    #[arg(long, value_name = "PASSWORD", env = "ETCDCTL_PASSWORD")]
    password: Option<String>,
    /// Do not verify the servers' certificates.
    #[arg(long, env = "ETCDCTL_INSECURE_SKIP_TLS_VERIFY", value_parser = BoolishValueParser::new())]
    insecure_skip_tls_verify: bool,
    /// How long each request may take.
    #[arg(long, value_name = "TIME", env = "ETCDCTL_COMMAND_TIMEOUT", default_value = "5s", value_parser = duration)]
    pub(super) command_timeout: Duration,
    /// How long connecting may take, on top of --command-timeout. By default, that timeout includes connecting.
    #[arg(long, value_name = "TIME", env = "ETCDCTL_DIAL_TIMEOUT", value_parser = duration)]
    dial_timeout: Option<Duration>,
    /// Ask only the endpoints given, and not the other members' client URLs.
    #[arg(long)]
    pub(super) no_discovery: bool,
    #[arg(skip)]
    pub(super) reads_metrics: bool,
    #[arg(skip)]
    pub(super) reads_start_times: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    Kubeadm,
    K3s,
    Rke2,
    K0s,
}

impl Preset {
    /// The CA, the client certificate and its key, where the distribution puts them by default.
    fn files(self) -> [PathBuf; 3] {
        let (folder, ca, client) = match self {
            Self::Kubeadm => ("/etc/kubernetes/pki/etcd", "ca", "healthcheck-client"),
            Self::K3s => ("/var/lib/rancher/k3s/server/tls/etcd", "server-ca", "client"),
            Self::Rke2 => ("/var/lib/rancher/rke2/server/tls/etcd", "server-ca", "client"),
            Self::K0s => ("/var/lib/k0s/pki", "etcd/ca", "apiserver-etcd-client"),
        };
        [(ca, "crt"), (client, "crt"), (client, "key")].map(|(name, kind)| format!("{folder}/{name}.{kind}").into())
    }
}

/// The options, with the preset filled in and the rivalry of flags and variables settled.
pub(super) struct Cluster {
    pub(super) options: ClusterOptions,
    /// The options whose values are from the environment, by their fields' names.
    inherited: Vec<&'static str>,
}

impl ClusterOptions {
    pub(super) fn settle(&self, matches: &ArgMatches) -> Cluster {
        let mut options = self.clone();
        let all = ["endpoints", "discovery_srv", "cacert", "cert", "key", "user", "insecure_skip_tls_verify"];
        let from = |id: &str, source| matches.value_source(id) == Some(source);
        let is_flag = |id: &str| from(id, ValueSource::CommandLine);
        let mut inherited: Vec<&str> = all.into_iter().filter(|id| from(id, ValueSource::EnvVariable)).collect();
        if let Some(preset) = self.preset {
            let files = [("cacert", &mut options.cacert), ("cert", &mut options.cert), ("key", &mut options.key)];
            for ((id, option), file) in files.into_iter().zip(preset.files()) {
                if !is_flag(id) {
                    *option = Some(file);
                    inherited.retain(|&other| other != id);
                }
            }
            if !is_flag("endpoints") {
                options.endpoints = vec![LOCAL_ENDPOINT.into()];
                inherited.retain(|&other| other != "endpoints");
            }
        }
        if !is_flag("discovery_srv") && !inherited.contains(&"endpoints") && !options.endpoints.is_empty() {
            options.discovery_srv = None;
        }
        options.user.take_if(|user| user.is_empty());
        options.password.take_if(|password| password.is_empty());
        Cluster { options, inherited }
    }
}

impl Cluster {
    pub(super) fn is_named(&self) -> bool {
        !self.options.endpoints.is_empty() || self.options.discovery_srv.is_some()
    }

    pub(super) fn is_named_by_environment(&self) -> bool {
        self.inherited.contains(if self.options.discovery_srv.is_some() { &"discovery_srv" } else { &"endpoints" })
    }

    pub(super) fn client(&self) -> Result<Client> {
        let ClusterOptions { cacert, cert, key, insecure_skip_tls_verify, .. } = self.options.clone();
        let tls = TlsOptions { cacert, cert, key, insecure_skip_tls_verify };
        let mut observer = ObserverOptions::default();
        observer.endpoints = self.endpoints(&tls)?;
        observer.user = self.user().map(String::from);
        observer.password = self.password()?;
        observer.timeout_ms = Some(milliseconds(self.options.command_timeout));
        observer.no_discovery = self.options.no_discovery;
        observer.read_metrics = self.options.reads_metrics;
        observer.read_start_times = self.options.reads_start_times;
        Ok(Client::new(observer, &tls, self.options.dial_timeout)?)
    }

    fn endpoints(&self, tls: &TlsOptions) -> Result<Vec<String>> {
        let options = &self.options;
        let Some(domain) = &options.discovery_srv else {
            let is_separator = |c: char| c == ',' || (c.is_whitespace() && self.inherited.contains(&"endpoints"));
            let listed = options.endpoints.iter().flat_map(|listed| listed.split(is_separator));
            return Ok(listed.filter(|url| !url.trim().is_empty()).map(String::from).collect());
        };
        Resolver::of_this_machine(options.command_timeout)
            .and_then(|resolver| resolver.endpoints(domain, options.discovery_srv_name.as_deref(), tls.is_given()))
            .map_err(|error| Failure::Input(format!("--discovery-srv found no endpoint: {error}")))
    }

    /// As in etcdctl, a name may hold a colon only if the password comes apart.
    fn user(&self) -> Option<&str> {
        let user = self.options.user.as_deref()?;
        Some(user.split_once(':').filter(|_| self.options.password.is_none()).map_or(user, |(name, _)| name))
    }

    fn password(&self) -> Result<Option<String>> {
        let Some(user) = &self.options.user else { return Ok(None) };
        match self.options.password.as_deref().or(user.split_once(':').map(|(_, password)| password)) {
            Some(password) => Ok(Some(password.into())),
            None if io::stdin().is_terminal() => rpassword::prompt_password("Password: ")
                .map(Some)
                .or_else(|error| bad_input(format!("cannot read the password: {error}"))),
            None => bad_input("--user needs a password: add :PASSWORD to it, or set ETCDCTL_PASSWORD."),
        }
    }

    /// The flags that a printed command needs to get in as this one does, but never a password.
    ///
    /// They leave out what the environment gives, since etcdctl refuses a flag together with its variable.
    pub(super) fn flags(&self) -> Vec<String> {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| format!("={}", path.display()));
        let options = &self.options;
        let values = [
            ("cacert", path(&options.cacert)),
            ("cert", path(&options.cert)),
            ("key", path(&options.key)),
            ("insecure_skip_tls_verify", options.insecure_skip_tls_verify.then(String::new)),
            ("user", self.user().map(|user| format!("={user}"))),
        ];
        let own = values.into_iter().filter(|(id, _)| !self.inherited.contains(id));
        own.filter_map(|(id, value)| Some(format!("--{}{}", id.replace('_', "-"), value?))).collect()
    }

    /// The variables that are set here, and that would clash with the flags of a printed etcdctl command.
    pub(super) fn clashing_variables(&self) -> Vec<String> {
        let flags = self.flags();
        let names = flags.iter().filter_map(|flag| flag.trim_start_matches('-').split('=').next());
        let variable = |name: &str| format!("ETCDCTL_{}", name.to_uppercase().replace('-', "_"));
        let variables = ["endpoints", "discovery-srv"].into_iter().chain(names).map(variable);
        variables.filter(|variable| env::var_os(variable).is_some()).collect()
    }
}

/// Looks once. Reports speak of members, so if no endpoint named one, their errors are shown here.
pub(super) fn ask(client: &Client) -> Result<Evidence> {
    let mut spinner = Spinner::new();
    let live = client.ask(|| {
        spinner.show(|| "Waiting for the members to answer".into());
        Result::<()>::Ok(())
    })?;
    drop(spinner);
    if live.endpoints.iter().all(|report| report.member_id.is_none()) {
        let mut errors: Vec<(&String, &String)> =
            live.endpoints.iter().filter_map(|report| Some((&report.source, report.errors.first()?))).collect();
        errors.dedup_by_key(|(endpoint, _)| *endpoint);
        let hints = HINTS.iter().filter(|(words, _)| errors.iter().any(|(_, error)| error.contains(words)));
        let lines = errors.iter().map(|(endpoint, error)| format!("{endpoint}: {error}"));
        let mut page = Page::errors();
        lines.chain(hints.map(|(_, hint)| (*hint).into())).for_each(|line| page.hang(styled("roster: ", RED), line));
    }
    Ok(live)
}
