//! Sends calls side by side on one thread, and brings back their replies.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, TE};
use hyper::{Method, Request, Response, body::Incoming};
use percent_encoding::percent_decode;
use raft_roster::inspect::{Call, CallMethod, CallReply, CallResult};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Error;
use super::connection::{Body, Dialer, Fault, Link};

const MOST_REPLY_BYTES: usize = 1 << 20;
const TICK: Duration = Duration::from_millis(100);
/// A gRPC frame starts with a byte that says whether it is compressed, and four that give its length.
const FRAME_HEADER_BYTES: usize = 5;

pub(super) struct Transport<'a> {
    dialer: &'a Dialer,
    links: BTreeMap<String, Arc<Link>>,
    under_way: JoinSet<Option<CallReply>>,
    runtime: Option<Runtime>,
}

impl<'a> Transport<'a> {
    pub(super) fn new(dialer: &'a Dialer) -> Result<Self, Error> {
        let runtime = Some(Builder::new_current_thread().enable_all().build().map_err(Error::System)?);
        Ok(Self { dialer, links: BTreeMap::new(), under_way: JoinSet::new(), runtime })
    }

    pub(super) fn now_ms(&self) -> u64 {
        self.dialer.epoch.elapsed().as_millis() as u64
    }

    /// Sends one gRPC call, and gives each message of its reply to `take`. The call's time limit is for each wait.
    pub(super) fn stream<E: From<Error>>(
        &self,
        call: &Call,
        mut take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(runtime) = &self.runtime else { return Ok(()) };
        let (link, limit) = (Link::new(self.dialer, &call.endpoint), Duration::from_millis(call.timeout_ms));
        let fail = |why: &str| Error::Snapshot(format!("{}: {why}", call.endpoint));
        let explain = |fault| fail(&runtime.block_on(link.explain(fault, limit)));
        let silent = |_| fail(&format!("nothing came for {} s", limit.as_secs_f64()));

        let sent = runtime.block_on(async { timeout(limit, async { link.send(request(call)?, true).await }).await });
        let (head, mut body) = sent.map_err(silent)?.map_err(explain)?.into_parts();
        let (mut status, mut unread) = (grpc_status(&head.headers), Vec::new());
        while let Some(frame) = runtime.block_on(async { timeout(limit, body.frame()).await }).map_err(silent)? {
            let frame = frame.map_err(|error| explain(error.into()))?;
            status = frame.trailers_ref().and_then(grpc_status).or(status);
            unread.extend_from_slice(frame.data_ref().map_or(&[], |data| &data[..]));
            while let Some((&[0, a, b, c, d], rest)) = unread.split_first_chunk::<FRAME_HEADER_BYTES>()
                && let Some(message) = rest.get(..u32::from_be_bytes([a, b, c, d]) as usize)
            {
                take(message)?;
                unread.drain(..FRAME_HEADER_BYTES + message.len());
            }
            if unread.len() > MOST_REPLY_BYTES {
                break;
            }
        }
        match status {
            Some((0, _)) if unread.is_empty() => Ok(()),
            Some((1.., message)) => Err(fail(&message).into()),
            _ => Err(fail("the reply is not a gRPC stream of etcd's").into()),
        }
    }

    /// An exchange that nobody can call off.
    pub(super) fn exchange_to_the_end(&mut self, calls: Vec<Call>, until_ms: u64) -> Vec<CallReply> {
        let Ok(replies) = self.exchange(calls, until_ms, &mut || Ok::<_, Infallible>(()));
        replies
    }

    /// Sends the calls, and waits until some call has a reply or the time has come.
    pub(super) fn exchange<E>(
        &mut self,
        calls: Vec<Call>,
        until_ms: u64,
        tick: &mut impl FnMut() -> Result<(), E>,
    ) -> Result<Vec<CallReply>, E> {
        let Some(runtime) = &self.runtime else { return Ok(Vec::new()) };
        // Nothing is sent once the operator has called the run off.
        tick()?;
        if calls.is_empty() && self.under_way.is_empty() {
            // A connection that lies idle may outlive its member's process, which would then be taken for down.
            self.links.clear();
        }
        for call in calls {
            let link =
                self.links.entry(call.endpoint.clone()).or_insert_with(|| Link::new(self.dialer, &call.endpoint));
            let link = Arc::clone(link);
            let send = async move {
                let result = timeout(Duration::from_millis(call.timeout_ms), send(&link, &call)).await.ok()?;
                Some(CallReply::new(call.id, result))
            };
            self.under_way.spawn_on(send, runtime.handle());
        }
        loop {
            let left = Duration::from_millis(until_ms).saturating_sub(self.dialer.epoch.elapsed());
            let first = runtime.block_on(async {
                let next = async {
                    match self.under_way.join_next().await {
                        Some(ended) => ended,
                        None => std::future::pending().await,
                    }
                };
                timeout(left.min(TICK), next).await.ok()
            });
            let ended = first.into_iter().chain(std::iter::from_fn(|| self.under_way.try_join_next()));
            let replies: Vec<CallReply> = ended.filter_map(|ended| ended.ok()?).collect();
            if !replies.is_empty() || left.is_zero() {
                return Ok(replies);
            }
            tick()?;
        }
    }
}

impl Drop for Transport<'_> {
    /// The system's resolver cannot be interrupted, and must not hold up the caller.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

async fn send(link: &Link, call: &Call) -> CallResult {
    let exchange = async {
        let is_grpc = call.method == CallMethod::Grpc;
        read(link.send(request(call)?, is_grpc).await?, is_grpc).await
    };
    match exchange.await {
        Ok(result) => result,
        Err(fault) => CallResult::Failed { error: link.explain(fault, Duration::from_millis(call.timeout_ms)).await },
    }
}

fn request(call: &Call) -> Result<Request<Body>, Fault> {
    let mut request = Request::builder().uri(&call.path).method(Method::POST);
    let mut body = call.body.clone();
    match call.method {
        CallMethod::Grpc => {
            request = request.header(CONTENT_TYPE, "application/grpc").header(TE, "trailers");
            body = [&[0][..], &(body.len() as u32).to_be_bytes(), &body].concat();
        }
        CallMethod::Post => request = request.header(CONTENT_TYPE, "application/json"),
        _ => request = request.method(Method::GET),
    }
    if let Some(token) = &call.token {
        request = request.header(AUTHORIZATION, token);
    }
    Ok(request.body(Full::from(body))?)
}

async fn read(response: Response<Incoming>, is_grpc: bool) -> Result<CallResult, Fault> {
    let (head, body) = response.into_parts();
    let status = head.status.as_u16();
    let collected = match Limited::new(body, MOST_REPLY_BYTES).collect().await {
        Err(error) if error.is::<LengthLimitError>() => {
            return Ok(CallResult::Http { status, body: format!("a reply of more than {MOST_REPLY_BYTES} bytes") });
        }
        collected => collected.map_err(|error| Fault::from_error(&*error))?,
    };
    // A refusal has its status among the headers, and no trailers.
    let grpc = collected.trailers().and_then(grpc_status).or_else(|| grpc_status(&head.headers)).filter(|_| is_grpc);
    let bytes = collected.to_bytes();
    Ok(match (grpc, bytes.split_first_chunk::<FRAME_HEADER_BYTES>()) {
        (Some((code, message)), _) if code != 0 => CallResult::Grpc { code, message, body: Vec::new() },
        (Some((code, message)), Some((&[0, a, b, c, d], body)))
            if u32::from_be_bytes([a, b, c, d]) as usize == body.len() =>
        {
            CallResult::Grpc { code, message, body: body.into() }
        }
        _ => CallResult::Http { status, body: String::from_utf8_lossy(&bytes).into() },
    })
}

fn grpc_status(headers: &HeaderMap) -> Option<(u32, String)> {
    let code = headers.get("grpc-status")?.to_str().ok()?.parse().ok()?;
    let message = headers.get("grpc-message").map(|message| percent_decode(message.as_bytes()).decode_utf8_lossy());
    Some((code, message.unwrap_or_default().into()))
}
