"""Heat maps that start as a sample. The tests hold the page's requests back to see each stage."""

import pytest
from selenium.webdriver.common.keys import Keys
from serving import serve

from support import Daemon, collidectl, wait_for

TICKS = 9600
RUNNER, GHOST = 1, 99
PLAYERS = {2: "ann", 3: "bob", 4: "cy", 5: "dee"}
BACKDROP = {"#0d1119", "#141a26"}
VIEW = (96, 0, 4)
# A place in each quarter of the run, and one beside each player.
ALONG_THE_RUN = [(x, 2) for x in (30, 75, 125, 187)]
BY_THE_PLAYERS = [(32 * id - 30, 34) for id in PLAYERS]

# A long read waits while `holds` is true of it, and fails if `fails` is.
GATE = """
const { fetch } = window;
window.asked = [];
window.holds = window.fails = () => false;
window.fetch = async (url) => {
    const { pathname, searchParams } = new URL(url, location.href);
    const request = { op: pathname.split("/").at(-1), ...JSON.parse(searchParams.get("q")) };
    if (!searchParams.has("slow")) return fetch(url);
    while (holds(request)) await new Promise((resolve) => setTimeout(resolve, 10));
    if (fails(request)) return new Response("It broke", { status: 500 });
    asked.push(request);
    return fetch(url);
};
"""

STOP_POLLS = """
const { fetch } = window;
window.fetch = (url) => (url.startsWith("api/worlds") ? new Promise(() => {}) : fetch(url));
"""
DROPPED = "The match has been dropped, so its log cannot be read"

# Of the pixels, since Firefox stamps a canvas's PNG differently for each site.
CHECKSUM = """
const stage = document.getElementById("stage");
const { data } = stage.getContext("2d").getImageData(0, 0, stage.width, stage.height);
let sum = 0;
for (let i = 0; i < data.length; i++) sum = (sum * 31 + data[i]) | 0;
return sum;
"""


@pytest.fixture(scope="module")
def match():
    """The runner goes from 0 to 192. The players stand still, and take turns in the marks."""
    runner = {"id": RUNNER, "pos": [0, 0], "radius": 0.25, "velocity": [1.2, 0], "tag": "runner"}
    players = [
        {"id": id, "pos": [32 * id - 31.5, 32.5], "radius": 0.25, "tag": tag}
        for id, tag in PLAYERS.items()
    ]
    with Daemon() as daemon:
        daemon.call(op="open", world="w")
        daemon.call(op="step", world="w", spawn=[runner, *players])
        for tick in range(2, TICKS + 1):
            marks = [{"type": "turn", "bodies": [2 + tick // 8 % 4]}] * (tick % 8 == 0)
            stride = {"type": "stride", "bodies": [RUNNER], "data": {"lap": tick % 1200}}
            marks += [stride, stride | {"bodies": [GHOST]}] * (tick % 48 == 0)
            daemon.call(op="step", world="w", want=[], mark=marks)
        daemon.call(op="finish", world="w")
        yield daemon


@pytest.fixture(scope="module")
def served(match):
    with serve("w", "--endpoint", match.listen) as url:
        yield url


@pytest.fixture(scope="module")
def exported(match, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "w.html"
    collidectl("export", "w", "--html", "--endpoint", match.listen, "--output", path)
    return path.as_uri()


def open_gated(page, url, **address):
    page.open(url, view=VIEW, tick=1, show="", **address).driver.execute_script(GATE)


def hold(page, condition, gate="holds"):
    page.driver.execute_script(f"window.{gate} = ({{op, from, to}}) => {condition}")


def show_marks(page, mark_type):
    page.press("o")
    page.choose(f'#mark-type [value="{mark_type}"]')
    page.choose("#mark-heat")


def are_hot(page, places):
    page.next_frame()
    return [not page.colours(*place) & BACKDROP for place in places]


def picture(page):
    page.next_frame()
    return page.driver.execute_script(CHECKSUM)


def test_a_bodys_heat_is_a_sample_of_its_whole_life_until_all_is_read(page, served):
    open_gated(page, served, body=RUNNER)
    page.rows("story")
    hold(page, "op === 'ticks' || from > 1")
    page.press("h")
    page.shows("heat-key", "Reading the log: 6%")
    assert not any(are_hot(page, [(5, 2), *ALONG_THE_RUN]))

    hold(page, "op === 'ticks' && from > 1")
    page.shows("heat-key", "a sample of 247 spread over all 9,600 ticks. Reading them all: 2%")
    assert all(are_hot(page, ALONG_THE_RUN)) and not any(are_hot(page, BY_THE_PLAYERS))
    page.press("t", "9000", Keys.ENTER)
    page.wait(tick=9000)
    page.search("runner")
    page.press(" ")
    wait_for(lambda: page.tick > 9000)
    page.shows("heat-key", "a sample of 247")

    hold(page, "false")
    assert page.shows("heat-key", ": 9,600") == "Heat map of runner#1: 9,600 ticks"
    assert all(are_hot(page, ALONG_THE_RUN))


def test_a_sample_of_marks_has_each_of_the_players_who_take_turns(page, served):
    open_gated(page, served)
    hold(page, "document.getElementById('heat-key').innerText.includes('sample of 100')")
    show_marks(page, "turn")
    page.shows("heat-key", "a sample of 100 spread over all 1,200 marks. Reading a larger sample")
    assert all(are_hot(page, BY_THE_PLAYERS)) and not any(are_hot(page, ALONG_THE_RUN))
    hold(page, "document.getElementById('heat-key').innerText.includes('sample of 500')")
    page.shows("heat-key", "a sample of 500 spread over all 1,200 marks. Reading them all")
    hold(page, "false")
    assert page.shows("heat-key", ": 1,200") == "Heat map of turn: 1,200 marks"


def test_a_sample_of_marks_is_of_the_whole_match(page, served):
    open_gated(page, served)
    hold(page, "document.getElementById('heat-key').innerText.includes('sample of')")
    show_marks(page, "stride")
    assert "with no body to place it by" in page.shows("heat-key", "100 spread over all 400 marks")
    for start in range(0, 192, 32):
        assert any(are_hot(page, [(start + x, 2) for x in (10, 18, 26)]))


def test_only_the_marks_that_pass_the_filter_are_placed(page, served):
    open_gated(page, served)
    page.press("o")
    page.type("mark-filter", "runner lap: 0" + Keys.ESCAPE)
    show_marks(page, "stride")
    page.shows("heat-key", ": 8 marks")
    asked = page.driver.execute_script("return asked.filter(({ positions }) => positions)")
    assert [(one["from"], one["to"]) for one in asked] == [(t, t) for t in range(1200, 9601, 1200)]


def test_a_read_that_fails_is_told_and_tried_again_and_nothing_counts_twice(page, served):
    open_gated(page, served)
    hold(page, "op === 'marks' && from > 5000", gate="fails")
    show_marks(page, "stride")
    page.shows("heat-key", "It broke")
    hold(page, "false", gate="fails")
    page.shows("heat-key", "stride: 200 marks, and 200 with no body")


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ({"body": RUNNER, "heat": ""}, "runner#1: 9,600 ticks"),
        ({"heat": "stride"}, "stride: 200 marks, and 200 with no body"),
        ({"heat": "turn", "heat_with": "bob"}, "turn with bob: 300 marks"),
    ],
)
def test_the_exported_page_ends_with_the_same_picture(page, served, exported, address, key):
    pictures = []
    for url in (served, exported):
        page.open(url, view=VIEW, tick=1, show="", **address).shows("heat-key", key)
        pictures.append(picture(page))
    assert pictures[0] == pictures[1]
    page.press("h")
    assert picture(page) != pictures[0]


def play_zombie(daemon):
    hero = {"id": 3, "pos": [0, 0], "radius": 5, "tag": "hero"}
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w", spawn=[hero, hero | {"id": 4, "pos": [50, 0]}])
    daemon.call(op="step", world="w", set=[{"id": 3, "tag": "zombie"}])


def test_the_key_names_a_body_as_the_panel_does(page, daemon):
    play_zombie(daemon)
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, tick=2, body=3, heat="").shows("heat-key", "Heat map of zombie#3: 2 ticks")
        page.press(Keys.LEFT)
        page.shows("heat-key", "Heat map of hero#3: 2 ticks")


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_read_that_is_cut_short_by_a_drop_says_so(page, daemon, is_replaced):
    play_zombie(daemon)
    with serve("w", "--endpoint", daemon.listen) as url:
        open_gated(page, url, body=3)
        page.rows("story")
        hold(page, "true")
        page.press("h")
        # The read fails before a poll has told the page why.
        page.driver.execute_script(STOP_POLLS)
        daemon.call(op="drop", world="w")
        if is_replaced:
            play_zombie(daemon)
        hold(page, "false")
        page.shows("heat-key", f"Heat map of hero#3: {DROPPED}")


def test_what_is_asked_of_a_dropped_match_says_why_it_has_no_answer(page, daemon):
    play_zombie(daemon)
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, view=VIEW, tick=1, body=3).rows("story")
        daemon.call(op="drop", world="w")
        page.wait("dropped")
        page.press("h")
        page.shows("heat-key", f"Heat map of hero#3: {DROPPED}")
        page.click(50, 0, shift=True)
        page.shows("story", DROPPED)
        assert page.shows("facts", "hero#3 · hero#4").count(DROPPED) == 2
