"""The systemd unit and the Prometheus alerts."""

import re
import urllib.request

import yaml

from support import ROOT
from support.languages import need, run

ALERTS = ROOT / "deploy/prometheus/alerts.yaml"
UNIT = "lib/systemd/system/collided.service"


def test_systemd_finds_the_unit_sound_and_confined(installed):
    need("systemd-analyze", "the systemd unit")
    # Without --recursive-errors a misspelt key would pass.
    run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", installed / UNIT)
    run("systemd-analyze", "security", "--offline=yes", "--threshold=15", installed / UNIT)


def test_the_metrics_satisfy_promtool_and_the_alerts(start_daemon, free_port):
    need("promtool", "the metrics' format")
    address = f"127.0.0.1:{free_port()}"
    daemon = start_daemon("--http", address)
    daemon.call(op="open", world="arena")
    daemon.call(op="hold", name="archive")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    served = direct.open(f"http://{address}/metrics").read().decode()
    run("promtool", "check", "metrics", input=served)
    named = set(re.findall(r"collided_\w+", ALERTS.read_text()))
    assert named and named <= set(re.findall(r"(?m)^collided_\w+", served))


# For each alert and series: its values each minute when all is well, and when it is not.
SERIES = {
    "CollidedDown": {'up{job="collided"}': ("1x20", "0x20")},
    "CollidedStorageFailing": {"collided_storage_failures_total": ("3x20", "0+1x20")},
    "CollidedWorldStalled": {"collided_world_stalled": ("0x20", "1x20")},
    "CollidedDiskLow": {"collided_disk_low": ("0x20", "1x20")},
    "CollidedDiskFilling": {
        "collided_disk_free_bytes": ("9000000000-1000000x20", "9000000000-100000000x20")
    },
    "CollidedRelayBehind": {"collided_relay_lag_seconds": ("3x20", "0+60x20")},
    "CollidedRelayGap": {"collided_relay_gap_ticks_total": ("3x20", "0+1x20")},
    "CollidedTicksSlow": {
        'collided_tick_seconds_bucket{le="0.0128"}': ("0+1000x20", "0+900x20"),
        'collided_tick_seconds_bucket{le="0.0256"}': ("0+1000x20", "0+1000x20"),
        'collided_tick_seconds_bucket{le="+Inf"}': ("0+1000x20", "0+1000x20"),
    },
    "CollidedClockOverrunning": {"collided_clock_overruns_total": ("0+1x20", "0+60x20")},
    "CollidedAtALimit": {'collided_refusals_total{code="limit"}': ("0+1x20", "0+60x20")},
    "CollidedRepliesDropped": {"collided_dropped_replies_total": ("0+1x20", "0+60x20")},
    "CollidedWalGrowing": {"collided_wal_bytes": ("9000000x20", "900000000x20")},
}


def promtool_case(failing):
    """Every series is healthy but those of one alert, which alone must fire."""
    series = [
        {"series": name, "values": values[alert == failing]}
        for alert, inputs in SERIES.items()
        for name, values in inputs.items()
    ]
    firing = [{"labels": f'{{alertname="{failing}"}}', "value": 1}] if failing else []
    question = 'count by (alertname) (ALERTS{alertstate="firing"})'
    check = {"expr": question, "eval_time": "20m", "exp_samples": firing}
    return {"interval": "1m", "input_series": series, "promql_expr_test": [check]}


def test_each_alert_fires_for_its_own_fault_alone(tmp_path):
    need("promtool", "the Prometheus alerts")
    (group,) = yaml.safe_load(ALERTS.read_text())["groups"]
    assert [rule["alert"] for rule in group["rules"]] == list(SERIES)
    cases = [promtool_case(failing) for failing in (None, *SERIES)]
    (tmp_path / "cases.yaml").write_text(yaml.dump({"rule_files": [str(ALERTS)], "tests": cases}))
    run("promtool", "test", "rules", tmp_path / "cases.yaml")
