"""The JSON Schema of the messages, generated from their types."""

import msgspec

from .feed import TOPICS
from .requests import COMMANDS


def json_schema() -> bytes:
    """`#/$defs/<topic>` is each message of the feed, and `#/$defs/request` any control request."""
    topics, definitions = msgspec.json.schema_components(TOPICS.values())
    # Requests get a prefix: the `status` request and the `status` message are different things.
    requests, request_definitions = msgspec.json.schema_components(
        COMMANDS.values(), ref_template="#/$defs/{name}Request"
    )
    definitions |= {f"{name}Request": definition for name, definition in request_definitions.items()}
    for definition in (each for each in definitions.values() if "description" in each):
        definition["description"] = definition["description"].partition(">>>")[0].strip()  # Without Python's examples.
    definitions |= dict(zip(TOPICS, topics, strict=True)) | {"request": {"anyOf": requests}}
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "realtime-spd", "$defs": definitions}
    return msgspec.json.format(msgspec.json.encode(schema))
