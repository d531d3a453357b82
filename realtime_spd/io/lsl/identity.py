"""Telling a participant's amplifier, when it comes back, from a neighbour's of the same name."""

from collections.abc import Sequence

from ...signal.eeg.stream_choice import StreamListing, eeg_streams


class Identity:
    """Many drivers make up a new source_id at each start, and some give every device the same one.

    So a namesake counts as a neighbour once it was seen while this amplifier was sending. With `by_id`,
    the operator named the source_id, and no other is taken.
    """

    def __init__(self, own: StreamListing, by_id: bool) -> None:
        self.own = own
        self._by_id = by_id
        self._neighbours: set[StreamListing] = set()

    def seen_while_sending(self, streams: Sequence[StreamListing]) -> None:
        self._neighbours.update(each for each in self._namesakes(streams) if each != self.own)

    def successor(self, streams: Sequence[StreamListing]) -> StreamListing | None:
        """The new outlet that can only be this amplifier's, if there is one."""
        own, namesakes = self.own, self._namesakes(streams)
        new = [each for each in namesakes if each != own and each.host == own.host and not self._is_neighbour(each)]
        same_id = [each for each in new if each.source_id == own.source_id]
        if len(same_id) == 1 and own.source_id and all(own.source_id != each.source_id for each in self._neighbours):
            return same_id[0]
        # A neighbour that has gone may be the one that came back.
        all_present = all(any(self._same_device(each, other) for each in namesakes) for other in self._neighbours)
        new = same_id if self._by_id else new
        return new[0] if len(new) == 1 and own not in namesakes and all_present else None

    def alternative(self, streams: Sequence[StreamListing]) -> StreamListing | None:
        """The amplifier to offer the operator: a namesake, the unknown ones first, or else the only other one."""
        if namesakes := [each for each in self._namesakes(streams) if each != self.own]:
            return min(namesakes, key=lambda each: (self._is_neighbour(each), each.uid))
        others = [each for each in eeg_streams(streams) if each != self.own]
        return others[0] if len(others) == 1 else None

    def _namesakes(self, streams: Sequence[StreamListing]) -> list[StreamListing]:
        return [each for each in streams if each.is_signal and (each.name, each.kind) == (self.own.name, self.own.kind)]

    def _is_neighbour(self, stream: StreamListing) -> bool:
        return any(self._same_device(stream, other) for other in self._neighbours)

    def _same_device(self, stream: StreamListing, other: StreamListing) -> bool:
        return stream == other or (
            stream.source_id == other.source_id and other.source_id not in ("", self.own.source_id)
        )
