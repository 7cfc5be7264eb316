"""The included stores, and every way in which a host's own can go wrong."""

import gc
import sqlite3
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import LEARNER, SEEN, SETTINGS, founded, next_entry

import raft_roster as roster


class Hooked(roster.MemoryStorage):
    """Runs `hook` once in place of the next write, or after it if the write `lands`."""

    hook = None
    lands = False

    def write(self, batch):
        hook, self.hook = self.hook, None
        if self.lands or not hook:
            super().write(batch)
        return hook and hook()


def raiser(error):
    def fail(*_):
        raise error

    return fail


def about_to_write():
    storage = Hooked()
    machine = founded(storage)
    return storage, machine, next_entry(machine, roster.Add(LEARNER))


def test_included_stores_keep_the_contract(tmp_path):
    roster.check_storage(roster.MemoryStorage())
    with roster.SqliteStorage(tmp_path / "roster.db") as storage:
        roster.check_storage(storage)


def test_a_store_that_never_deletes_breaks_the_contract():
    class Hoarder(roster.MemoryStorage):
        def write(self, batch):
            super().write([write for write in batch if write.value is not None])

    with pytest.raises(roster.StorageContractError, match="stray"):
        roster.check_storage(Hoarder())


def test_sqlite_outlives_its_connection(tmp_path):
    with roster.SqliteStorage(tmp_path / "roster.db") as storage:
        machine = founded(storage)
    with roster.SqliteStorage(str(tmp_path / "roster.db")) as reopened:
        assert roster.Machine.open(SETTINGS, reopened).cluster == machine.cluster
    with pytest.raises(roster.StorageError) as raised:
        machine.reload()
    assert isinstance(raised.value.__cause__, roster.ClosedError)


@pytest.fixture(params=["memory", "one connection", "two connections"])
def shared(request, tmp_path):
    """Two ways into one store."""
    if request.param == "memory":
        yield [roster.MemoryStorage()] * 2
        return
    with roster.SqliteStorage(tmp_path / "roster.db") as one, roster.SqliteStorage(tmp_path / "roster.db") as other:
        yield [one, one if request.param == "one connection" else other]


@pytest.mark.parametrize("index", [4, 5, 6], ids=["behind", "level", "ahead"])
def test_a_second_writer_is_refused(shared, index):
    first, second = founded(shared[0]), roster.Machine.open(SETTINGS, shared[1])
    first.apply(first.propose(roster.Remove(3), SEEN, 1).into_entry(2, 5))
    before = shared[0].load()
    with pytest.raises(roster.StorageError, match=r"another writer .* index 5") as raised:
        second.apply(second.propose(roster.UpdatePeerUrls(3, ["moved:7000"]), SEEN, 2).into_entry(2, index))
    assert isinstance(raised.value.__cause__, roster.StalePreparedError)
    assert shared[0].load() == before
    assert first.apply(next_entry(first, roster.Add(LEARNER))).status is roster.Status.APPLIED
    second.reload()
    assert second.cluster == first.cluster


def test_a_stale_batch_that_the_host_writes_is_refused(shared):
    first = founded(shared[0])
    second = roster.Machine.from_records(SETTINGS, shared[1].load())
    stale = second.prepare(next_entry(second, roster.Remove(2)))
    first.apply(next_entry(first, roster.Remove(3)))
    with pytest.raises(roster.StalePreparedError):
        shared[1].write(stale.batch)
    assert roster.Machine.open(SETTINGS, shared[0]).cluster == first.cluster


def test_push_may_take_a_store_back(shared):
    ahead, behind = founded(shared[0]), founded()
    ahead.apply(next_entry(ahead, roster.Remove(3)))
    behind.push(shared[1])
    assert roster.Machine.open(SETTINGS, shared[0]).cluster == behind.cluster


def test_sqlite_shares_its_file_with_other_tables(tmp_path):
    with roster.SqliteStorage(tmp_path / "roster.db") as storage:
        machine = founded(storage)
        with closing(sqlite3.connect(tmp_path / "roster.db")) as other:
            other.execute("CREATE TABLE own (value)")
        assert machine.apply(next_entry(machine, roster.Remove(3))).status is roster.Status.APPLIED


def test_sqlite_rolls_back_half_a_batch(tmp_path):
    with roster.SqliteStorage(tmp_path / "roster.db") as storage:
        with closing(sqlite3.connect(tmp_path / "roster.db")) as other:
            other.execute(
                "CREATE TRIGGER full BEFORE INSERT ON roster_records WHEN NEW.key = 'second'"
                " BEGIN SELECT RAISE(ABORT, 'disk full'); END"
            )
        with pytest.raises(sqlite3.Error, match="disk full"):
            storage.write([roster.Write("meta", "first", b"1"), roster.Write("meta", "second", b"2")])
        assert storage.load() == []


def test_sqlite_refuses_what_is_no_database(tmp_path):
    (tmp_path / "text").write_text("not a database" * 100)
    with pytest.raises(sqlite3.DatabaseError):
        roster.SqliteStorage(tmp_path / "text")
    with pytest.raises(roster.InvalidArgumentError, match="empty"):
        roster.SqliteStorage("")


@pytest.mark.parametrize("lands", [False, True])
def test_a_failed_write_takes_effect_exactly_once(lands):
    storage, machine, entry = about_to_write()
    cause = OSError("disk full")
    storage.hook, storage.lands = raiser(cause), lands
    with pytest.raises(roster.StorageError, match="disk full") as raised:
        machine.apply(entry)
    assert raised.value.__cause__ is cause
    assert machine.needs_reload
    with pytest.raises(roster.NeedsReloadError):
        machine.apply(entry)

    outcomes = [machine.reload(), machine.apply(entry)]
    assert [peer.id for outcome in outcomes for peer in outcome.added_peers] == [LEARNER.id]
    assert outcomes[1].status == ("replayed" if lands else "applied")
    assert machine.cluster.learners == (LEARNER,)
    assert roster.Machine.open(SETTINGS, storage).cluster == machine.cluster


async def coroutine():
    pass


async def async_generator():
    yield


@pytest.mark.parametrize(
    ("hook", "complaint"),
    [
        (lambda: False, "must be None, not bool"),
        (lambda: (yield), "must be None, not generator"),
        (coroutine, "asynchronous"),
        (async_generator, "asynchronous"),
    ],
)
def test_a_write_that_returns_something_has_failed(hook, complaint):
    storage, machine, entry = about_to_write()
    storage.hook = hook
    with pytest.raises(roster.StorageError, match=complaint) as raised:
        machine.apply(entry)
    assert isinstance(raised.value.__cause__, TypeError)
    machine.reload()
    assert machine.apply(entry).status is roster.Status.APPLIED


@pytest.mark.parametrize(
    ("load", "complaint"),
    [
        (lambda: None, "iterable, not None"),
        (lambda: {}, "iterable, not dict"),
        (lambda: [("members", "1")], r"\[0\] must be a tuple of \(bucket, key, value\)"),
        (lambda: [("members", "1", "text")], r"\[0\].value must be bytes, not str"),
        (lambda: [(b"members", "1", b"")], "bucket must be str, not bytes"),
        (lambda: [("members", "\ud800", b"")], "not valid Unicode"),
        (lambda: map(raiser(OSError("half read")), [1]), "half read"),
        (coroutine, "asynchronous"),
    ],
)
def test_a_bad_load_is_named(load, complaint):
    storage = roster.MemoryStorage()
    storage.load = load
    with pytest.raises(roster.StorageError, match=complaint) as raised:
        roster.Machine.open(SETTINGS, storage)
    assert raised.value.__cause__ is not None


def test_an_interrupt_stays_an_interrupt():
    storage, machine, entry = about_to_write()
    storage.hook = raiser(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        machine.apply(entry)
    assert machine.needs_reload


@pytest.mark.parametrize("call", [lambda machine: machine.reload(), lambda machine: machine.cluster.members])
def test_calling_back_in_is_refused(call):
    storage, machine, entry = about_to_write()
    storage.hook = lambda: call(machine)
    with pytest.raises(roster.StorageError) as raised:
        machine.apply(entry)
    assert isinstance(raised.value.__cause__, roster.ReenteredError)
    machine.reload()
    assert machine.apply(entry).status is roster.Status.APPLIED


def test_another_thread_waits_for_a_write():
    storage, machine, entry = about_to_write()
    asking, answers = threading.Event(), []

    def ask():
        asking.set()
        return machine.applied_index

    with ThreadPoolExecutor(1) as pool:

        def start_reader():
            answers.append(pool.submit(ask))
            asking.wait()

        storage.hook, storage.lands = start_reader, True
        machine.apply(entry)
    assert answers[0].result() == entry.index


def test_a_cycle_through_storage_is_collected():
    storage = Hooked()
    storage.machine = founded(storage)
    alive = weakref.ref(storage.machine)
    del storage
    gc.collect()
    assert alive() is None
