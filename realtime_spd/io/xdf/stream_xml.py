"""The XML that describes a stream, in LSL and in XDF alike."""

import re
from xml.etree import ElementTree

from ...signal.eeg.stream import Channel, Source

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def xml_document(tag: str, fields: dict[str, object]) -> bytes:
    """Nested dictionaries as XML. A list repeats its tag."""

    def fill(element: ElementTree.Element, content: object) -> ElementTree.Element:
        if not isinstance(content, dict):
            element.text = _NOT_XML.sub("\ufffd", str(content))
            return element
        for name, value in content.items():
            for item in value if isinstance(value, list) else [value]:
                fill(ElementTree.SubElement(element, name), item)
        return element

    return ElementTree.tostring(fill(ElementTree.Element(tag), fields), encoding="utf-8", xml_declaration=True)


def stream_header(source: Source, kind: str, source_id: str = "") -> bytes:
    channels = [{"label": each.name, "type": each.kind, "unit": each.unit} for each in source.channels]
    # Readers then leave the timestamps as they are, where dejittering would smear the gaps.
    description = {"channels": {"channel": channels}, "synchronization": {"can_drop_samples": "true"}}
    fields = {
        "name": source.name,
        "type": kind,
        "channel_count": len(source.channels),
        "nominal_srate": repr(float(source.rate)),
        "channel_format": source.sample_format,
        "source_id": source_id,
        "desc": description,
    }
    return xml_document("info", fields)


def parse_xml(xml: str) -> ElementTree.Element:
    return ElementTree.fromstring(_NOT_XML.sub("\ufffd", xml))


def source_of(info: ElementTree.Element) -> Source:
    """Drivers may describe fewer channels than they send; the rest are left unnamed."""
    count = int(info.findtext("channel_count", "0"))
    described = [
        Channel(
            each.findtext("label") or each.findtext("name", ""), each.findtext("type", ""), each.findtext("unit", "")
        )
        for each in info.iterfind("desc/channels/channel")
    ]
    channels = (*described[:count], *[Channel()] * (count - len(described)))
    rate = float(info.findtext("nominal_srate", "0"))
    return Source(info.findtext("name", ""), rate, channels, info.findtext("channel_format", ""))
