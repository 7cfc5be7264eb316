//! Connections to one endpoint: TCP or a Unix socket, with or without TLS, and HTTP/2 or HTTP/1.1 on it.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::{http1, http2};
use hyper::header::HOST;
use hyper::{Request, Response, Uri};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::{TcpStream, UnixStream, lookup_host};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::tls::Tls;
use super::validity::Shown;

pub(super) type Body = Full<Bytes>;

/// How long to listen for a server's verdict on our certificate.
const VERDICT_TIME: Duration = Duration::from_secs(2);

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Why no response came. The core tells the cause from the words, so those of Go's errors are used where they exist.
#[derive(Clone)]
pub(super) enum Fault {
    /// There is no connection, for this reason.
    Unconnected(String),
    /// There was one, and it ended like this.
    Broken(String),
}

impl Fault {
    pub(super) fn from_error(error: &(dyn Error + 'static)) -> Self {
        let causes: Vec<String> =
            std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect();
        Self::Broken(causes.join(": "))
    }
}

impl<E: Error + 'static> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::from_error(&error)
    }
}

#[derive(Clone)]
pub(super) struct Dialer {
    pub(super) tls: Option<Tls>,
    pub(super) timeout: Option<Duration>,
    pub(super) shown: Shown,
    /// The start of the core's clock, which must go on from one look to the next.
    pub(super) epoch: Instant,
}

/// The way to one endpoint. Its requests share one HTTP/2 connection where they can.
pub(super) struct Link {
    endpoint: String,
    shown: Shown,
    tls: Option<Tls>,
    dial_timeout: Option<Duration>,
    is_unix: bool,
    address: String,
    shared: Mutex<Arc<Shared>>,
}

/// An HTTP/2 connection, or `None` if the server chose HTTP/1.1 in the TLS handshake.
type Shared = OnceCell<Result<Option<http2::SendRequest<Body>>, Fault>>;

impl Link {
    pub(super) fn new(dialer: &Dialer, endpoint: &str) -> Arc<Self> {
        let (scheme, address) = endpoint.split_once("://").unwrap_or(("http", endpoint));
        let tls = dialer.tls.clone().filter(|_| scheme.ends_with('s'));
        let port = if tls.is_some() { 443 } else { 80 };
        let is_unix = scheme.starts_with("unix");
        let has_port = is_unix || (address.contains(':') && !address.ends_with(']'));
        let address = if has_port { address.into() } else { format!("{address}:{port}") };
        let (endpoint, shown) = (endpoint.into(), dialer.shown.clone());
        Arc::new(Self {
            endpoint,
            shown,
            tls,
            dial_timeout: dialer.timeout,
            is_unix,
            address,
            shared: Mutex::default(),
        })
    }

    pub(super) async fn send(&self, mut request: Request<Body>, is_grpc: bool) -> Result<Response<Incoming>, Fault> {
        let authority = if self.is_unix { "localhost" } else { &self.address };
        // Without TLS, etcd takes every HTTP/2 connection for gRPC.
        if (is_grpc || self.tls.is_some())
            && let Some(mut sender) = self.shared().await?
        {
            let uri = Uri::builder().scheme(if self.tls.is_some() { "https" } else { "http" }).authority(authority);
            *request.uri_mut() = uri.path_and_query(request.uri().path()).build()?;
            return Ok(sender.send_request(request).await?);
        }
        if is_grpc {
            return Err(Fault::Unconnected("the server does not offer HTTP/2, which gRPC needs".into()));
        }
        let (mut sender, connection) = http1::handshake(TokioIo::new(self.dial(&[b"http/1.1"]).await?.0)).await?;
        tokio::spawn(connection);
        request.headers_mut().insert(HOST, authority.parse()?);
        Ok(sender.send_request(request).await?)
    }

    /// The words for a fault. The next request gets a new connection.
    pub(super) async fn explain(&self, fault: Fault, patience: Duration) -> String {
        match (fault, &self.tls) {
            (Fault::Unconnected(why), _) => why,
            (Fault::Broken(why), None) => format!("connection closed; if the port uses TLS, use https:// ({why})"),
            // From TLS 1.3 on, a server refuses our certificate after the handshake, and a write may fail before its
            // alert is read. A connection that only listens does hear it.
            (Fault::Broken(why), Some(tls)) => {
                let listen = async { self.dial(ANY_HTTP).await.ok()?.0.read_u8().await.err() };
                let alert = timeout(VERDICT_TIME.min(patience / 2), listen).await.ok().flatten();
                alert.and_then(|error| tls.explain(&error)).unwrap_or_else(|| format!("connection closed ({why})"))
            }
        }
    }

    /// Requests that are made together share one attempt to connect. A later one does not inherit a failure.
    async fn shared(&self) -> Result<Option<http2::SendRequest<Body>>, Fault> {
        let shared = {
            let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
            if matches!(shared.get(), Some(Err(_)))
                || matches!(shared.get(), Some(Ok(Some(sender))) if sender.is_closed())
            {
                *shared = Arc::default();
            }
            Arc::clone(&shared)
        };
        shared.get_or_init(|| self.connect()).await.clone()
    }

    async fn connect(&self) -> Result<Option<http2::SendRequest<Body>>, Fault> {
        let (stream, true) = self.dial(ANY_HTTP).await? else { return Ok(None) };
        let (sender, connection) = http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Some(sender))
    }

    /// A new stream, and whether HTTP/2 may be spoken on it.
    async fn dial(&self, protocols: &[&[u8]]) -> Result<(Box<dyn Stream>, bool), Fault> {
        let dial = async {
            let stream = self.open().await.map_err(|error| describe(&error))?;
            let Some(tls) = &self.tls else { return Ok((stream, true)) };
            let stream = tls.connect(self.host(), protocols, stream).await?;
            let session = stream.get_ref().1;
            if let Some([own, ..]) = session.peer_certificates() {
                self.shown.note(&self.endpoint, own);
            }
            let is_http2 = session.alpn_protocol() == Some(b"h2");
            Ok((Box::new(stream) as Box<dyn Stream>, is_http2))
        };
        let limit = self.dial_timeout.unwrap_or(Duration::MAX);
        let too_slow = |_| Err(format!("i/o timeout: no connection within {} s", limit.as_secs_f64()));
        timeout(limit, dial).await.unwrap_or_else(too_slow).map_err(Fault::Unconnected)
    }

    async fn open(&self) -> io::Result<Box<dyn Stream>> {
        if self.is_unix {
            return Ok(Box::new(UnixStream::connect(&self.address).await?));
        }
        let unknown = |error| io::Error::other(format!("no such host ({error})"));
        let addresses: Vec<_> = lookup_host(&self.address).await.map_err(unknown)?.collect();
        let stream = TcpStream::connect(addresses.as_slice()).await?;
        stream.set_nodelay(true)?;
        Ok(Box::new(stream))
    }

    /// The name that the certificate must have. As in etcdctl, a socket's is its file name, without any port.
    fn host(&self) -> &str {
        let last = self.address.rsplit('/').next().unwrap_or_default();
        last.rsplit_once(':').map_or(last, |(host, _)| host).trim_matches(['[', ']'])
    }
}

const ANY_HTTP: &[&[u8]] = &[b"h2", b"http/1.1"];

fn describe(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::ConnectionRefused => "connection refused".into(),
        ErrorKind::NotFound => "connection refused: there is no such socket".into(),
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => "no route to host".into(),
        ErrorKind::TimedOut => "i/o timeout".into(),
        // This says nothing about the member, as a socket that we may not open does not.
        _ if error.raw_os_error().is_some() => format!("connection closed by this machine: {error}"),
        _ => error.to_string(),
    }
}
