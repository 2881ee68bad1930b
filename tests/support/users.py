"""Runs programs as other users, which only root can do."""

import os

import pytest

# Neither needs an account.
OWNER, STRANGER = 4301, 4302
# It has an account on every system, which a member of a group needs.
NOBODY = 65534


def need_root() -> None:
    if os.geteuid() != 0:
        pytest.skip("only root can run a program as another user")


def as_user(user: int) -> list[str]:
    """What to put before a command. It can still reach this checkout, wherever that is."""
    need_root()
    identity = [f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    # Without the secure bit, access(2) would ignore the capability.
    reach = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    return ["setpriv", *identity, *reach, "--securebits=+no_setuid_fixup"]
