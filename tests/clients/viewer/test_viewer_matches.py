"""The list of matches, from a daemon, a folder and an archive."""

import datetime
import urllib.parse

import pytest
from serving import serve

from support import collidectl, wait_for

MARKUP = "<b>bold</b>"


def play(daemon, name, finish=True, **labels):
    uid = daemon.call(op="open", world=name, labels=labels)["uid"]
    daemon.call(op="step", world=name, spawn=[{"id": 1, "pos": [0, 0], "radius": 1, "tag": uid}])
    if finish:
        daemon.call(op="finish", world=name)
    return uid


def names(page):
    return page.texts(".match > :first-child")


def wait_for_names(page, *wanted):
    wait_for(lambda: names(page) == list(wanted), f"the list to be {wanted}")


@pytest.mark.parametrize("source", ["--endpoint", "--folder", "--archive"])
def test_a_match_is_found_by_label_or_time_and_opened(page, daemon, tmp_path, source):
    play(daemon, "first", map="cave", players="joanna")
    uid = play(daemon, "second", map="Ice Cave", players="ann bob", note=MARKUP)
    collidectl("relay", "--once", "--endpoint", daemon.listen, "--archive", tmp_path)
    place = {"--endpoint": daemon.listen, "--folder": daemon.data, "--archive": tmp_path}[source]
    with serve(source, place) as url:
        page.open(url, "matches").shows("match-rows", MARKUP)
        assert names(page) == ["second", "first"]
        for typed, found in [
            ("map=cave", "first"),
            ('map="ice cave"', "second"),
            ("JOAN", "first"),
        ]:
            page.type("find", typed)
            wait_for_names(page, found)
        page.type("find", "players~ann")
        wait_for_names(page, "second")
        page.choose(".match")
        wait_for(lambda: page.state in ("paused", "finished"))
        page.shows("world", "second")
        assert page.address["uid"] == uid
        page.search("1")
        page.shows("inspector", uid)
        page.driver.back()
        wait_for_names(page, "second")

        page.open(url, uid=uid, tick=1).shows("world", "second")
        now = datetime.datetime.now().astimezone()
        before, after = (f"{now + datetime.timedelta(hours=h):%Y-%m-%d %H:%M}" for h in (-1, 1))
        assert len(names(page.open(url, "matches", since=before, until=after))) == 2
        assert len(names(page.open(url, "matches", until=after[:10]))) == 2
        page.open(url, "matches", until="last night").shows("match-rows", "Write a time as")
        page.open(url, "matches", until=before).shows("match-rows", "No match fits")
        page.open(url, "matches", since=after).shows("match-rows", "No match fits")


def test_the_list_takes_label_filters_as_collidectl_spells_them(page, daemon):
    play(daemon, "m-1", map="ice cave", players="ann bob o'hara d'arcy")
    play(daemon, "m-12", map="cave", players="joanna bob")
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, "matches")
        for typed in [
            "players~=ann",
            'players~="ann bob"',
            "--label players~=ann --label='map=ice cave'",
            "map='ice cave'",
            "players~=o'hara players~=d'arcy",
            "m-1",
        ]:
            page.type("find", typed)
            assert names(page) == ["m-1"], typed


def test_the_list_refuses_a_time_that_does_not_exist(page, daemon):
    play(daemon, "m")
    with serve("--endpoint", daemon.listen) as url:
        for field, good in [("since", "2020-02-29"), ("until", "2096-02-29 23:59")]:
            page.open(url, "matches")
            for bad in ["2099-02-31", "2099-02-29 10:00", "2099-13-45", "2020-01-01 24:00"]:
                page.type(field, bad)
                page.shows("match-rows", f"There is no such time as {bad}")
            page.type(field, good)
            wait_for_names(page, "m")


def test_the_list_keeps_up_as_matches_come_and_go(page, daemon):
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, "matches").shows("match-rows", "no matches here yet")
        play(daemon, "old")
        daemon.call(op="open", world="new", clock="auto")
        wait_for(lambda: page.texts(".match .badge") == ["live", "finished"])
        daemon.call(op="drop", world="old")
        daemon.call(op="finish", world="new")
        wait_for(lambda: page.texts(".match .badge") == ["finished"])
        assert names(page) == ["new"]


def test_the_list_says_when_its_daemon_has_gone(page, daemon):
    daemon.call(op="open", world="w", clock="auto")
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, "matches")
        wait_for(lambda: page.texts(".match .badge") == ["live"])
        daemon.process.kill()
        page.wait("disconnected")
        assert page.texts(".match .badge") == ["unfinished"]
        daemon.restart()
        page.wait("matches")


def test_a_link_never_shows_the_next_match_of_that_name(page, daemon):
    old = play(daemon, "arena", finish=False)
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, world="arena", tick=1, body=1).shows("inspector", old)
        daemon.call(op="drop", world="arena")
        new = play(daemon, "arena", finish=False)
        page.shows("notice", "Another match has its name now")
        assert page.state == "dropped" and old in page.shows("inspector", "id 1")
        page.open(url, "dropped", world="arena", uid=old, tick=1).choose("#successor")
        wait_for(lambda: page.address.get("uid") == new)


def test_a_tab_takes_the_name_of_the_world_that_the_viewer_is_started_on_next(page, daemon):
    uids = [play(daemon, name) for name in ("one", "two")]
    with serve("one", "--endpoint", daemon.listen) as url:
        page.open(url, "finished")
        wait_for(lambda: page.address.get("uid") == uids[0])
    page.wait("disconnected")
    with serve("two", "--endpoint", daemon.listen, port=urllib.parse.urlparse(url).port):
        wait_for(lambda: page.address.get("uid") == uids[1])
        page.shows("world", "two")
