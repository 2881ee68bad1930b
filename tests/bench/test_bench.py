"""That the benchmark runs and does its work. No figure is held to anything here."""

import json
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import pytest

from support import ROOT, SANITIZE, collidectl, program


@pytest.mark.skipif(bool(SANITIZE), reason="the peers are not built with sanitizers")
def test_results_reach_the_page(tmp_path):
    results, page = tmp_path / "results.json", tmp_path / "page.md"
    rows = ["crowd-1k", "empty-step", "past-rays"]
    subprocess.run(
        [program("bench"), "--ticks", "10", "--quick", "--json", results, *rows], check=True
    )
    runs = json.loads(results.read_text())["workloads"]["crowd-1k"]
    assert set(runs) == {"core", "service", "box2d", "chipmunk-tree", "chipmunk-hash"}
    assert runs["service"]["begins"] == pytest.approx(runs["core"]["begins"], rel=0.5)

    names = ["machine", "speed", "peers", "stages", "features", "others"]
    page.write_text("".join(f"<!-- bench:{name} -->\nstale\n<!-- /bench -->\n" for name in names))
    subprocess.run([sys.executable, ROOT / "tests/bench/report.py", results, page], check=True)
    text = page.read_text()
    assert "stale" not in text
    assert "| `crowd-1k` |" in text and "| transport |" in text and "| Empty step |" in text
    assert "| `past-rays` | 1,000 |" in text and "target" not in text.lower()
    assert "crowd-1k" in ElementTree.parse(tmp_path / "pictures/speed.svg").getroot().itertext()


@pytest.mark.skipif(bool(SANITIZE), reason="the peers are not built with sanitizers")
@pytest.mark.parametrize("game", ["shooter", "hills"])
def test_every_engine_plays_the_games(game, tmp_path):
    results = tmp_path / "results.json"
    subprocess.run(
        [program("bench"), "--ticks", "10", "--quick", "--json", results, game], check=True
    )
    assert len(json.loads(results.read_text())["workloads"][game]) == 5


def test_collidectl_measures_the_service():
    row = json.loads(collidectl("bench", "crowd-1k", "--json", "--seconds", "0.1").stdout)
    assert (row["workload"], row["bodies"]) == ("crowd-1k", 1000)
    assert row["median_ms"] > 0 and row["stages_ms"]["log"] > 0


def test_collidectl_names_the_workloads():
    assert "crowd-10k" in collidectl("bench", "crowd", status=2).stderr


@pytest.mark.skipif(bool(SANITIZE), reason="the peers are not built with sanitizers")
def test_a_race_with_another_daemon_reaches_the_page(tmp_path):
    results, page = tmp_path / "results.json", tmp_path / "page.md"
    (tmp_path / "collided").symlink_to(program("collided"))
    race = ["--release", tmp_path, "--engines", "service", "--ticks", "5", "crowd-1k"]
    subprocess.run([program("bench"), "--json", results, *race], check=True)
    (found,) = json.loads(results.read_text())["figures"]

    kept = "<!-- bench:speed -->\nkept\n<!-- /bench -->\n"
    page.write_text(f"{kept}<!-- bench:release -->\nstale\n<!-- /bench -->\n")
    subprocess.run([sys.executable, ROOT / "tests/bench/report.py", results, page], check=True)
    assert page.read_text().startswith(kept)
    assert f"| `crowd-1k` |  | {found['value']:.2f} |" in page.read_text()
