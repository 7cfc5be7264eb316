"""Prints the scenarios as C initialisers for scenarios.c, which thus needs no JSON parser.

A key with no rule here is an error, so no expectation can be dropped unnoticed.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Rule = Callable[[Any], str]


def literal(data: bytes) -> str:
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in data) + '"'


def string(value: str | None) -> str:
    return "NULL" if value is None else literal(value.encode())


def text(value: str | None) -> str:
    return "{NULL, 0}" if value is None else f"STR({string(value)})"


def binary(digits: str) -> str:
    return f"{{(const uint8_t *){literal(bytes.fromhex(digits))}, {len(digits) // 2}}}"


def plain(value: int) -> str:
    return json.dumps(value)


def hex_id(value: str | None) -> str:
    return f"0x{value or 0}u"


def as_json(value: object) -> str:
    return f"{{ROSTER_JSON_VERSION, {text(json.dumps(value))}}}"


def constant(prefix: str) -> Rule:
    return lambda name: f"ROSTER_{prefix}_{name.upper()}"


def array(c_type: str, rule: Rule) -> Rule:
    def transcribe(items: list[Any]) -> str:
        return f"{{(const {c_type}[]){{{', '.join(map(rule, items))}}}, {len(items)}}}" if items else "{NULL, 0}"

    return transcribe


def pointer(c_type: str, rule: Rule) -> Rule:
    return lambda value: "NULL" if value is None else f"&(const {c_type}){rule(value)}"


def row(*rules: Rule) -> Rule:
    return lambda parts: "{" + ", ".join(rule(part) for rule, part in zip(rules, parts, strict=True)) + "}"


def struct(**rules: Rule) -> Rule:
    return lambda fields: "{" + ", ".join(f".{key} = {rules[key](value)}" for key, value in fields.items()) + "}"


def labels(value: dict[str, str]) -> str:
    return array("roster_pair", row(text, text))(sorted(value.items()))


def rules(value: dict[str, Any]) -> str:
    fields = {"max_learners": 1, **value}
    fields["no_strict_reconfig_check"] = not fields.pop("strict_reconfig_check", True)
    return struct(
        kind=constant("RULES"),
        binary_version=text,
        max_learners=plain,
        no_strict_reconfig_check=plain,
        next_cluster_version_compatible=plain,
    )(fields)


def change(value: dict[str, Any]) -> str:
    return struct(
        kind=constant("CHANGE"),
        id=hex_id,
        member=pointer("roster_member", member),
        peer_urls=texts,
        name=text,
        client_urls=texts,
        labels=labels,
        changes=array("roster_change", change),
        limit=plain,
        version=text,
    )({"version" if key == "target" else key: field for key, field in value.items()})


def outcome(value: dict[str, Any]) -> str:
    """The expected fields, and their names."""
    step = struct(action=constant("RAFT"), id=hex_id)
    raft_change = struct(transition=constant("TRANSITION"), steps=array("roster_raft_step", step))
    peers = array("roster_peer", struct(id=hex_id, peer_urls=texts))
    fields = struct(
        raft_change=pointer("roster_raft_change", raft_change),
        added_peers=peers,
        updated_peers=peers,
        removed_peers=ids,
        hand_over=plain,
        removed_self=plain,
        version=text,
        binary_too_old=plain,
        needs_snapshot=plain,
    )
    return f"{{{fields(value) if value else '{0}'}, {texts(list(value))}}}"


ids = array("roster_id", hex_id)
texts = array("roster_str", text)
member = struct(id=hex_id, name=text, peer_urls=texts, client_urls=texts, is_learner=plain, labels=labels)
members = array("roster_member", member)
records = array("roster_record", row(text, text, binary))
settings = struct(rules=rules, dialect=constant("DIALECT"), local_id=hex_id, cluster_id=hex_id)
step = struct(change=change, observations=as_json, error=string, outcome=outcome, doubled=string)

FILES = {
    "ids": struct(
        name=string,
        rules=rules,
        initial_cluster=text,
        token=text,
        error=string,
        reason=string,
        cluster_id=hex_id,
        members=members,
        printed=text,
    ),
    "requests": struct(
        name=string,
        rules=rules,
        members=members,
        removed_ids=ids,
        version=text,
        downgrade_target=text,
        observations=as_json,
        change=change,
        add=pointer("roster_member", member),
        downgrade=text,
        error=string,
        etcd_error=string,
        not_etcds_answer=string,
        members_after=lambda pairs: members([{"peer_urls": urls, "is_learner": flag} for urls, flag in pairs]),
    ),
    "logs": struct(
        name=string,
        settings=settings,
        entries=array("roster_entry", row(constant("ENTRY"), plain, plain, binary)),
        rejected=plain,
        members=members,
        removed_ids=ids,
        version=text,
        records=records,
    ),
    "proposals": struct(
        name=string,
        settings=settings,
        cluster_id=hex_id,
        founders=members,
        steps=array("struct step", step),
        records=records,
        snapshot=binary,
    ),
}

if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).glob("*.jsonl")):
        print(f"static const struct {path.stem}_scenario {path.stem}[] = {{")
        for line in path.read_bytes().splitlines():
            print(f"{FILES[path.stem](json.loads(line))},")
        print("};")
