"""Backups and data directories as they are kept, and members' settings in files."""

import gzip
import hashlib
import io
import shutil
import tarfile
import zipfile

import pytest
from support import FIXTURES, ROOT

SCENARIO = FIXTURES / "3.6.14/bootstrap"
DATA = SCENARIO / "data-dir.m1"
SNAPSHOT = (FIXTURES / "3.6.14/degraded/snapshot.db").read_bytes()
SETTINGS = ROOT / "tests/fixtures/settings"
TREE = {str(path.relative_to(DATA)): path.read_bytes() for path in sorted(DATA.rglob("*")) if path.is_file()}


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def in_zstd(content):
    """A frame for each 64 KiB, each of one raw block, as RFC 8878 lays them out."""
    pieces = (content[at : at + 65536] for at in range(0, len(content), 65536))
    return b"".join(b"\x28\xb5\x2f\xfd\x00\x38" + (len(it) << 3 | 1).to_bytes(3, "little") + it for it in pieces)


def under(folder):
    return {f"{folder}{name}": content for name, content in TREE.items()}


@pytest.fixture
def members(roster, tmp_path):
    def read(content):
        (path := tmp_path / "kept").write_bytes(content)
        report, piped = (roster("status", "--json", "--from", it, stdin=content).json for it in (path, "-"))
        assert report["members"] == piped["members"]
        assert report["members"]
        return report["cluster_id"], report["members"]

    return read


def test_a_packed_backup_or_paste_reads_as_it_does_unpacked(members):
    for plain in (SNAPSHOT, (SCENARIO / "member-list.json").read_bytes()):
        for packed in (gzip.compress(plain), in_zstd(plain), zipped({"on-demand-1": plain}), tarred({"a/b": plain})):
            assert members(packed) == members(plain)
    assert members(zipped({"backup/x.rkestate": b"{}", "backup/x": SNAPSHOT, "__MACOSX/._x": b""})) == members(SNAPSHOT)


def test_a_packed_data_directory_reads_as_it_does_unpacked(roster, members, tmp_path):
    report = roster("status", "--json", "--from", DATA).json
    beside = {"server/token": b"x", "server/db/snapshots/old": SNAPSHOT, **under("server/db/etcd/")}
    for packed in (
        tarred(TREE),
        gzip.compress(tarred(under("./var/lib/etcd/"))),
        in_zstd(tarred(beside)),
        zipped({name.removeprefix("member/"): content for name, content in TREE.items()}),
        tarred(under(f"{tmp_path}/outside/../outside/")),
    ):
        assert members(packed) == (report["cluster_id"], report["members"])
        assert roster("history", "--json", "-", stdin=packed).json == roster("history", "--json", DATA).json
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]


LOST = b'{"level":"fatal","caller":"etcdmain/etcd.go:1","msg":"member 1 has already been bootstrapped"}\n'
QUIET = b'{"level":"info","caller":"etcdserver/server.go:1","msg":"saved snapshot"}\n'


def test_packed_logs_are_read_and_other_programs_logs_are_not(roster):
    bundle = {
        "pods/etcd/0.log": LOST,
        "pods/dns/0.log": b"2024/05/01 10:00:00 flag provided but not defined: -x\n",
        "bin/tool": bytes(range(256)),
    }
    for packed in (gzip.compress(LOST), zipped(bundle), in_zstd(tarred(bundle)), tarred({"a.gz": gzip.compress(LOST)})):
        done = roster("status", "--json", "--from", "-", stdin=packed)
        assert (done.code, [cause["code"] for cause in done.json["causes"]]) == (1, ["data-lost"])
    assert "<stdin>/pods/etcd/0.log" in roster("status", "--from", "-", stdin=zipped(bundle)).out


def test_trouble_in_a_rotated_log_is_over_unless_the_current_log_is_empty(roster):
    for current, code in [(QUIET, "logged-earlier"), (b"", "data-lost")]:
        packed = tarred({"etcd.log.2.gz": gzip.compress(LOST), "etcd.log": current})
        assert code in roster("status", "--json", "--from", "-", stdin=packed).findings


def test_a_bad_archive_gets_its_cause(roster):
    huge = tarfile.TarInfo("db")
    huge.size = 17 << 30
    whole = gzip.compress(tarred(TREE))
    for packed, cause in [
        (tarred(under("a/") | under("b/")), 'such as "a/" and "b/"'),
        (zipped({"a": b"1", "b": b"2"}), "holds no snapshot, data directory or log"),
        (huge.tobuf(tarfile.GNU_FORMAT), "limit of 16 GiB"),
        (tarred({"a" * (2 << 20): b""}), "limit of 1048576 bytes"),
        (whole[: len(whole) // 2], "cannot unpack"),
        (whole[:-8] + bytes(8), "checksum"),
        (zipped({"db": SNAPSHOT})[:-30], "cannot unpack"),
    ]:
        done = roster("status", "--from", "-", stdin=packed)
        assert done.code == 2
        assert cause in " ".join(done.err.split())


def test_a_wal_that_is_kept_elsewhere(roster, tmp_path):
    data, wal = shutil.copytree(DATA, tmp_path / "data"), tmp_path / "log"
    (data / "member/wal").rename(wal)
    assert roster("history", "--json", data, "--wal-dir", wal).json == roster("history", "--json", DATA).json
    apart, together = (roster("status", "--json", "--from", *it).json for it in ([data, "--wal-dir", wal], [DATA]))
    assert (apart["cluster_id"], apart["members"]) == (together["cluster_id"], together["members"])
    assert "holds no WAL file" in roster("status", "--from", data, "--wal-dir", data).err
    assert "exactly one data directory" in roster("status", "--from", data, "--from", DATA, "--wal-dir", wal).err


def test_the_hash_of_a_large_backup_is_checked(roster):
    body = SNAPSHOT[:-32].ljust(17 << 20, b"\0")
    sound = body + hashlib.sha256(body).digest()
    flipped = sound.replace(b":2380", b":2381")

    def status(content, *options):
        done = roster("status", "--from", "-", *options, stdin=content)
        return " ".join((done.out + done.err).split())

    assert "hash" not in status(sound)
    assert "does not match the SHA-256" in status(flipped)
    assert "its hash was not checked" in status(flipped, "--skip-hash-check")
    assert "has no hash at its end" in status(body)


def test_each_service_of_a_compose_file_gets_a_line(roster):
    done = roster("join", "--no-resolver", "--config", SETTINGS / "compose.yaml")
    assert (done.code, done.out.count(": It will join, as member")) == (0, 3)
    assert done.out.startswith("Every member will join, and their settings agree.")


def test_the_loader_of_a_lone_file_can_be_named(roster):
    for loader, code in [("systemd", "shared-name"), ("docker", "invalid-setting")]:
        done = roster("join", "--json", "--no-resolver", "--loaded-by", loader, "--config", SETTINGS / "one-name.env")
        assert (done.code, done.findings[0]) == (1, code)


def test_a_version_is_blocked_by_a_flag_that_its_release_refuses(roster):
    sources = [f"--from={SCENARIO / name}" for name in ("member-list.json", "endpoint-status.json")]
    done = roster(
        "plan", "version", "3.7", "--config", "-", *sources, stdin="etcd --experimental-initial-corrupt-check"
    )
    assert done.code == 1
    assert "\n  --feature-gates=InitialCorruptCheck=true" in done.out
