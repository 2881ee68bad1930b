"""The viewer's server answers its own page, and only reads."""

import http.client
import json
import os
import pwd
import re
import subprocess
import sys
import urllib.parse
from pathlib import Path

import msgpack
import pytest
from serving import serve

from support import Daemon, collidectl
from support.users import NOBODY, OWNER, STRANGER, as_user
from support.web import fetch_past_idle_connections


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
    assert re.findall(rb'(?:src|href)="([^#][^"]*)"', page) == [b"data:,"]


def test_any_match_may_be_listed_and_read(port):
    assert msgpack.unpackb(fetch(port, "/api/state")[1])["bodies"][0]["tag"] == "shown"
    other = msgpack.unpackb(fetch(port, "/api/state", world="other")[1])
    assert other["bodies"][0]["tag"] == "other"
    listed = msgpack.unpackb(fetch(port, "/api/matches")[1])["worlds"]
    assert [world["name"] for world in listed] == ["other", "shown"]


def test_a_world_that_is_shared_with_a_group_does_not_share_the_others(worlds):
    with serve("shown", "--endpoint", worlds.listen, "--group", os.getegid()) as url:
        port = urllib.parse.urlparse(url).port
        assert fetch(port, "/api/state", world="other")[0] == 403
        assert fetch(port, "/api/worlds", name="other")[0] == 403
        assert fetch(port, "/api/matches")[0] == 403
        listed = msgpack.unpackb(fetch(port, "/api/worlds")[1])["worlds"]
        assert [world["name"] for world in listed] == ["shown"]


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


FETCH = """
import http.client, sys
connection = http.client.HTTPConnection(sys.argv[1].split("/")[2])
connection.request("GET", sys.argv[2])
response = connection.getresponse()
print(response.status, response.read())
"""


def fetch_as(user, url, path):
    return subprocess.check_output(
        [*as_user(user), sys.executable, "-c", FETCH, url, path], text=True
    )


@pytest.mark.parametrize("path", ["/", "/api/state"])
@pytest.mark.parametrize("shared", [False, True])
def test_only_its_own_user_root_and_its_group_are_served(worlds, path, shared):
    group = ["--group", pwd.getpwuid(NOBODY).pw_gid] * shared
    with serve("shown", "--endpoint", worlds.listen, *group, prefix=as_user(OWNER)) as url:
        assert fetch_as(OWNER, url, path)[:3] == fetch_as(0, url, path)[:3] == "200"
        assert fetch_as(NOBODY, url, path)[:3] == ("200" if shared else "403")
        refusal = fetch_as(STRANGER, url, path)
    assert refusal.startswith("403") and "shown" not in refusal
    assert f"user {STRANGER} is" in refusal and "Run `collidectl view` yourself" in refusal


def test_an_unknown_group_is_named(worlds):
    flags = ["--endpoint", worlds.listen, "--group", "no-such-group"]
    assert "no group" in collidectl("view", "shown", *flags, status=1).stderr


def test_idle_connections_do_not_block_it(port):
    assert msgpack.unpackb(fetch_past_idle_connections(port, "/api/state"))["tick"] == 1
