"""The console's server. Its pages are tested in pages/."""

import asyncio
import http.client
import json
from urllib.parse import urlsplit

import aiohttp
import pytest
from processes import wait_for
from scripted import Cable, ScriptedService, console_of

from realtime_spd import UserError
from realtime_spd.apps.console.access import parse_origins
from realtime_spd.interface.requests import COMMANDS

GUEST = "http://localhost:8000"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def served():
    with ScriptedService() as service, console_of(service, [GUEST]) as url:
        yield service, url


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=20)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        response.text = response.read().decode() if response.status != 101 else ""
    connection.close()
    return response


def talk(address, conversation, **options):
    async def run():
        async with asyncio.timeout(40), aiohttp.ClientSession() as session:
            return await conversation(await session.ws_connect(address, **options))

    return asyncio.run(run())


async def next_of(socket, topic):
    while not (frame := await socket.receive_str()).startswith(f"{topic} "):
        pass
    return json.loads(frame.partition(" ")[2])


async def ask(socket, **fields):
    await socket.send_json(fields)
    return await next_of(socket, "reply")


def test_only_named_origins_get_the_feed_and_any_gets_the_modules(served):
    _, url = served
    assert get(url, "/ws", Origin=url.rstrip("/"), **UPGRADE).status == 101
    assert get(url, "/feed", Origin=GUEST, **UPGRADE).status == 101
    assert get(url, "/realtime-spd.js", Origin=GUEST).headers["Access-Control-Allow-Origin"] == GUEST
    for path in ("/ws", "/", "/report/a"):
        assert get(url, path, Origin=GUEST, **UPGRADE).status == 403
    for origin in ("http://elsewhere.example", "http://localhost:8001", "https://localhost:8000", "null"):
        for path in ("/ws", "/feed", "/report/a.js"):
            assert get(url, path, Origin=origin, **UPGRADE).status == 403
        assert get(url, "/realtime-spd.js", Origin=origin).headers["Access-Control-Allow-Origin"] == origin
    assert get(url, "/", Host="elsewhere.example").status == 403
    assert get(url, "/../server.py").status == 404


def test_every_documented_address_is_served_and_no_page_may_load_from_elsewhere(served):
    modules = ("realtime-spd", "stimulus", "safety", "flicker", "flashes", "codes", "frames")
    for path in ("", "start", "participant", "talk", "sandbox", "timing", *(f"{name}.js" for name in modules)):
        response = get(served[1], f"/{path}")
        assert response.status == 200 and response.headers["Content-Security-Policy"].startswith("default-src 'self';")


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("http://localhost:8000/", "http://localhost:8000"),
        (" HTTP://LocalHost:8000/game/index.html?x=1 ", "http://localhost:8000"),
        ("https://game.example:443", "https://game.example"),
        ("http://[::1]:3000", "http://[::1]:3000"),
    ],
)
def test_an_origin_is_spelled_as_browsers_do(typed, origin):
    assert parse_origins([typed]) == {origin}


@pytest.mark.parametrize("typed", ["*", "http://*.example", "localhost:8000", "", "file:///a.html", "http://a:port"])
def test_what_is_no_origin_is_refused_with_the_form(typed):
    with pytest.raises(UserError, match="http://HOST:PORT"):
        parse_origins([typed])


def test_a_guest_reads_the_feed_and_marks_but_controls_nothing(served):
    service, url = served

    async def conversation(socket):
        assert (await next_of(socket, "status"))["state"] == "running"
        for cmd in [*(set(COMMANDS) - {"mark", "marks", "clock", "display"}), "play", "Pause", ["mark"]]:
            assert "cannot control" in (await ask(socket, cmd=cmd))["error"]
        assert "cannot control" in (await ask(socket, cmd="mark", marker=" End"))["error"]
        among_others = [{"marker": "light:A"}, {"marker": " End"}]
        assert "would end a calibration" in (await ask(socket, cmd="marks", markers=among_others))["error"]
        await socket.send_str("[not json")
        assert not (await next_of(socket, "reply"))["ok"]
        assert await ask(socket, cmd="mark", marker="select", time=1.5, id=7) == {"ok": True, "id": 7}
        assert (await ask(socket, cmd="clock"))["time"] > 0
        assert (await ask(socket, cmd="display", refresh_hz=60, dropped_share=0, stimulating=True))["ok"]

    talk(url + "feed", conversation, origin=GUEST)
    wait_for(lambda: len(service.asked("display")) == 2, "word that the tab has closed")
    assert [request["cmd"] for request in service.requests] == ["mark", "clock", "display", "display"]
    shown, closed = service.asked("display")
    assert shown["page"] == closed["page"] != "" and not closed["stimulating"]


def test_a_burst_of_marks_arrives_whole_and_in_order_though_the_service_is_busy(served):
    service, url = served
    markers = [f"flash:{number}" for number in range(400)]

    async def conversation(socket):
        service.hung = True
        for marker in markers:
            await socket.send_json({"cmd": "mark", "marker": marker})
        service.hung = False
        return [await next_of(socket, "reply") for _ in markers]

    assert all(reply["ok"] for reply in talk(url + "feed", conversation))
    assert service.markers() == markers


def test_a_slow_tab_gets_the_newest_decision_every_score_and_no_stale_command(served):
    service, url = served

    async def conversation(slow):
        async with aiohttp.ClientSession() as session, session.ws_connect(url + "feed") as quick:
            await next_of(quick, "status")
            service.command("stale")
            service.score(1, True, 1, 1, 1)
            service.decide({"left": 1.0})
            while (await next_of(quick, "decision"))["seq"] < 15:
                pass
            service.score(2, True, 1, 2, 2)
            service.command("fresh")
            await next_of(quick, "command")
        await slow.send_str("more")
        return [line.partition(" ") for line in (await slow.receive_str()).splitlines()]

    batch = talk(url + "ws", conversation)
    sent = {name: [json.loads(body) for topic, _, body in batch if topic == name] for name, _, _ in batch}
    assert [decision["seq"] >= 15 for decision in sent["decision"]] == [True]
    assert [score["trial"] for score in sent["score"]] == [1, 2]
    assert [command["label"] for command in sent["command"]] == ["fresh"]


def test_only_reports_that_the_service_names_are_served(served, tmp_path):
    service, url = served
    for name in ("named.html", "other.html", "model.npz"):
        (tmp_path / name).write_text(name)
    named = {"día 1": "named.html", "gone": "gone.html", "odd": "model.npz"}
    service.replies["list"]["reports"] = {name: str(tmp_path / file) for name, file in named.items()}
    report = get(url, "/report/d%C3%ADa%201")
    assert report.text == "named.html" and report.headers["Content-Security-Policy"].startswith("sandbox;")
    for name in ("other", "other.html", "odd", "gone", str(tmp_path / "other.html").replace("/", "%2F")):
        assert get(url, f"/report/{name}").status == 404


def test_the_console_mends_dead_links_to_the_service():
    async def conversation(socket):
        await next_of(socket, "status")
        assert (await ask(socket, cmd="clock"))["ok"]
        feed.cut()
        control.cut()
        assert "No answer" in (await ask(socket, cmd="mark", marker="unanswered"))["error"]
        assert (await ask(socket, cmd="mark", marker="later"))["ok"]
        service.set(participant="p2")
        while (await next_of(socket, "status"))["participant"] != "p2":
            pass

    with ScriptedService() as service, Cable(service.pub) as feed, Cable(service.control) as control:
        service.pub, service.control = feed.address, control.address
        with console_of(service) as url:
            talk(url + "feed", conversation)
    assert service.markers() == ["later"]
