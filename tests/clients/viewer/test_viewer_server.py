"""The viewer's server answers its own page, about one world, and only reads."""

import http.client
import json
import re
import urllib.parse
from pathlib import Path

import msgpack
import pytest
from viewing import serve

from support import Daemon, collidectl


@pytest.fixture(scope="module")
def worlds():
    with Daemon() as daemon:
        for name in ["shown", "other"]:
            daemon.call(op="open", world=name)
            daemon.call(
                op="step", world=name, spawn=[{"id": 1, "pos": [0, 0], "radius": 1, "tag": name}]
            )
        yield daemon


@pytest.fixture(scope="module")
def port(worlds):
    with serve("--endpoint", worlds.listen, "--world", "shown") as url:
        yield urllib.parse.urlparse(url).port


def fetch(port, path, method="GET", headers=None, **fields):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    query = urllib.parse.urlencode({"q": json.dumps(fields)})
    connection.request(method, f"{path}?{query}", headers=headers or {})
    response = connection.getresponse()
    answer = response.status, response.read()
    connection.close()
    return answer


def test_it_listens_on_loopback_alone(port):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in sockets if row[1].endswith(f":{port:04X}") and row[3] == "0A"]
    assert listening == [f"0100007F:{port:04X}"]


def test_the_page_names_nothing_outside_itself(port):
    status, page = fetch(port, "/")
    assert status == 200
    assert b"default-src 'none'" in page
    assert re.findall(rb'(?:src|href)="([^"]*)"', page) == [b"data:,"]


def test_a_read_is_about_the_one_world(port):
    assert msgpack.unpackb(fetch(port, "/api/state")[1])["bodies"][0]["tag"] == "shown"
    assert fetch(port, "/api/state", world="other")[0] == 400


@pytest.mark.parametrize(
    "op", ["step", "submit", "open", "drop", "fork", "backup", "sql", "replay"]
)
def test_nothing_but_a_read_gets_through(port, worlds, op):
    assert fetch(port, f"/api/{op}")[0] == 403
    assert fetch(port, "/api/state", op=op)[0] == 400
    assert fetch(port, "/api/state", "POST")[0] == 405
    assert worlds.call(op="state", world="shown")["tick"] == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Host": "127.0.0.1:80@other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ],
)
def test_other_hosts_and_origins_are_refused(port, headers):
    assert fetch(port, "/", headers=headers)[0] == 403
    assert fetch(port, "/api/state", headers=headers)[0] == 403


def test_a_shared_link_and_a_tunnel_open_the_page(port):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert fetch(port, "/", headers=link)[0] == 200
    assert fetch(port, "/api/state", headers=link)[0] == 403
    assert fetch(port, "/api/state", headers={"Host": "localhost:9000"})[0] == 200


def test_a_port_that_is_taken_is_named(port, worlds):
    flags = ["--endpoint", worlds.listen, "--world", "shown", "--port", port]
    assert f"cannot listen on port {port}" in collidectl("view", *flags, status=1).stderr
