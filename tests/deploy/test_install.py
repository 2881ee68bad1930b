"""make install, uninstall and deb, each used from outside the checkout."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from support import BUILD, ROOT
from support.languages import build_name, need, run, user_environment

VERSION = re.search(r'_VERSION "(.*)"', (ROOT / "proto/include/collide/types.h").read_text())[1]
GAME = Path(__file__).with_name("both_libraries.c")


def make(*arguments):
    return run("make", "-C", ROOT, f"BUILD={build_name()}", *arguments, env=user_environment())


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def play_in_c(prefix, libdir, folder, *, static=False, sysroot=""):
    environment = user_environment() | {
        "PKG_CONFIG_PATH": str(libdir / "pkgconfig"),
        "PKG_CONFIG_SYSROOT_DIR": str(sysroot),
    }
    flags = run("pkg-config", "--cflags", "--libs", "collide", "collide-client", env=environment)
    if static:
        ours = re.sub(r"-l(collide\S*)", r"-l:lib\1.a", flags)
        needs = run("pkg-config", "--print-requires-private", "collide-client", env=environment)
        flags = f"{ours} {run('pkg-config', '--libs', *needs.split())} -lm"
    else:
        environment["LD_LIBRARY_PATH"] = str(libdir)
    run("cc", "-Wall", "-Werror", GAME, "-o", folder / "game", *shlex.split(flags))
    assert ("libcollide-client.so.2" in run("readelf", "-d", folder / "game")) != static
    environment["PATH"] = str(prefix / "bin")
    assert run(folder / "game", env=environment, cwd=folder) == "x 90, local tick 0, pair 1\n"


@pytest.mark.parametrize("static", [False, True])
def test_a_game_links_both_libraries(installed, tmp_path, static):
    play_in_c(installed, installed / "lib", tmp_path, static=static)


@pytest.mark.parametrize("name", ["libcollide", "libcollide-client"])
@pytest.mark.parametrize(("ending", "table"), [(".a", "-g"), (".so", "-D")])
def test_a_library_shows_only_what_its_headers_declare(installed, name, ending, table):
    listing = run("nm", table, "--defined-only", installed / "lib" / (name + ending))
    shown = set(re.findall(r"(?m)^\w+ \w (\S+)$", listing))
    own = "world.h" if name == "libcollide" else "client.h"
    headers = "".join((installed / "include/collide" / h).read_text() for h in ("types.h", own))
    assert shown == set(re.findall(r"(?m)^COLLIDE_API [^(]*\b(collide_\w+)\(", headers))


def test_each_header_stands_alone_in_c_and_cpp(installed):
    for header in (installed / "include/collide").iterdir():
        for language in ("c", "c++"):
            flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{installed}/include"]
            run("cc", *flags, "-x", language, "-", input=f"#include <collide/{header.name}>\n")


def test_the_installed_extension_and_man_pages_load(installed, daemon):
    daemon.call(op="open", world="arena")
    daemon.call(op="step", world="arena", spawn=[{"id": 7, "pos": [0, 0], "radius": 1}])
    load, file = f".load {installed}/lib/collided/collide", daemon.data / "arena.db"
    assert run("sqlite3", "-readonly", file, load, "SELECT id FROM bodies") == "7\n"
    for name in ("collided", "collidectl"):
        assert run("man", "-M", installed / "share/man", "-w", name).startswith(str(installed))


def test_destdir_stages_what_the_manual_lists_and_uninstall_removes_only_that(tmp_path):
    stage, prefix = tmp_path / "Zoë's stage", "/opt/my games"
    places = [f"DESTDIR={stage}", f"PREFIX={prefix}"]
    root = stage / prefix.lstrip("/")
    (root / "bin").mkdir(parents=True)
    (root / "bin/mine").touch()
    make("install", *places)

    table = (ROOT / "docs/install.md").read_text().partition("## What goes where")[2]
    listed = re.findall(r"`((?:bin|lib|include|share)/[^`]*)`", table)
    assert len(listed) > 10 and all(any(f.startswith(p) for f in files(root)) for p in listed)
    assert (root / "lib/libcollide.so").resolve().name == f"libcollide.so.{VERSION}"
    environment = user_environment() | {"PKG_CONFIG_PATH": str(root / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags", "collide", env=environment)
    assert shlex.split(flags) == [f"-I{prefix}/include"]

    make("uninstall", *places)
    assert files(stage) == {"opt/my games/bin/mine"}


def test_the_debian_package_installs_and_plays(tmp_path):
    need("dpkg-deb", "the Debian package")
    make("deb")
    (package,) = (BUILD / "packages").glob(f"collided_{VERSION}_*.deb")
    assert "libzmq5" in run("dpkg-deb", "--field", package, "Depends")
    run("apt-get", "install", "--simulate", "--no-install-recommends", package)

    root = tmp_path / "root"
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    (root / "var/lib/dpkg/status").touch()
    # Its dependencies are this machine's, which the scratch root's database does not list.
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-depends,not-root,bad-path"]
    (root / "etc").mkdir()
    run(*dpkg, "--force-script-chrootless", "--install", package)
    assert (root / "etc/passwd").read_text().startswith("collided:")
    (libdir,) = (root / "usr/lib").glob("*-linux-*")
    play_in_c(root / "usr", libdir, tmp_path, sysroot=root)
    run(*dpkg, "--force-script-chrootless", "--purge", "collided")
    assert not files(root / "usr")


def test_the_install_page_works_in_a_fresh_clone(clone, tmp_path):
    *install, uninstall = re.findall(
        r"(?s)```sh\n(.*?)```", (clone / "docs/install.md").read_text()
    )
    environment = user_environment() | {"HOME": str(tmp_path), "CFLAGS": "-O0"}
    output = run("sh", "-ec", "".join(install), cwd=clone, env=environment)
    assert f"collided {VERSION}" in output and "-lcollide-client" in output
    play_in_c(tmp_path / ".local", tmp_path / ".local/lib", tmp_path)
    run("sh", "-ec", uninstall, cwd=clone, env=environment)
    assert not files(tmp_path / ".local")
    assert run("git", "status", "--porcelain", cwd=clone) == ""


def test_every_package_has_the_one_version():
    python = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())["project"]
    node = json.loads((ROOT / "clients/node/package.json").read_text())
    assert python["version"] == node["version"] == VERSION
    assert f"<Version>{VERSION}<" in (ROOT / "clients/csharp/Collide.Client.csproj").read_text()


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (ROOT / "clients/node/package-lock.json").read_text()
