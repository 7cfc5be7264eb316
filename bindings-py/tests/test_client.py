"""Where the live client sends what, against stand-ins on loopback. Real etcd is in live/."""

import base64
import contextlib
import http.client
import http.server
import json
import signal
import socket
import subprocess
import sys
import threading

import pytest

from raft_roster import inspect

LIST = "/v3/cluster/member/list"
LOGIN = "/v3/auth/authenticate"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.seen.append((self.path, self.headers.get("Authorization"), body))
        self.body = body
        with contextlib.suppress(OSError):
            self.server.answer(self)

    do_GET = do_POST

    def reply(self, status, value, **headers):
        self.send_response(status)
        for name, text in headers.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:

        def start(answer=lambda request: request.reply(404, "")):
            server = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.answer, server.seen, server.url = answer, [], f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def listing(*urls, cluster_id=2**63 + 77):
    members = [
        {"ID": str(2**63 + id), "name": f"m{id}", "peerURLs": url.split()[:1], "clientURLs": url.split()}
        for id, url in enumerate(urls, 1)
    ]
    answers = {LIST: {"header": {"cluster_id": str(cluster_id)}, "members": members}, LOGIN: {"token": "token.1"}}
    return lambda request: request.reply(200 if request.path in answers else 404, answers.get(request.path))


def test_credentials_go_only_to_listed_urls_of_the_same_scheme(serve):
    same, other = serve(), serve()
    named = serve(listing(same.url, other.url.replace("http", "https"), other.url.replace("//", "//user@")))
    evidence = inspect.Client([named.url], user="root", password="secret", timeout=60).ask()
    assert {token for _, token, _ in same.seen} == {"token.1"}
    assert {report.endpoint for report in evidence.endpoints} == {named.url, same.url}
    assert (other.seen, len(evidence.notes)) == ([], 2)
    assert "secret" not in evidence.to_json()

    same.seen.clear()
    inspect.Client([named.url], discover=False, timeout=60).ask()
    assert same.seen == []


def test_discovery_stays_in_the_cluster_that_was_named(serve):
    beyond, shared = serve(), serve()
    strays = [serve(listing(beyond.url, cluster_id=2**63 + 99)) for _ in range(2)]
    named = serve(listing(*(f"{stray.url} {shared.url}" for stray in strays)))
    client = inspect.Client([named.url], user="root", password="secret", timeout=60)
    for _ in range(2):
        assert inspect.status(client.ask()).cluster_id == 2**63 + 77
    assert (beyond.seen, shared.seen) == ([], [])
    assert all(stray.seen and LOGIN not in [path for path, _, _ in stray.seen] for stray in strays)
    assert client.endpoints == (named.url,)


def test_no_redirect_and_no_proxy(serve, monkeypatch):
    elsewhere = serve()
    named = serve(lambda request: request.reply(307, "", Location=elsewhere.url + request.path))
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else elsewhere.url)
    evidence = inspect.Client([named.url], user="root", password="secret", timeout=60).ask()
    assert all("307" in report.errors[0] for report in evidence.endpoints)
    assert elsewhere.seen == []


def test_an_endless_reply_is_cut(serve):
    def answer(request):
        request.reply(200, "")
        while True:
            request.wfile.write(b" " * 65536)

    evidence = inspect.Client([serve(answer).url], timeout=60).ask()
    assert all("more than" in report.errors[0] and report.answered is None for report in evidence.endpoints)


def test_a_trickle_runs_out_of_time(serve):
    over = threading.Event()

    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
        while not over.wait(0.05):
            request.wfile.write(b"z")

    evidence = inspect.Client([serve(answer).url], timeout=0.5).ask()
    over.set()
    assert {report.errors for report in evidence.endpoints} == {("no answer within 0.5 s",)}


@pytest.fixture
def silent():
    """A port that accepts connections, and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def test_silence_runs_out_of_time(silent, roster):
    address = f"127.0.0.1:{silent.getsockname()[1]}"
    done = roster("status", f"--endpoints={address}", "--command-timeout=300ms")
    assert (done.code, "no answer within 0.3 s" in done.err) == (3, True)
    done = roster("status", f"--endpoints=https://{address}", "--dial-timeout=300ms", "--command-timeout=30m")
    assert (done.code, "no connection within 0.3 s" in done.err) == (3, True)


@pytest.mark.parametrize("call", ["client.ask()", "inspect.apply(client, inspect.GoalRemove('a'))"])
def test_waiting_lets_other_threads_run_and_ends_on_ctrl_c(silent, call):
    script = f"""if True:
        import signal, sys, threading
        from raft_roster import inspect
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=lambda: print(input(), flush=True)).start()
        client = inspect.Client(["127.0.0.1:{silent.getsockname()[1]}"], timeout=3600)
        try:
            {call}
        except KeyboardInterrupt:
            sys.exit(7)
    """
    with (
        subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        silent.accept()[0],
    ):
        process.stdin.write(b"alive\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"alive\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 7


def test_a_missing_file_is_an_os_error():
    with pytest.raises(FileNotFoundError) as raised:
        inspect.Client(["127.0.0.1:1"], cacert="missing.pem")
    assert raised.value.filename == "missing.pem"


@pytest.mark.parametrize(("words", "code"), [("etcdserver: authentication failed", 2), ("you sent", 3)])
def test_a_password_is_never_printed(serve, roster, words, code):
    def answer(request):
        request.reply(400, {"message": f"{words} {request.server.seen[-1][2] * (request.path == LOGIN)}"})

    done = roster("status", "--endpoints", serve(answer).url, "--user", "root:secret", "--command-timeout=1m")
    assert done.code == code
    assert "secret" not in done.out + done.err


def test_files_do_not_bring_in_the_cluster_of_the_environment(serve, roster, monkeypatch):
    server = serve()
    monkeypatch.setenv("ETCDCTL_ENDPOINTS", server.url)
    monkeypatch.setenv("ETCDCTL_COMMAND_TIMEOUT", "1m")
    roster("status", "--from", "-", stdin="8e9e05c52164694d, started, a, http://a:2380, http://a:2379, false")
    assert server.seen == []
    done = roster("status")
    assert (done.code, "gateway is off" in done.err) == (3, True)


class Scripted:
    """A lone voter and a learner that never started. `on_remove` answers the request to remove that."""

    LEARNER = 0xF66726EE3788D811

    def __init__(self, serve, on_remove):
        self.cluster_id, self.has_learner, self.on_remove = 2**63 + 77, True, on_remove
        self.lock, self.revision = [], 1
        self.server = serve(self.answer)

    def answer(self, request):
        header = {"cluster_id": str(self.cluster_id), "member_id": str(2**63 + 1)}
        voter = {"ID": header["member_id"], "name": "a", "peerURLs": ["http://127.0.0.1:1"]}
        learner = {"ID": str(self.LEARNER), "peerURLs": ["http://127.0.0.1:2"], "isLearner": True}
        progress = {"raftIndex": "9", "raftTerm": "2", "dbSize": "20480"}
        answers = {
            LIST: {
                "header": header,
                "members": [voter | {"clientURLs": [self.server.url]}, learner][: 1 + self.has_learner],
            },
            "/v3/maintenance/status": {"header": header, "version": "3.6.14", "leader": voter["ID"]} | progress,
            "/version": {"etcdserver": "3.6.14", "etcdcluster": "3.6.0"},
        }
        if request.path in answers:
            request.reply(200, answers[request.path])
        elif request.path.startswith(("/v3/kv/", "/v3/lease/")):
            self.keep_lock(request, header)
        else:
            self.on_remove(self, request)

    def keep_lock(self, request, header):
        """Only one run asks, so every write succeeds."""
        if request.path.endswith("/txn"):
            self.revision += 1
            self.lock = [json.loads(request.body)["success"][0]["request_put"] | {"mod_revision": self.revision}]
        elif request.path.endswith("/revoke"):
            self.lock = []
        request.reply(200, {"header": header | {"revision": self.revision}, "kvs": self.lock, "ID": "7", "TTL": "15"})

    @property
    def removals(self):
        return [json.loads(body) for path, _, body in self.server.seen if path.endswith("/remove")]

    def apply(self, **settings):
        client = inspect.Client([self.server.url], timeout=60)
        return inspect.apply(client, inspect.GoalRemove(f"{self.LEARNER:x}"), **settings)


@pytest.mark.parametrize(
    "answer",
    [
        None,
        (503, {"message": "etcdserver: request timed out"}),
        (503, {"code": 14, "message": "transport is closing"}),
        (503, {"code": 14, "message": "error reading from server: EOF"}),
        (503, {"code": 14, "message": "upstream connect error"}),
        (504, "<html>Gateway Time-out</html>"),
        (504, {"message": "upstream request timeout"}),
    ],
)
def test_a_request_that_took_effect_unanswered_is_not_sent_again(serve, answer):
    def on_remove(etcd, request):
        etcd.has_learner = False
        if answer:
            request.reply(*answer)

    etcd = Scripted(serve, on_remove)
    assert etcd.apply().steps == ()
    assert etcd.removals == [{"ID": str(etcd.LEARNER)}]


@pytest.mark.parametrize("page", ["<html>Welcome</html>", {"header": {}}])
def test_a_step_is_done_only_when_a_look_shows_it(serve, roster, page):
    etcd = Scripted(serve, lambda _, request: request.reply(200, page))
    remove = ["apply", "remove", f"{etcd.LEARNER:x}", "--endpoints", etcd.server.url, "--command-timeout=1m"]
    done = roster(*remove, "--yes", "--timeout=2s")
    assert (done.code, "Done" in done.out, "refused" in done.out) == (3, False, False)


def test_an_error_that_passes_is_waited_out(serve):
    def on_remove(etcd, request):
        etcd.has_learner = len(etcd.removals) < 3
        request.reply(*((503, {"message": "etcdserver: unhealthy cluster"}) if etcd.has_learner else (200, {})))

    news = []
    Scripted(serve, on_remove).apply(on_progress=news.append)
    assert [(it.stage, it.detail) for it in news] == [
        ("due", ""),
        ("waiting", "etcdserver: unhealthy cluster"),
        ("accepted", ""),
    ]


@pytest.mark.parametrize("lock", [True, False])
def test_the_lock_is_held_from_before_the_question_until_a_callback_fails(serve, lock):
    etcd, held = Scripted(serve, None), []
    with pytest.raises(ZeroDivisionError):
        etcd.apply(lock=lock, confirm=lambda _: held.append(bool(etcd.lock)) or 1 / 0)
    assert (held, etcd.lock) == ([lock], [])


def test_any_other_error_stops_it(serve):
    etcd = Scripted(serve, lambda _, request: request.reply(403, {"message": "etcdserver: permission denied"}))
    with pytest.raises(inspect.ApplyError, match="permission denied"):
        etcd.apply()
    assert len(etcd.removals) == 1


def test_another_cluster_at_the_endpoint_stops_it(serve):
    etcd = Scripted(serve, None)
    with pytest.raises(inspect.ApplyError, match="now belong to cluster"):
        etcd.apply(on_progress=lambda _: setattr(etcd, "cluster_id", 2**63 + 99))
    assert etcd.removals == []


def test_apply_takes_no_health_from_a_file(serve, roster):
    etcd = Scripted(serve, None)
    done = roster(
        "apply", "remove", "a", "--yes", "--endpoints", etcd.server.url, "--from=-", stdin='{"health":"true"}'
    )
    assert (done.code, "goes stale" in done.err, etcd.removals) == (2, True, [])


def send(call):
    """The transport of a host that has no gRPC, and sends one call after the other."""
    if call.method is inspect.CallMethod.GRPC:
        return inspect.CallResultFailed("this host has no gRPC")
    with contextlib.closing(http.client.HTTPConnection(call.endpoint.removeprefix("http://"))) as connection:
        connection.request(call.method.upper(), call.path, base64.b64decode(call.body))
        response = connection.getresponse()
        return inspect.CallResultHttp(response.status, response.read().decode())


@pytest.mark.parametrize(("member", "answer"), [(f"{Scripted.LEARNER:x}", "fine"), ("a", "blocked")])
def test_a_reservation_keeps_the_lock_only_with_a_yes(serve, member, answer):
    etcd = Scripted(serve, None)
    observer = inspect.Observer(inspect.ObserverOptions(endpoints=[etcd.server.url]))
    reservation, now = observer.reservation(inspect.Drain(members=[member]), "a drain", 60_000), 0
    turn = reservation.advance(now, [])
    while not turn.verdict:
        now = now if turn.calls else turn.wake_at_ms
        turn = reservation.advance(now, [inspect.CallReply(id=call.id, result=send(call)) for call in turn.calls])
    assert (turn.verdict.answer, bool(etcd.lock)) == (answer, answer == "fine")


def test_a_host_with_a_transport_of_its_own(serve):
    def on_remove(etcd, request):
        etcd.has_learner = False
        request.reply(200, {})

    etcd = Scripted(serve, on_remove)
    observer = inspect.Observer(inspect.ObserverOptions(endpoints=[etcd.server.url]))
    applier, now = observer.applier(inspect.GoalRemove(f"{etcd.LEARNER:x}")), 0
    turn = applier.advance(now, [])
    while not turn.ending:
        now = now if turn.calls else turn.wake_at_ms
        replies = [inspect.CallReply(id=call.id, result=send(call)) for call in turn.calls]
        turn = applier.confirm(now, True) if turn.to_confirm else applier.advance(now, replies)
    assert (turn.ending.code, len(etcd.removals)) == ("goal-met", 1)
