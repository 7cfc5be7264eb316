"""The JSON that all languages and the command share, and the error table, from tests/schema."""

import json
from collections.abc import Iterator

from listers import ROOT, Json, block

SCHEMAS = ROOT / "tests/schema"


def listing() -> Iterator[str]:
    forms: Json = {}
    for name in ("core", "inspect"):
        forms |= json.loads((SCHEMAS / f"{name}.json").read_text())["$defs"]
    for name, schema in sorted(forms.items()):
        if "properties" in schema:
            yield block(f"object {name}", fields(schema))
        elif variants := sorted(each for one in schema.get("oneOf", [schema]) for each in variant(one)):
            yield block(f"one of {name}", variants)
        else:
            yield f"{spell(schema)} {name}"
    for row in json.loads((SCHEMAS / "errors.json").read_text()):
        details = ", ".join(f"{field['name']}: {field['kind']}" for field in row["fields"])
        etcd_text = f", in etcd {json.dumps(row['etcd_text'])}" if row["etcd_text"] else ""
        yield f"error {row['number']} {row['name']}({details}){', retryable' * row['retryable']}{etcd_text}"


def variant(schema: Json) -> list[str]:
    if "properties" in schema:
        return [f"{{ {', '.join(sorted(fields(schema), key=lambda field: not field.startswith('kind:')))} }}"]
    return [json.dumps(value) for value in schema.get("enum", [schema["const"]] if "const" in schema else [])]


def fields(schema: Json) -> Iterator[str]:
    """Those with a ? may be left out of an argument."""
    for name, field in sorted(schema["properties"].items()):
        is_plain = isinstance(field.get("default"), bool | int | str)
        default = f" = {json.dumps(field['default'])}" if is_plain else ""
        yield f"{name}{'?' * (name not in schema.get('required', []))}: {spell(field)}{default}"


def spell(schema: Json) -> str:
    match schema:
        case {"const": value}:
            return json.dumps(value)
        case {"$ref": reference}:
            return str(reference.rpartition("/")[2])
        case {"anyOf": options}:
            return " | ".join(map(spell, options))
        case {"type": list(types)}:
            return " | ".join(spell(schema | {"type": type}) for type in types)
        case {"type": "array", "items": items}:
            return f"[{spell(items)}]"
        case {"type": "object", "additionalProperties": dict(values)}:
            return f"{{string: {spell(values)}}}"
        case {"type": "integer", "format": width}:
            return str(width)
    return str(schema["type"])
