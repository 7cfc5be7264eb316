"""A second, minimal implementation of the formats that the scenarios involve."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Records = dict[tuple[str, str], bytes]


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields(message: bytes) -> dict[int, Any]:
    """The last value of each varint and length-delimited field."""
    found: dict[int, Any] = {}
    at = 0
    while at < len(message):
        tag, at = varint(message, at)
        value, at = varint(message, at)
        if tag & 7 == 2:
            found[tag >> 3], at = message[at : at + value], at + value
        else:
            found[tag >> 3] = value
    return found


def delimited(number: int, data: bytes) -> bytes:
    length, size = bytearray(), len(data)
    while size >= 0x80:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + data


def committed_entries(wal: Path) -> list[tuple[int, int, int, bytes]]:
    """Type, term, index and data, from a log that starts at entry 1."""
    entries: list[tuple[int, int, int, bytes]] = []
    commit = 0
    for file in sorted(wal.glob("*.wal")):
        data, at = file.read_bytes(), 0
        while length := int.from_bytes(data[at : at + 7], "little"):
            record = fields(data[at + 8 : at + 8 + length])
            at += 8 + length + -length % 8
            body = fields(record.get(3, b""))
            if record[1] == 2:
                entry = (body.get(1, 0), body[2], body[3], body.get(4, b""))
                entries[body[3] - 1 :] = [entry]
            elif record[1] == 3:
                commit = body.get(3, 0)
    return entries[:commit]


def backend_records(path: Path, buckets: set[str]) -> Records:
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 24)
    metas = (struct.unpack_from("<Q24xQ", data, at + 32) for at in (0, size))
    root, _ = max(metas, key=lambda meta: meta[1])

    def items(page: bytes) -> Iterator[tuple[bytes, bytes]]:
        flags, count = struct.unpack_from("<HH", page, 8)
        for at in range(16, 16 + 16 * count, 16):
            if flags == 1:
                (child,) = struct.unpack_from("<Q", page, at + 8)
                yield from items(data[child * size :])
            else:
                offset, key, value = struct.unpack_from("<III", page, at + 4)
                middle = at + offset + key
                yield page[at + offset : middle], page[middle : middle + value]

    records: Records = {}
    for name, bucket in items(data[root * size :]):
        if name.decode() in buckets:
            (page,) = struct.unpack_from("<Q", bucket)
            for key, value in items(data[page * size :] if page else bucket[16:]):
                records[name.decode(), key.decode()] = value
    return records


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def conf_state(members: list[Json]) -> bytes:
    def ids(learner: bool) -> list[int]:
        return sorted(int(m["id"], 16) for m in members if m["is_learner"] == learner)

    lists = {"voters": ids(False), "learners": ids(True)}
    return compact({k: v for k, v in lists.items() if v} | {"auto_leave": False})


def own_records(settings: Json, cluster_id: str, term: int, index: int) -> Records:
    is_etcd = settings["rules"]["kind"] == "etcd"
    dialect = {("roster", "dialect"): b"raft-rs"} if is_etcd and settings["dialect"] == "raft_rs" else {}
    return dialect | {
        ("meta", "consistent_index"): index.to_bytes(8, "big"),
        ("meta", "term"): term.to_bytes(8, "big"),
        ("roster", "format"): b"1",
        ("roster", "rules"): b"etcd" if is_etcd else b"service/1",
        ("roster", "clusterID"): cluster_id.encode(),
        ("roster", "localID"): settings["local_id"].encode(),
    }


def listed(records: Records) -> list[list[str]]:
    return [[*place, value.hex()] for place, value in sorted(records.items())]


def snapshot(records: Records) -> bytes:
    data = b"raft-roster\0\1"
    for (bucket, key), value in sorted(records.items()):
        if key != "localID":
            parts = enumerate((bucket.encode(), key.encode(), value), 1)
            data += delimited(1, b"".join(delimited(n, part) for n, part in parts))
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return data + (crc ^ 0xFFFFFFFF).to_bytes(4, "big")
