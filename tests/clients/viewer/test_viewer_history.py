"""A support engineer's questions about a ten-minute match, served and exported."""

import json
import math

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys
from serving import serve

from support import Daemon, collidectl, wait_for

TICKS = 36_000
HERO, GATE, TARGET, HALO, SPIDER, BULLET, TWIN, TWIN_2, ODD = 2, 1, 3, 4, 50, 60, 70, 71, 80
BACKDROP = {"#0d1119", "#141a26"}
REVERSING = "a\u202ebc"
LOOT = {"who": {"name": "x" * 60, "ids": [1, -9007199254740993, 2**64 - 1]}, "1": 0.1}


def spider(tag):
    return {"id": SPIDER, "kind": "sensor", "pos": [0, 0], "radius": 3, "tag": tag, "ttl": 100}


def script():
    """The hero paces from 0 to the gate and back, and touches it once in every 300 ticks."""
    level = [
        {"id": GATE, "kind": "wall", "pos": [60, 0], "size": [10, 40], "tag": "gate"},
        {"id": HERO, "pos": [0, 0], "size": [10, 10], "tag": "hero"},
        {"id": TARGET, "pos": [0, 100], "radius": 5, "tag": "Dummy"},
        {"id": HALO, "kind": "sensor", "parent": TARGET, "pos": [0, 20], "radius": 2},
        {"id": ODD, "pos": [-60, 0], "radius": 4, "tag": REVERSING},
    ]
    steps = {1: {"spawn": level}}

    def add(tick, command, *entries):
        steps.setdefault(tick, {}).setdefault(command, []).extend(entries)

    for tick in range(100, TICKS, 300):
        add(tick, "move", [HERO, 50, 0])
        add(tick + 100, "move", [HERO, -50, 0])
    for tick, tag in [(1410, "spider"), (12_210, "spider"), (21_210, "bat"), (30_210, "spider")]:
        add(tick, "spawn", spider(tag))
        add(tick + 100, "mark", {"type": "death", "bodies": [SPIDER, HERO]})
    add(21_250, "set", {"id": SPIDER, "tag": "vampire"})
    add(5000, "set", {"id": HALO, "tag": "halo"})
    add(5100, "despawn", HALO)
    twin = {"kind": "sensor", "radius": 6, "tag": "twin", "ttl": 5}
    add(9000, "spawn", twin | {"id": TWIN, "pos": [0, -8]}, twin | {"id": TWIN_2, "pos": [0, 8]})
    # It passes 12 from the dummy's centre, 40.5 ticks after it starts.
    bullet = {"id": BULLET, "kind": "projectile", "pos": [-405, 88], "radius": 1, "tag": "bullet"}
    add(18_000, "spawn", bullet | {"velocity": [600, 0], "ttl": 90})
    add(25_000, "mark", {"type": "loot", "bodies": [HERO], "data": LOOT})
    return steps


@pytest.fixture(scope="module")
def match():
    steps = script()
    with Daemon() as daemon:
        daemon.call(op="open", world="long", labels={"players": "ann"})
        for tick in range(1, TICKS + 1):
            daemon.call(op="step", world="long", want=[], **steps.get(tick, {}))
        daemon.call(op="finish", world="long")
        yield daemon


@pytest.fixture(scope="module")
def served(match):
    with serve("long", "--endpoint", match.listen) as url:
        yield url


def export(match, folder, *flags):
    path = folder / "long.html"
    collidectl("export", "long", "--html", "--endpoint", match.listen, "--output", path, *flags)
    return path.as_uri()


@pytest.fixture(scope="module")
def exported(match, tmp_path_factory):
    return export(match, tmp_path_factory.mktemp("export"))


@pytest.fixture(params=["served", "exported"])
def either(request):
    return request.getfixturevalue(request.param)


def test_a_bodys_list_is_complete_and_has_the_names_of_the_time(page, either, match):
    logged = match.call(op="contacts", world="long", body=HERO)["contacts"]
    page.open(either, tick=1, body=HERO).shows("story", f"{len(logged)} contacts")
    rows = page.rows("story", "1–50 of 132")
    for remark in ["51–100", "101–132"]:
        page.choose('#story [title="Next page"]')
        rows += page.rows("story", remark)
    assert rows[0] == "Spawned as hero#2 1"
    spans = [row.split(" ", 1)[1] for row in rows if " – " in row]
    assert spans == [f"{one['begin']:,} – {one['end']:,}" for one in logged]

    page.type("story-filter", "#50")
    assert page.rows("story", "of 8") == [
        "spider#50 1,410 – 1,510",
        "death spider#50 hero#2 1,510",
        "spider#50 12,210 – 12,310",
        "death spider#50 hero#2 12,310",
        "bat#50 21,210 – 21,310",
        "death vampire#50 hero#2 21,310",
        "spider#50 30,210 – 30,310",
        "death spider#50 hero#2 30,310",
    ]


def test_stepping_visits_each_contact_and_keeps_the_selection(page, either):
    page.open(either, tick=8900, body=HERO).rows("story")
    visited = []
    for key in "mmmb":
        page.press(key)
        page.wait()
        visited += [(page.tick, *page.texts("#story .current .named"))]
    assert visited == [(9000, "twin#70"), (9000, "twin#71"), (9100, "gate#1"), (9000, "twin#71")]
    assert page.texts("#facts h2") == ["hero#2"]
    page.choose("#story .detail button")
    page.shows("inspector", "hero#2 · twin#71")
    assert page.rows("story", "of 1") == ["twin#71 9,000 – 9,005"]

    page.open(either, tick=9002).choose("#facts .row", 1)
    page.shows("inspector", "hero#2 · twin#71")


def test_the_lane_shows_a_life_and_a_reused_id_is_another_body(page, either):
    page.open(either, tick=21_220, body=SPIDER)
    assert page.rows("story") == [
        "Spawned as bat#50 21,210",
        "hero#2 21,210 – 21,310",
        "Became vampire#50 21,250",
        "death vampire#50 hero#2 21,310",
        "Despawned 21,310",
    ]
    assert "ttl 89" in page.shows("inspector", "bat#50")
    width = page.element("timeline").size["width"]

    def lane(tick):
        return page.colours_on("timeline", round(tick / TICKS * width), 66, 4) - {"#000000"}

    assert lane(21_260) and not lane(12_260)
    page.press("t", "30220", Keys.ENTER)
    page.shows("inspector", "vampire#50 was despawned at tick 21,310. Another body has its id now")
    wait_for(lambda: page.address.get("tick") == "30220")
    page.driver.refresh()
    page.shows("inspector", "vampire#50 was despawned")


def test_all_the_lives_of_an_id_can_be_listed_as_one(page, either):
    page.open(either, tick=21_220, body=SPIDER).shows("lives", "All 4 lives of #50")
    page.choose("#every-life")
    page.shows("story", "4 contacts")
    assert [row for row in page.rows("story") if "Spawned" in row] == [
        f"Spawned as {name}"
        for name in ["spider#50 1,410", "spider#50 12,210", "bat#50 21,210", "spider#50 30,210"]
    ]
    page.press("h")
    page.shows("heat-key", "400 ticks")


def test_a_death_is_of_the_body_that_ended_though_its_id_is_used_again_at_once(page, daemon):
    ann, shot = {"id": 1, "radius": 4, "tag": "ann"}, {"id": 9, "radius": 1, "pos": [0, 50]}
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w", spawn=[ann | {"pos": [0, 0]}, shot | {"tag": "old"}])
    again = [ann | {"pos": [60, 0]}, shot | {"tag": "new"}]
    kill = {"type": "kill", "bodies": [1, 9]}
    daemon.call(op="step", world="w", despawn=[1, 9], spawn=again, mark=[kill])
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, view=(0, 0, 4), tick=2, body=1, body_at="all")
        wait_for(lambda: len(page.rows("story")) == 4)
        assert page.rows("story")[1:] == ["kill ann#1 old#9 2", "Despawned 2", "Spawned as ann#1 2"]
        page.press("o", "h")
        page.shows("heat-key", "1 mark")
        assert not page.colours(2, 2) & BACKDROP
        page.type("mark-filter", "new")
        page.shows("heat-key", "with new: 0 marks")


def test_a_pair_of_players_can_be_told_over_all_their_lives(page, daemon):
    players = [
        {"id": 1, "pos": [0, 0], "size": [10, 10], "tag": "Zoë"},
        {"id": 2, "pos": [10, 0], "size": [10, 10], "tag": "İbrahim"},
    ]
    daemon.call(op="open", world="w")
    for edits in [{"spawn": players}, {"despawn": [1, 2]}] * 3:
        daemon.call(op="step", world="w", **edits)
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, tick=3, body=1).press("/", "ibrahim")
        ActionChains(page.driver).key_down(Keys.SHIFT).send_keys(Keys.ENTER).key_up(
            Keys.SHIFT
        ).perform()
        page.shows("story", "Their story · 1 contact")
        page.shows("lives", "All 3 lives of #1 and 3 lives of #2")
        page.choose("#every-life")
        page.shows("story", "Their story · 3 contacts")


@pytest.mark.parametrize("typed", ["Ann", "ann#1"])
def test_search_prefers_the_living_player_whose_tag_has_grown(page, daemon, typed):
    ann = {"id": 1, "pos": [0, 0], "radius": 5, "tag": "Ann"}
    daemon.call(op="open", world="w")
    for edits in [
        {"spawn": [ann, {"id": 2, "pos": [50, 0], "radius": 5, "tag": "Joanna"}]},
        {"set": [{"id": 1, "tag": "[AFK] Ann"}]},
        {},
        {"despawn": [1]},
        {"spawn": [ann]},
    ]:
        daemon.call(op="step", world="w", **edits)
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, tick=3).search(typed)
        assert (page.tick, page.texts("#facts h2")) == (3, ["[AFK] Ann#1"])


def test_an_export_draws_the_end_of_a_vanished_shot_where_it_struck(page, daemon, tmp_path):
    wall = {"id": 1, "kind": "wall", "pos": [100, 0], "size": [10, 100]}
    shot = {"id": 2, "kind": "projectile", "pos": [0, 0], "radius": 2, "response": "vanish"}
    daemon.call(op="open", world="w")
    reply = daemon.call(op="step", world="w", spawn=[wall, shot | {"velocity": [900, 0]}])
    while not reply["end"]:
        reply = daemon.call(op="step", world="w")
    path = tmp_path / "w.html"
    collidectl("export", "w", "--html", "--endpoint", daemon.listen, "--output", path)
    page.open(path.as_uri(), tick=reply["tick"], view=(50, 0, 4))
    assert page.colours(2, 0, reach=8) <= BACKDROP
    assert not page.colours(93, 0, reach=4) <= BACKDROP


def test_search_finds_each_body_when_it_had_the_tag(page, either):
    page.open(either, tick=5)
    page.search("SPID")
    for number, tick in [(1, 1410), (2, 12_210), (3, 30_210), (1, 1410)]:
        page.shows("found", f"{number} of 3")
        page.wait(tick=tick)
        page.shows("story", f"Spawned as spider#50 {tick:,}")
        page.press("/", Keys.ENTER, Keys.ESCAPE)
    for text, tick in [("Vamp", 21_250), ("halo", 5000), ("bat#50", 21_210), ("hero#2", 21_210)]:
        page.search(text)
        page.wait(tick=tick)
        assert page.texts("#facts h2")[0].lower().startswith(text.lower())
    page.search("spider")
    page.wait(tick=12_210)
    page.search("50")
    page.press("u")
    assert len(page.rows("results")) == 4


def test_a_miss_goes_to_its_closest_approach(page, either):
    page.open(either, tick=5).search("bullet")
    page.wait(tick=18_000)
    page.press("/", "dummy")
    chain = ActionChains(page.driver).key_down(Keys.SHIFT).send_keys(Keys.ENTER)
    chain.key_up(Keys.SHIFT).send_keys(Keys.ESCAPE).perform()
    page.shows("inspector", "They never touched. Closest approach: 6 at tick 18,040")
    page.wait(tick=18_040)

    page.open(either, tick=2, body=HALO, **{"with": HERO}).shows("inspector", "approach: 113 at")
    page.open(either, tick=30_000, body=HERO, **{"with": GATE}).shows("story", "120 contacts")
    page.press("g")
    page.wait(tick=100)


def test_marks_are_searched_and_shown_whole(page, either):
    page.open(either, tick=5, body=HERO).press("o")
    assert len(page.rows("marks")) == 5
    for typed in ['"1": 0.1', "ids:1", "-9007199254740993"]:
        page.type("mark-filter", typed + Keys.ESCAPE)
        assert page.rows("marks", "of 1") == ["loot hero#2 25,000"]
    page.press("x", "x", "x", ".")
    page.wait(tick=25_000)
    whole = (
        f'who: {{2}} name: "{"x" * 60}" ids: [3] 0: 1 1: -9007199254740993 2: {2**64 - 1} "1": 0.1'
    )
    page.shows("marks", whole)
    page.press("i")
    page.shows("facts", whole)


def test_a_number_in_a_search_is_matched_whole(page, daemon):
    victims = [12, 120, 1234, 312, -12, 12.5, 0.12, 1e-12, "(12)"]
    bots = [{"id": id, "pos": [id, 0], "radius": 1, "tag": f"bot{id}"} for id in (1, 12)]
    daemon.call(op="open", world="w")
    for victim in victims:
        kill = {"type": "kill", "bodies": [1], "data": {"victim": victim}}
        daemon.call(op="step", world="w", mark=[kill], spawn=bots * (victim == 12))
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, tick=1).press("o", "h")
        for typed, ticks in [("victim: 12", [1]), ("12", [1, 9]), ("-12", [5]), ("(12", [9])]:
            page.type("mark-filter", typed + Keys.ESCAPE)
            page.shows("heat-key", f"with {typed}: {len(ticks)} mark")
            assert page.rows("marks") == [f"kill bot1#1 {tick}" for tick in ticks]
        page.search("bot1")
        page.shows("found", "1 of 1")


def test_lists_are_in_one_order_wherever_the_replay_began(page, daemon, tmp_path):
    """Bodies come in falling order of id, and make more contacts than the panel lists."""
    zone = {"id": 1, "kind": "sensor", "pos": [0, 0], "size": [2000, 20], "tag": "zone"}
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w", spawn=[zone])
    for id in range(50, 1, -1):
        daemon.call(op="step", world="w", spawn=[{"id": id, "pos": [10 * id, 0], "radius": 2}])
    for _ in range(2):
        last = daemon.call(op="step", world="w")["tick"]
    path = tmp_path / "w.html"
    collidectl("export", "w", "--html", "--endpoint", daemon.listen, "--output", path)
    with serve("w", "--endpoint", daemon.listen) as served:
        for url in (served, path.as_uri()):
            page.open(url, tick=last).shows("facts", "There are 9 more")
            assert page.texts("#facts .row .name") == [
                f"zone#1 · actor#{id}" for id in range(2, 42)
            ]
            page.press("n", "n")
            assert page.texts("#facts h2") == ["actor#2"]


def test_heat_shows_where_a_body_or_a_type_of_mark_has_been(page, either):
    page.open(either, view=(0, 0, 4), tick=150, body=HERO, show="")
    assert page.colours(2, 2) <= BACKDROP
    page.press("h")
    page.shows("heat-key", "Heat map of hero#2: 36,000 ticks")
    assert not page.colours(2, 2) & BACKDROP
    assert page.colours(2, 30) <= BACKDROP
    page.open(either, view=(0, 0, 4), tick=150, show="").press("o")
    page.choose("#mark-type option", 1)
    page.choose("#mark-heat")
    page.shows("heat-key", "Heat map of death: 4 marks")
    assert not page.colours(2, 2) & BACKDROP
    wait_for(lambda: page.address.get("heat") == "death")


def test_a_tag_cannot_reverse_the_text_around_it(page, served):
    page.open(served, tick=5, body=ODD, **{"with": HERO})
    assert "\u202e" not in page.shows("inspector", "verdict missed")
    assert page.texts("#facts h2") == ["a\\u202ebc#80 · hero#2"]


def test_the_wheel_zooms_the_timeline_about_the_pointer(page, served):
    page.open(served, tick=1)
    width = page.element("timeline").size["width"]
    origin = ScrollOrigin.from_element(page.element("timeline"), int(width) // 4, 0)
    ActionChains(page.driver).scroll_from_origin(origin, 0, -1500).perform()
    wait_for(lambda: "27,000" in page.written("timeline"))
    assert "5,000" not in page.written("timeline")


def test_the_first_tick_of_an_export_is_as_explain_tells_it(page, match, tmp_path):
    url = export(match, tmp_path, "--from", 400, "--to", 1600)
    page.open(url, tick=400).shows("inspector", "gate#1 · hero#2 begin")
    page.search("hero")
    page.shows("inspector", "requested 50, 0 resolved 50, 0")
    assert page.rows("story")[0] == "Already here as hero#2 400"
    page.shows("match-state", "only ticks 400 to 1,600")
    page.open(url, tick=400, body=TARGET, **{"with": HERO})
    page.shows("inspector", "They did not touch in ticks 400 to 1,600")
    assert "ann" not in page.open(url, tick=401).texts("#facts")[0]


def test_an_export_has_the_contacts_that_end_in_its_first_tick(page, match, tmp_path):
    url = export(match, tmp_path, "--from", 1510, "--to", 1520)
    page.open(url, tick=1510, body=SPIDER).shows("story", "hero#2 1,410 – 1,510")
    assert "hero#2 1,410 – 1,510 · begin not exported" in page.rows("story")


def test_closest_approach_agrees_with_explain_for_every_shape(page, daemon):
    shapes = [
        {"size": [30, 10], "angle": 30},
        {"size": [30, 10], "radius": 4},
        {"polygon": [[-20, -20], [0, 0], [20, -20], [20, 20], [-20, 20]]},
        {"chain": [[-30, 0], [0, -15], [30, 5]]},
        {"boxes": [[-10, 0, 8, 8], [10, -6, 8, 8]]},
        {"tiles": {"size": [10, 10], "columns": 3, "cells": [0, 0, 0, 0, 0, 0, 0, 1, 0]}},
    ]
    walls = [
        {"id": 1 + i, "kind": "wall", "pos": [100 * i, 0]} | one for i, one in enumerate(shapes)
    ]
    shot = {"id": 9, "pos": [-90, -50], "size": [6, 4], "angle": 20, "velocity": [4200, 120]}
    daemon.call(op="open", world="w")
    for tick in range(10):
        daemon.call(op="step", world="w", spawn=[] if tick else [*walls, shot])
    with serve("w", "--endpoint", daemon.listen) as url:
        for wall in walls:
            told = [
                daemon.call(op="explain", world="w", a=9, b=wall["id"], at=1 + i) for i in range(10)
            ]
            least = min(told, key=lambda one: one["closest"]["distance"])
            page.open(url, tick=1, body=wall["id"], **{"with": 9})
            distance, *_, tick = page.shows("closest", "approach").split(": ")[1].split()
            assert int(tick) == least["tick"], json.dumps(wall)
            assert math.isclose(float(distance), least["closest"]["distance"], abs_tol=0.02)
