"""What the page draws and does, in a real browser against a real daemon."""

import re
import shlex
import struct

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from serving import serve
from viewing import resize

from support import ROOT, Daemon, collidectl, pair_hash, wait_for

WALL, ACTOR, PLATFORM, PROJECTILE = "#29344a", "#2563a8", "#5b4a9e", "#e8702a"
BEGIN, CONTINUE, END = "#4ade80", "#facc15", "#fb7185"
RAY, SUPPORT, GROUND = "#e879f9", "#a3e635", {"#0d1119", "#141a26"}
VIEW = (100, 50, 4)
BIG_ID = 2**63 - 1
MARKUP = "<img src=x onerror=alert(1)></script>"

BODIES = [
    {"id": 1, "kind": "wall", "pos": [150, 30], "size": [20, 40], "tag": "gate"},
    {"id": 2, "pos": [30, 30], "size": [20, 20], "tag": "hero"},
    {"id": 3, "kind": "wall", "pos": [0, 80], "tiles": {"size": [20, 20], "columns": 3}},
    {"id": 4, "kind": "platform", "pos": [100, 90], "size": [30, 10]},
    {"id": 5, "kind": "projectile", "pos": [190, 70], "radius": 5, "ttl": 30},
    {"id": 6, "kind": "sensor", "pos": [180, 10], "size": [20, 20], "tag": MARKUP},
    {"id": 7, "kind": "sensor", "parent": 2, "pos": [0, -20], "size": [8, 8], "tag": "halo"},
    {"id": BIG_ID, "pos": [150, 90], "boxes": [[-10, 0, 8, 8], [10, 0, 8, 8]], "tag": "twins"},
]
BODIES[2]["tiles"]["cells"] = [1, 0, 1]

# The hero walks 10 a tick, meets the gate in tick 11, leans on it, and leaves in tick 20.
STEPS = {tick: {"move": [[2, 10, 0]]} for tick in range(2, 11)} | {
    1: {"spawn": BODIES},
    11: {"move": [[2, 60, 0]], "mark": [{"type": "bump", "data": {"note": MARKUP}}]},
    15: {"queries": [{"type": "ray", "from": [10, 60], "to": [210, 60]}]},
    20: {"move": [[2, -30, 0]]},
    25: {"set": [{"id": 3, "cells": [[1, 0, 1], [0, 0, 0]]}]},
    30: {"spawn": [{"id": 9, "pos": [60, 60], "size": [10, 10], "tag": "guest", "ttl": 3}]},
}

NOTE_TICK_OF_COLOUR = """
const [x, y, colour] = arguments;
(function look() {
    const { data } = document.getElementById("stage").getContext("2d").getImageData(x, y, 1, 1);
    if (colour.some((part, i) => part !== data[i])) requestAnimationFrame(look);
    else window.notedTick = document.getElementById("tick").value;
})();
"""


@pytest.fixture(scope="module")
def match():
    with Daemon() as daemon:
        daemon.call(op="open", world="arena")
        for tick in range(1, 41):
            daemon.call(op="step", world="arena", **STEPS.get(tick, {}))
        yield daemon


@pytest.fixture(scope="module")
def served(match):
    with serve("--endpoint", match.listen) as url:
        yield url


@pytest.fixture(scope="module")
def exported(match, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "arena.html"
    path.write_text(collidectl("export", "--html", "--endpoint", match.listen).stdout)
    return path.as_uri()


@pytest.fixture(params=["served", "exported"])
def either(request):
    return request.getfixturevalue(request.param)


def test_bodies_are_drawn_by_kind_with_their_tags(page, either):
    page.open(either, view=VIEW, tick=1)
    assert page.colours(150, 30) == page.colours(10, 90) == page.colours(50, 90) == {WALL}
    assert page.colours(30, 30) == page.colours(140, 90) == page.colours(160, 90) == {ACTOR}
    assert (page.colours(100, 90), page.colours(190, 70)) == ({PLATFORM}, {PROJECTILE})
    assert page.colours(30, 90) | page.colours(150, 90) | page.colours(194.5, 74.5) <= GROUND
    assert not page.colours(180, 10) & GROUND
    assert not page.colours(30, 10) & GROUND
    assert sorted(page.written()) == sorted(["gate", "hero", "halo", "twins", MARKUP])
    page.press("1")
    assert page.written() == []


def test_a_contact_is_coloured_by_its_phase(page, either):
    page.open(either, view=VIEW, tick=10, show="contacts")
    assert not page.colours(140, 30, 60) & {BEGIN, CONTINUE, END}
    for tick, colour in [(11, BEGIN), (12, CONTINUE)]:
        page.press(Keys.RIGHT)
        page.wait(tick=tick)
        assert page.colours(140, 30, 8) & {BEGIN, CONTINUE, END} == {colour}
    page.press("t", "20", Keys.ENTER)
    page.wait(tick=20)
    assert page.colours(110, 30, 8) & {BEGIN, CONTINUE, END} == {END}


def test_moves_normals_and_rays_are_drawn_on_request(page, served):
    page.open(served, view=VIEW, tick=11, show="")
    assert page.colours(125, 30, 2) == {ACTOR}
    assert page.colours(165, 30, 4) <= GROUND
    page.press("4")
    assert page.colours(125, 30, 2) != {ACTOR}
    assert not page.colours(165, 30, 4) <= GROUND
    page.open(served, view=VIEW, tick=15, show="")
    assert page.colours(137, 30, 2) == {ACTOR}
    assert page.colours(80, 60, 1) <= GROUND
    page.press("3", "5")
    assert page.colours(137, 30, 2) != {ACTOR}
    assert page.colours(143, 30, 2) == {WALL}
    assert not page.colours(80, 60, 1) <= GROUND


def test_penetration_and_a_rays_hit_are_drawn(page, daemon):
    bodies = [
        {"id": 1, "kind": "sensor", "pos": [0, 0], "size": [40, 40]},
        {"id": 2, "pos": [20, 0], "size": [20, 20]},
    ]
    ray = {"type": "ray", "from": [-60, 15], "to": [60, 15]}
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w", spawn=bodies)
    daemon.call(op="step", world="w", queries=[ray])
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, view=(0, 0, 4), tick=2, show="normals,rays")
        assert page.colours(11, 0) == page.colours(19, 0) == {CONTINUE}
        assert page.colours(-20, 15) == {RAY}


def test_the_hashs_cells_are_drawn_on_request(page, daemon):
    pair = [{"id": i, "pos": [6, 6 + 900 * i], "size": [4, 4]} for i in range(2)]
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w", spawn=pair, move=[[0, -3, -3], [1, 1, 0]])
    size = wait_for(lambda: daemon.call(op="status")["worlds"][0]["hash_cell_size"])
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, view=(0, 0, 100 / size), tick=1, show="")
        assert page.colours(0.9 * size, 0.05 * size, 2) <= GROUND
        page.press("6")
        page.shows("counts", f"cells of {size}")
        assert not page.colours(0.9 * size, 0.05 * size, 2) & GROUND
        assert page.colours(1.5 * size, 0.5 * size, 40) <= GROUND
        assert not page.colours(2 * size, 0.5 * size, 1) <= GROUND


def test_playing_reaches_what_seeking_does(page, either):
    picture = "return document.getElementById('stage').toDataURL()"
    page.open(either, view=VIEW, tick=40)
    sought = page.driver.execute_script(picture)
    assert page.colours(30, 90) == {WALL}
    assert page.colours(10, 90) | page.colours(190, 70) <= GROUND
    page.press(Keys.HOME, "]", " ")
    page.wait("paused" if either.startswith("file:") else "stopped", tick=40)
    assert page.driver.execute_script(picture) == sought
    page.press("t", "24", Keys.ENTER)
    page.wait(tick=24)
    assert page.colours(10, 90) == {WALL}


def test_slow_play_draws_between_ticks(page, served):
    page.open(served, view=VIEW, tick=19, show="")
    page.type("speed", "0,005" + Keys.ENTER)
    # The hero goes from 130 to 100 in tick 20, and covers 115 at neither end.
    page.driver.execute_script(
        NOTE_TICK_OF_COLOUR, *page.pixel(115, 30), list(bytes.fromhex(ACTOR[1:]))
    )
    page.press(" ")
    assert wait_for(lambda: page.driver.execute_script("return window.notedTick")) == "20"


def test_a_click_shows_a_bodys_fields_trail_and_contacts(page, either):
    page.open(either, view=VIEW, tick=11)
    page.click(126, 34)
    panel = page.shows("inspector", "gate#1 11 – 20")
    assert "hero#2 id 2 kind actor pos 130, 30 size 20, 20" in panel
    assert "requested 60, 0 resolved 10, 0 blocked by gate" in panel
    wait_for(lambda: not page.colours(80, 30, 1) <= GROUND)
    wait_for(lambda: page.address.get("body") == "2")
    assert page.address["tick"] == "11"


def test_a_click_on_a_contact_goes_to_its_begin(page, either):
    page.open(either, view=VIEW, tick=17)
    page.click(140, 30)
    page.wait(tick=11)
    page.open(either, tick=35, body=2).shows("inspector", "11 – 20")
    page.choose("#story .row", 1)
    page.wait(tick=11)


def test_two_bodies_are_explained(page, served, match):
    page.open(served, view=VIEW, tick=5, body=2)
    page.click(150, 40, shift=True)
    summary = match.call(op="explain", world="arena", a=2, b=1, at=5)["summary"]
    assert "verdict missed" in page.shows("inspector", summary)
    wait_for(lambda: page.address.get("with") == "1")
    page.driver.refresh()
    page.shows("inspector", summary)
    page.shows("inspector", "11 – 20")
    page.press("m")
    page.shows("inspector", "verdict begin")


def test_search_finds_ids_tags_and_pairs(page, either):
    page.open(either, tick=5)
    page.search(str(BIG_ID))
    page.shows("inspector", f"twins#{BIG_ID} id {BIG_ID}")
    page.search("GAT")
    page.shows("inspector", "gate#1 id 1")
    page.search("guest")
    page.wait(tick=30)
    page.search(pair_hash(1, 2))
    page.wait(tick=11)
    page.search("nobody")
    page.shows("found", "Nothing found")


def test_the_timeline_shows_events_and_marks_and_scrubs(page, served):
    page.open(served, tick=40)
    wait_for(lambda: "bump" in page.written("timeline"))
    pixels = page.element("timeline").size["width"] / 39

    def bar(tick):
        return page.colours_on("timeline", round((tick - 1) * pixels), 50, 1)

    wait_for(lambda: bar(11) != bar(20) != bar(16) == bar(5) != bar(11))
    drag = page.point_at("timeline", round(2 * pixels), 40).click_and_hold()
    drag.move_by_offset(round(14 * pixels), 0).release().perform()
    page.wait(tick=17)
    page.press(",")
    page.wait(tick=11)


def test_the_camera_pans_zooms_fits_and_follows(page, served):
    def view():
        return [float(number) for number in page.address["view"].split(",")]

    page.open(served, view=VIEW, tick=1, body=2)
    page.point_at("stage", 500, 300).click_and_hold().move_by_offset(80, -40).release().perform()
    wait_for(lambda: view() == [80, 60, 4])
    page.press("+")
    wait_for(lambda: view() == [80, 60, 6])
    page.press("f")
    wait_for(lambda: view()[:2] == [97.5, 50])
    page.press("c", Keys.END)
    wait_for(lambda: view()[:2] == [100, 30])
    page.view = view()
    wait_for(lambda: page.colours(92, 38) == page.colours(108, 22) == {ACTOR})


def test_tags_and_marks_stay_text(page, either):
    page.open(either, tick=11).shows("inspector", "bump")
    assert MARKUP in page.element("inspector").get_property("textContent")
    page.search("6")
    page.shows("inspector", MARKUP)
    assert page.driver.find_elements(By.TAG_NAME, "img") == []


def test_the_page_follows_a_world_from_nothing_through_a_restart(page, daemon):
    with serve("--endpoint", daemon.listen, "--world", "w", "--timeout", 1) as url:
        page.open(url, "missing", view=VIEW).shows("notice", "No such world")
        daemon.call(op="open", world="w")
        page.shows("notice", "No ticks yet")
        daemon.call(op="step", world="w", spawn=BODIES)
        page.wait("stopped", tick=1)
        daemon.stop()
        page.wait("disconnected")
        daemon.start()
        daemon.call(op="step", world="w", move=[[2, 50, 0]])
        page.wait("stopped", tick=2)
        daemon.call(op="step", world="w", move=[[2, 0, 25]])
        wait_for(lambda: page.colours(86, 62) == {ACTOR})
        assert page.colours(30, 30) <= GROUND
    page.wait("disconnected")


def test_ten_thousand_bodies_play_to_the_right_places(page, daemon):
    ids = range(10_000)
    crowd = [{"id": i, "pos": [i % 100 * 10, i // 100 * 10], "size": [4, 4]} for i in ids]
    move = b"".join(struct.pack("<Qff", i, 0.25, 0.25) for i in ids)
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w", spawn=crowd, want=[])
    for _ in range(20):
        daemon.call(op="step", world="w", move=move, want=[])
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, view=(990, 990, 4), tick=1, show="").shows("counts", "10,000 bodies")
        page.press(" ")
        page.wait("stopped", tick=21)
        assert page.colours(995, 995) == {ACTOR}
        assert page.colours(990, 990) <= GROUND


def test_a_pruned_log_starts_at_its_oldest_tick(page, daemon):
    daemon.call(op="open", world="w", keep_ticks=10)
    daemon.call(op="step", world="w", spawn=BODIES[:2])

    def first_tick():
        daemon.call(op="step", world="w")
        return daemon.call(op="state", world="w", ids=[])["first_tick"]

    wait_for(first_tick)
    daemon.call(op="close", world="w")
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, view=VIEW, tick=0, body=2).shows("inspector", "hero")
        assert page.tick == daemon.call(op="state", world="w", ids=[])["first_tick"]
        assert page.colours(30, 30) == {ACTOR}


def test_a_level_that_is_imported_with_y_up_looks_as_in_the_editor(page, daemon, tmp_path):
    level, exported = tmp_path / "level.csv", tmp_path / "level.html"
    level.write_text("1,0\n0,1\n")
    world = ["--endpoint", daemon.listen, "--world", "w"]
    collidectl("import", level, "--y", "up", *world)
    daemon.call(op="close", world="w")
    exported.write_text(collidectl("export", "--html", daemon.data / "w.db").stdout)
    with serve(*world) as served:
        for url in [served, exported.as_uri()]:
            page.open(url, view=(0, 0, 4), tick=1, show="")
            assert page.colours(8, 8) == page.colours(24, 24) == {WALL}


def test_an_exported_range_seeks_across_its_keyframes(page, daemon, tmp_path):
    daemon.call(op="open", world="w", down=[0, -1])
    daemon.call(op="step", world="w", spawn=[{"id": 1, "pos": [0, 9], "size": [8, 8]}])
    for _ in range(699):
        daemon.call(op="step", world="w", move=[[1, 10, 0]], want=[])
    flags = ["--endpoint", daemon.listen, "--from", 50, "--to", 690]
    path = tmp_path / "range.html"
    path.write_text(collidectl("export", "--html", *flags).stdout)
    for asked, tick in [(1, 50), (650, 650), (999, 690)]:
        x = 10 * (tick - 1)
        page.open(path.as_uri(), view=(x, 0, 4), tick=asked, show="")
        assert page.tick == tick
        assert (asked != tick) == (
            f"Tick {asked} was not in the log" in page.element("notice").text
        )
        assert page.colours(x, -9) == {ACTOR}  # y points up


def test_a_contact_is_drawn_where_the_shapes_meet_and_ground_under_who_stands(page, daemon):
    floor = {"id": 1, "kind": "wall", "pos": [0, 20], "size": [200, 20]}
    table = {"id": 2, "pos": [0, 0], "boxes": [[-20, 0, 8, 20], [20, 0, 8, 20], [0, -14, 48, 8]]}
    level = BODIES[2] | {"pos": [-90, -200], "tag": "cave"}
    level["tiles"] = {"size": [20, 200], "columns": 1, "cells": [1]}
    daemon.call(op="open", world="w", down=[0, 1])
    daemon.call(op="step", world="w", spawn=[floor, table | {"mass": 0.00001}, level])
    daemon.call(op="step", world="w")
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, view=(0, 0, 4), tick=2, show="contacts,tags")
        assert CONTINUE in page.colours(-20, 10, 3) | page.colours(20, 10, 3)
        assert CONTINUE not in page.colours(0, 10, 20)
        assert page.written() == ["cave"]
        assert SUPPORT not in page.colours(0, 10, 100)
        page.press("7")
        assert SUPPORT in page.colours(0, 10, 1)
        page.click(0, -14)
        assert "mass 0.00001" in page.shows("inspector", "stands on wall#1")


@pytest.mark.parametrize("fallen", [1, 3])
def test_fit_shows_the_level_and_points_to_what_fell_out_of_it(page, daemon, fallen):
    level = {"id": 1, "kind": "wall", "pos": [200, 100], "size": [400, 200]}
    strays = [{"id": 2 + i, "pos": [0, 400_000 + 90_000 * i], "radius": 4} for i in range(fallen)]
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w", spawn=[level, *strays])
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, tick=1)
        x, y, zoom = map(float, wait_for(lambda: page.address.get("view")).split(","))
        assert (x, y) == (200, 100) and 1.5 < zoom < 2.5
        assert page.texts("#pointers button") == ["↓ actor#2" + " +2" * (fallen > 1)]
        length = float(page.element("scale").text)
        assert page.element("scale").size["width"] == round(length * zoom)
        page.view = x, y, zoom
        page.point_at("stage", *page.pixel(50, 150)).perform()
        at = map(float, page.shows("coordinates", ",").split(","))
        assert list(at) == pytest.approx([50, 150], abs=1)
        page.choose("#pointers button")
        wait_for(lambda: page.address["view"].startswith("0,400000,"))


def test_numbers_may_be_typed_as_people_write_them(page, served):
    page.open(served, tick=5)
    for typed in ["1,200", "1.200", "1 200"]:
        page.press(Keys.HOME, "t", typed, Keys.ENTER)
        page.shows("notice", "Tick 1,200 was not in the log")
    page.press("t", "soon", Keys.ENTER)
    page.shows("notice", "A tick is a whole number")
    page.press("t", Keys.ENTER, Keys.LEFT)
    page.wait(tick=39)
    page.press(Keys.HOME)
    page.wait(tick=1)


def test_every_control_fits_a_phone(page, served):
    overflowing = """
    return [...document.querySelectorAll("button, input, select")]
        .filter((one) => one.getBoundingClientRect().right > innerWidth).map(({ id }) => id);
    """
    resize(page.driver, 390, 760)
    try:
        page.open(served, tick=11, body=2).shows("story", "gate")
        assert page.driver.execute_script(overflowing) == []
        page.open(served, "matches").shows("match-rows", "arena")
        assert page.driver.execute_script(overflowing) == []
    finally:
        resize(page.driver, 1280, 720)


def test_the_manuals_examples_run(page, match, tmp_path):
    manual = (ROOT / "docs/viewer.md").read_text()
    *views, export = map(shlex.split, re.findall(r"^collidectl (.*)", manual, re.MULTILINE))
    (tmp_path / "collided-data").symlink_to(match.data)
    collidectl("relay", "--once", "--endpoint", match.listen, "--archive", tmp_path / "archive")
    daemon = ["--endpoint", match.listen]
    starts = [
        (daemon, "matches"),
        ([], "matches"),
        ([], "matches"),
        (daemon, "stopped"),
        ([], "paused"),
    ]
    for command, (flags, state) in zip(views, starts, strict=True):
        with serve(*command[1:], *flags, cwd=tmp_path) as url:
            page.open(url, state).shows("match-rows" if state == "matches" else "world", "arena")
    collidectl(*export, "--endpoint", match.listen, cwd=tmp_path)
    link = re.search(r"^http://.*(#.*)", manual, re.MULTILINE)[1]
    page.driver.get((tmp_path / export[-1]).as_uri() + link)
    page.wait(tick=11)
    page.shows("inspector", "hero#2 · gate#1")

    page.press("?")
    listed = {key.text for key in page.element("keys").find_elements(By.TAG_NAME, "kbd")}
    assert len(listed) > 20
    assert listed <= set(re.findall(r"`([^`\n]+)`", manual))
