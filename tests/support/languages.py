"""Runs programs that use the client libraries, and says what cannot run for want of a tool."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from typing import Any

import pytest

from .daemon import BUILD, ROOT, SANITIZE, program

# Long enough for a compiler on a busy machine.
BUILD_PATIENCE_S = 900


def need(tool: str, what: str) -> None:
    """Skips the test if the tool is missing. In CI that is a failure."""
    assert os.environ.get("COLLIDED_TEST_PART") != "basic", (
        f"`make test` does not install {tool}: add this test to EXTRAS in tests/conftest.py"
    )
    if not shutil.which(tool):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{what} is not tested: there is no {tool} on PATH")


def need_language(language: str) -> None:
    if language == "node":
        need("npm", "the Node.js client")
    elif language == "csharp":
        need("dotnet", "the C# client, which needs the .NET 8 SDK,")


def python_program(path: str) -> list[str]:
    return [sys.executable, str(ROOT / path)]


def node_program(path: str) -> list[str]:
    """The command for a .mts file that make has compiled."""
    need_language("node")
    return ["node", str((BUILD / "node" / path).with_suffix(".mjs"))]


def csharp_program(name: str) -> list[str]:
    need_language("csharp")
    return ["dotnet", str(BUILD / f"dotnet/bin/{name}/release/{name}.dll")]


def build_name() -> str:
    """BUILD as make was given it. Its dependency files know it by no other name."""
    return os.environ.get("COLLIDED_BUILD", "build")


def user_environment() -> dict[str, str]:
    """This process's environment, less whatever make and the tests added to it."""
    ours = ("COLLIDE", "MAKE", "MFLAGS", "PYTHONPATH", "BUILD", "DESTDIR", "PREFIX")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


def checkout_environment() -> dict[str, str]:
    """Lets a program find the daemon and libraries of this checkout."""
    found = {"COLLIDED": program("collided"), "PYTHONPATH": str(ROOT / "clients/python")}
    if SANITIZE:
        found["COLLIDE_LIBRARY"] = program("plain/libcollide-client.so")
        found["COLLIDE_LOCAL_LIBRARY"] = program("plain/libcollide-local.so.1")
    return user_environment() | found


def run(*command: object, **options: Any) -> str:
    """The standard output of a command that must succeed."""
    options.setdefault("env", checkout_environment())
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=BUILD_PATIENCE_S, **options
    )
    assert done.returncode == 0, (
        f"{words} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    )
    return str(done.stdout)
