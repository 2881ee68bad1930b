"""The unit under a real systemd, with its sandbox, and the upgrade from a dynamic user."""

import json
import re
import shutil

import pytest
from machine import booted

from support import ROOT, program
from support.languages import need
from support.users import need_root

UNIT = (ROOT / "deploy/collided.service.in").read_text().replace("@BINDIR@", "/usr/local/bin")
# As release 1.0.0 had it.
DYNAMIC_UNIT = re.sub(r"User=.*\nGroup=.*", "DynamicUser=yes", UNIT).replace(
    " COLLIDED_GROUP=collided", ""
)
PLAY = """collidectl call '{"op": "open", "world": "arena"}' >/dev/null
          collidectl call '{"op": "step", "world": "arena"}'"""


@pytest.fixture
def machine(short_folder):
    need_root()
    need("systemctl", "the unit under systemd")
    local = short_folder / "local"
    for source, place in [
        (program("collided"), "bin/collided"),
        (program("collidectl"), "bin/collidectl"),
        (ROOT / "deploy/packaging/postinst", "bin/postinst"),
        (ROOT / "deploy/collided.sysusers", "lib/sysusers.d/collided.conf"),
    ]:
        (local / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, local / place)
    for path in [short_folder, *short_folder.rglob("*")]:
        path.chmod(0o755)
    with booted(short_folder) as started:
        yield started


def install(machine, unit):
    machine.run("cat >/etc/systemd/system/collided.service", input=unit)


def play(machine, user=""):
    return json.loads(machine.run(f"{user} sh -e", input=PLAY))["tick"]


UPGRADES = {
    "package": "postinst configure; systemctl restart collided",
    "package, after a kill": """postinst configure
        systemctl kill --kill-whom=main --signal=KILL collided
        until systemctl show collided | grep -qx NRestarts=1; do sleep 0.05; done
        systemctl start collided""",
    "make install": """systemctl stop collided; systemd-sysusers collided.conf
        systemctl daemon-reload; systemctl start collided""",
}


@pytest.mark.parametrize("upgrade", UPGRADES)
def test_worlds_move_from_the_dynamic_user_to_the_static_one(machine, upgrade):
    install(machine, DYNAMIC_UNIT)
    machine.run("systemctl daemon-reload; systemctl start collided")
    assert [play(machine), play(machine)] == [1, 2]
    machine.run("collidectl backup arena saved; test -f /var/lib/private/collided/arena.db")

    install(machine, UNIT)
    machine.run(UPGRADES[upgrade])
    assert play(machine) == 3
    assert machine.run("ls /var/lib/private") == ""
    machine.run("grep ^collided: /etc/passwd; test ! -L /var/lib/collided")
    owners = machine.run("find /var/lib/collided -printf '%u %g %y %m\\n' | sort -u")
    assert owners == "collided collided d 750\ncollided collided f 640\n"

    machine.run("systemd-sysusers -", input="u game -\nm game collided\nu other -\n")
    game, other = (f"setpriv --reuid={u} --regid={u} --init-groups" for u in ("game", "other"))
    assert play(machine, game) == 4
    assert "2 ticks" in machine.run(f"{game} collidectl verify /var/lib/collided/backups/saved.db")
    assert "--group" in machine.run(f"! {other} collidectl worlds 2>&1")
    assert "denied" in machine.run(f"! {other} ls /var/lib/collided 2>&1")


def test_a_first_install_serves_inside_the_sandbox(machine):
    install(machine, UNIT)
    machine.run("postinst configure; systemctl start collided")
    assert play(machine) == 1
    machine.run("collidectl export --output /tmp/arena.db; collidectl verify /tmp/arena.db")
    daemon = machine.run("systemctl show --value --property=MainPID collided").strip()
    status = machine.run(f"cat /proc/{daemon}/status")
    assert re.search(r"Seccomp:\s+2", status) and re.search(r"CapBnd:\s+0+\n", status)
    assert re.search(r" / ro,", machine.run(f"cat /proc/{daemon}/mountinfo"))
