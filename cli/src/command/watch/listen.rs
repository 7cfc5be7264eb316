//! The watcher's pages over HTTP, on a thread of their own, so that no client can hold up a look.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::runtime::Builder;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::board::Board;
use crate::command::{Result, bad_input};

const MOST_CONNECTIONS: usize = 64;
const MOST_REQUEST_BYTES: usize = 16 << 10;
const CONNECTION_TIME: Duration = Duration::from_secs(5);
/// Accepting fails while the process is short of files, which trying again at once would not mend.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(super) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.parse().map_err(|_| "it is not an IP address with a port, such as 127.0.0.1:9379 or [::1]:9379")
}

/// Serves until the process ends. It gives the address, which has the system's choice in place of port 0.
pub(super) fn serve(address: SocketAddr, board: Board) -> Result<SocketAddr> {
    let start = || -> io::Result<SocketAddr> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind(address))?;
        let address = listener.local_addr()?;
        thread::Builder::new().spawn(move || runtime.block_on(accept(listener, board)))?;
        Ok(address)
    };
    start().or_else(|error| bad_input(format!("cannot listen at {address}: {error}")))
}

async fn accept(listener: TcpListener, board: Board) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let board = board.clone();
        let service = service_fn(move |request| std::future::ready(Ok::<_, Infallible>(respond(&request, &board))));
        let mut server = http1::Builder::new();
        let exchange =
            server.keep_alive(false).max_buf_size(MOST_REQUEST_BYTES).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            let _ = timeout(CONNECTION_TIME, exchange).await;
            drop(place);
        });
    }
}

fn respond(request: &Request<Incoming>, board: &Board) -> Response<Full<Bytes>> {
    let (status, text) = match request.uri().path() {
        _ if !matches!(*request.method(), Method::GET | Method::HEAD) => {
            (StatusCode::METHOD_NOT_ALLOWED, "Only GET and HEAD are served.\n".into())
        }
        "/metrics" => (StatusCode::OK, board.metrics()),
        "/health" => match board.health() {
            (true, page) => (StatusCode::OK, page),
            (false, page) => (StatusCode::SERVICE_UNAVAILABLE, page),
        },
        _ => (StatusCode::NOT_FOUND, "The pages are /metrics and /health.\n".into()),
    };
    let mut response = Response::new(Full::from(text));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
