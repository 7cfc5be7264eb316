"""Asking a running cluster, through etcd's HTTP gateway."""

import dataclasses
import functools
import json
import os
import time
from collections.abc import Iterable, Mapping
from typing import final

from raft_roster._codec import shape_of
from raft_roster._scalars import invalid
from raft_roster.errors import InvalidArgumentError
from raft_roster.inspect._gateway import LOG_IN, error_in, fields_in, is_unauthorized
from raft_roster.inspect._jobs import Jobs
from raft_roster.inspect._operations import read_reply
from raft_roster.inspect._types import Evidence, Note, Reply, Request, Response, ResponseFailed

# Not /health: on 3.4, and on 3.5 with --enable-v2, it writes an entry to the log on which 3.6 would later panic.
_REQUESTS = (Request.MEMBER_LIST, Request.STATUS, Request.VERSION)
_MAX_ENDPOINTS = 48
# Answers that waited this long for a slow endpoint are asked for again.
_REFRESH_SECONDS = 2


class ClientError(Exception):
    """A live cluster turned the client away, and trying again will not help."""


@dataclasses.dataclass
class _Visit:
    """The requests to one endpoint."""

    started: float = dataclasses.field(default_factory=time.monotonic)
    ended: float = 0
    responses: dict[Request, Response] = dataclasses.field(default_factory=dict)

    def age_ms(self, now: float) -> int:
        """Silence was observed until the end. An answer may date from the start."""
        is_silent = all(isinstance(response, ResponseFailed) for response in self.responses.values())
        return int(1000 * (now - (self.ended if is_silent else self.started)))


@final
class Client:
    """Asks an etcd cluster about itself. The arguments are etcdctl's; `timeout` is in seconds, for each request.

    With `discover`, it also asks the client URLs that the members list, if they have the scheme of the endpoint
    that listed them. Credentials go nowhere else: it follows no redirect and uses no proxy. It holds no connection.
    """

    def __init__(
        self,
        endpoints: Iterable[str],
        *,
        cacert: str | os.PathLike[str] | None = None,
        cert: str | os.PathLike[str] | None = None,
        key: str | os.PathLike[str] | None = None,
        user: str | None = None,
        password: str | None = None,
        insecure_skip_tls_verify: bool = False,
        timeout: float = 5,
        discover: bool = True,
    ) -> None:
        from raft_roster.inspect import _http

        scheme = "https" if cacert or cert or insecure_skip_tls_verify else "http"
        given = shape_of(Iterable[str]).check(endpoints, "endpoints")
        self._named = list(dict.fromkeys(_http.origin(endpoint, scheme) for endpoint in given))
        if not 0 < len(self._named) <= _MAX_ENDPOINTS:
            raise invalid(f"there must be from 1 to {_MAX_ENDPOINTS} endpoints")
        if not 0 < timeout <= 3600:
            raise invalid("the time limit of a request must be more than 0 and at most an hour")
        if (user is None) != (password is None):
            raise invalid("a user needs a password, and a password a user")
        self._http = _http
        self._context = _http.tls_context(cacert, cert, key, not insecure_skip_tls_verify)
        self._timeout, self._discover = timeout, discover
        self._login = None if user is None else json.dumps({"name": user, "password": password})
        self._token: str | None = None
        self._listed: list[str] = []

    @property
    def endpoints(self) -> tuple[str, ...]:
        """Those given, and then those that the members listed when they were last asked."""
        return tuple(dict.fromkeys(self._named + self._listed))[:_MAX_ENDPOINTS]

    def ask(self) -> Evidence:
        """Asks every member at once for its member list, status and version.

        A member that does not answer is part of the evidence. A wrong password raises `ClientError`.
        """
        had_token = self._token is not None
        notes = [] if had_token else self._log_in()
        visits, unasked = self._visit(self.endpoints)
        # A token expires, and a member that has restarted has forgotten it.
        if had_token and any(is_unauthorized(r) for visit in visits.values() for r in visit.responses.values()):
            notes = self._log_in()
            visits, unasked = self._visit(self.endpoints)
        early = [url for url, visit in visits.items() if time.monotonic() - visit.ended > _REFRESH_SECONDS]
        if early:
            visits |= self._visit(early, discover=False)[0]

        now = time.monotonic()
        replies = [
            read_reply(Reply(url, request, visit.age_ms(now), visit.responses[request]))
            for url, visit in visits.items()
            for request in _REQUESTS
        ]
        return Evidence().merge(*replies, Evidence(notes=notes + unasked))

    def _visit(self, endpoints: Iterable[str], *, discover: bool = True) -> tuple[dict[str, _Visit], list[Note]]:
        """A listed member is asked as soon as it is known, so that one slow endpoint delays no other."""
        jobs: Jobs[tuple[str, Request], Response] = Jobs(self._timeout)
        visits: dict[str, _Visit] = {}
        listed: dict[str, None] = {}
        unasked: dict[str, str] = {}

        def start(url: str) -> None:
            visits[url] = _Visit()
            for request in _REQUESTS:
                jobs.start(
                    (url, request), functools.partial(self._exchange, url, request.path, request.body, self._token)
                )

        for url in endpoints:
            start(url)
        for (url, request), result in jobs:
            response = result or self._http.timed_out(self._timeout)
            visits[url].responses[request], visits[url].ended = response, time.monotonic()
            if not (discover and self._discover and request is Request.MEMBER_LIST):
                continue
            lists = read_reply(Reply(url, request, 0, response)).lists
            for found in (found for list_ in lists for member in list_.members for found in member.client_urls):
                if found not in visits and (reason := self._why_not(found, url, len(visits))):
                    unasked[found] = reason
                    continue
                listed[found] = None
                if found not in visits:
                    start(found)
        self._listed = sorted(listed) or self._listed
        notes = [Note(url, f"It was not asked, {why}.") for url, why in sorted(unasked.items()) if url not in visits]
        return visits, notes

    def _why_not(self, url: str, listed_by: str, count: int) -> str | None:
        scheme = listed_by.partition("://")[0]
        try:
            if not url.startswith(f"{scheme}://") or self._http.origin(url, scheme) != url:
                return f"since it was listed over {scheme}; give it as an endpoint to ask it"
        except InvalidArgumentError:
            return "since it is no plain host and port"
        return f"since {count} endpoints already were" if count >= _MAX_ENDPOINTS else None

    def _log_in(self) -> list[Note]:
        """A token from any voter is good on every member, even a learner, which gives none itself."""
        if self._login is None:
            return []
        jobs: Jobs[str, Response] = Jobs(self._timeout)
        for url in self.endpoints:
            jobs.start(url, functools.partial(self._exchange, url, LOG_IN, self._login, None))
        notes, refusal = [], None
        for url, response in jobs:
            error = error_in(response or self._http.timed_out(self._timeout)) or "no token came"
            token = fields_in(response).get("token")
            if isinstance(token, str) and token.isascii() and token.isprintable():
                self._token = token
                return []
            if "authentication is not enabled" in error:
                return []
            if "authentication failed" in error:
                refusal = f"{url} refused the user name or the password"
            # The server's words could repeat the request.
            notes.append(Note(url, "Logging in failed there. It takes a voter with a quorum."))
        if refusal:
            raise ClientError(refusal)
        return notes

    def _send(self, endpoint: str, path: str, body: Mapping[str, object]) -> Response:
        """For `apply`, to an endpoint that has just answered."""
        jobs: Jobs[str, Response] = Jobs(self._timeout)
        jobs.start(path, functools.partial(self._exchange, endpoint, path, json.dumps(body), self._token))
        return dict(jobs)[path] or self._http.timed_out(self._timeout)

    def _exchange(self, endpoint: str, path: str, body: str | None, token: str | None) -> Response:
        return self._http.exchange(endpoint + path, body, token, self._context, self._timeout)
