import doctest
import json
import re

from draw_rules import FOLDER, draw_all

from support import ROOT, play

PAGE = ROOT / "docs/rules.md"


def test_the_recipes_give_what_they_show(daemon):
    daemon.call(op="open", world="recipes", down=[0, 1])
    helpers = {
        "step": lambda **commands: daemon.call(op="step", world="recipes", **commands),
        "query": lambda *asked: daemon.call(op="query", world="recipes", queries=asked)["results"],
    }
    outcome = doctest.testfile(str(PAGE), module_relative=False, globs=helpers, encoding="utf-8")
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_the_pictures_show_what_happens_now():
    drawn = draw_all()
    assert set(re.findall(r"pictures/(\w+\.svg)", PAGE.read_text())) == set(drawn)
    stale = [file for file, text in drawn.items() if (FOLDER / file).read_text() != text]
    assert not stale, "run `make pictures`"


def test_every_bound_is_listed_with_its_value():
    bounds = dict(re.findall(r"(\w+) = (\d+),", (ROOT / "proto/model/bounds.h").read_text()))
    assert bounds.pop("TOUCH_GAP") == "2"
    assert dict(re.findall(r"\| `([A-Z_]+)` \| (\d+) \|", PAGE.read_text())) == bounds


def test_the_scene_in_the_testing_page_holds(daemon):
    text = (ROOT / "docs/testing.md").read_text()
    (scene,) = json.loads(re.search(r"```json\n(.*?)```", text, re.DOTALL)[1])
    play(daemon, "example", scene)
