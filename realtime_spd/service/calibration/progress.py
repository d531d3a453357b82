"""How far one calibration has come."""

import msgspec

from ...interface.feed import Block, CalibrationStatus, Score
from ...interface.notices import Notice
from .plan import Plan


class CalibrationProgress:
    """`status` is replaced, never changed. A calibration that is recovered after a crash has no `plan`."""

    def __init__(self, status: CalibrationStatus, plan: Plan | None) -> None:
        self.status = status
        self.plan = plan
        self._warned: list[Notice] = []

    @property
    def active(self) -> bool:
        return self.status.state in ("checking", "cueing", "training")

    def update(self, **changes: object) -> None:
        self.status = msgspec.structs.replace(self.status, **changes)

    def add_score(self, score: Score) -> None:
        earlier = [each for each in self.status.blocks if each.block != score.block]
        hits = [hit for each in self.status.blocks if each.block == score.block for hit in each.hits]
        self.update(score=score, blocks=[*earlier, Block(score.block, [*hits, score.hit], score.block_done)])

    def warn(self, *warnings: Notice | None) -> None:
        """Each warning is given once."""
        if new := [warning for warning in warnings if warning and warning not in self._warned]:
            self._warned += new
            self.update(warnings=list(map(str, self._warned)))
