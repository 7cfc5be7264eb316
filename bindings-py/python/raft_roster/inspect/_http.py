"""One HTTP exchange with etcd. This is the only module that imports httpx."""

import os
import ssl
from typing import TypeAlias

import httpx

from raft_roster._scalars import invalid
from raft_roster.inspect._types import Response, ResponseFailed, ResponseHttp

File: TypeAlias = str | os.PathLike[str] | None

MAX_REPLY_BYTES = 1 << 20


def origin(endpoint: str, default_scheme: str) -> str:
    """An endpoint as `scheme://host:port`. One that is refused for holding a password is not quoted."""
    if "@" in endpoint:
        raise invalid("an endpoint holds a user name; give the user apart from it")
    text = endpoint.strip().removesuffix("/")
    text = text if "://" in text else f"{default_scheme}://{text}"
    try:
        url = httpx.URL(text)
        is_sound = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        is_sound = False
    scheme, _, address = text.partition("://")
    if not is_sound or any(mark in address for mark in "/?# "):
        raise invalid(f"{endpoint!r} is not an endpoint; expected http://HOST:PORT, https://HOST:PORT or HOST:PORT")
    return f"{scheme.lower()}://{address}"


def tls_context(cacert: File, cert: File, key: File, verify: bool) -> ssl.SSLContext:
    """Trusts `cacert` alone, or else the system's authorities."""

    def refuse_passphrase() -> str:
        raise invalid("the key is encrypted; as for etcdctl, it must not be")

    if key and not cert:
        raise invalid("a key was given without its certificate")
    for path in filter(None, (cacert, cert, key)):
        # The errors of `ssl` name no file.
        os.stat(path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = verify
    context.verify_mode = ssl.CERT_REQUIRED if verify else ssl.CERT_NONE
    try:
        context.load_verify_locations(cacert) if cacert else context.load_default_certs()
    except OSError as error:
        raise invalid(f"no CA certificate can be read from {os.fspath(cacert or '')!r}: {error}") from None
    try:
        if cert:
            context.load_cert_chain(cert, key, refuse_passphrase)
    except OSError as error:
        files = " and ".join(repr(os.fspath(path)) for path in (cert, key) if path)
        raise invalid(f"no certificate with its key can be read from {files}: {error}") from None
    return context


def exchange(url: str, body: str | None, token: str | None, context: ssl.SSLContext, seconds: float) -> Response:
    """POSTs the body, or GETs if there is none.

    A bare transport knows nothing of proxy variables, redirects, cookies or compression. Each exchange has a
    connection of its own, so that a member that has restarted is not taken for one that is down.
    """
    headers = {"Connection": "close"} | ({"Authorization": token} if token else {})
    request = httpx.Request(
        "GET" if body is None else "POST",
        url,
        content=body,
        headers=headers,
        extensions={"timeout": httpx.Timeout(seconds).as_dict()},
    )
    try:
        with httpx.HTTPTransport(verify=context, trust_env=False) as transport:
            response = transport.handle_request(request)
            content = bytearray()
            for piece in response.iter_raw():
                content += piece
                if len(content) > MAX_REPLY_BYTES:
                    return ResponseHttp(response.status_code, f"a reply of more than {MAX_REPLY_BYTES} bytes")
    except httpx.TimeoutException:
        return timed_out(seconds)
    except (httpx.TransportError, OSError, UnicodeError) as error:
        return ResponseFailed(getattr(error.__cause__, "strerror", None) or str(error) or type(error).__name__)
    cluster_id = response.headers.get("X-Etcd-Cluster-ID")
    return ResponseHttp(response.status_code, content.decode(errors="replace"), cluster_id_header=cluster_id)


def timed_out(seconds: float) -> Response:
    return ResponseFailed(f"no answer within {seconds:g} s")
