"""Many markers in one request, at the rate of a screen's frames."""

import json

import msgspec
from simulated_service import lab_model

from realtime_spd.engine.session import Marked
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.container import XdfFile


def test_marks_are_journalled_in_order_and_left_out_of_the_control_log(bench):
    service = bench.serve(lab_model(), record=True)
    sent = [{"marker": f"light:{frame}", "time": bench.lab.now - 1 + frame / 144} for frame in range(144)]
    service.do("marks", markers=sent)
    service.do("pause")
    path = service.status["recording"]["path"]
    service.close()
    file = XdfFile(bench.folder / path)
    marked = [entry.event.marker for entry in journal.read_entries(file) if isinstance(entry.event, Marked)]
    assert [{"marker": each.text, "time": each.time} for each in marked] == sent
    ((rows, _),) = file.load(journal.text_stream(file, journal.CONTROL), synchronize=False)
    assert [json.loads(row[0])["request"]["cmd"] for row in rows] == ["pause"]


def test_one_bad_marker_refuses_them_all(bench):
    service = bench.serve(lsl_out=True)
    assert "clock" in service.refusal("marks", markers=[{"marker": "a"}, {"marker": "b", "time": 0}])
    assert "1000" in service.refusal("marks", markers=[{"marker": "a"}] * 1001)
    assert not service.lsl_cues


def test_a_request_for_every_frame_does_not_pile_up(bench):
    service = bench.serve(lsl_out=True)
    service._requests.extend(msgspec.json.encode({"cmd": "marks", "markers": [{"marker": n}]}) for n in range(144))
    service.loop.turn()
    assert [text for _, text in service.lsl_cues] == [str(n) for n in range(144)]
