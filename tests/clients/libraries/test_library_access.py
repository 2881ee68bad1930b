"""Every library tells a user whom the daemon refuses why, and what to do."""

import driver
import pytest

from support.users import STRANGER, as_user


@pytest.mark.parametrize("language", driver.LANGUAGES)
def test_a_refused_user_is_told_why(start_daemon, language, monkeypatch, tmp_path):
    command = [*as_user(STRANGER), "env", f"HOME={tmp_path}", *driver.COMMANDS[language]()]
    monkeypatch.setitem(driver.COMMANDS, language, lambda: command)
    daemon, library = start_daemon(host="127.0.0.1"), driver.Driver(language)
    try:
        refusal = library.error("connect", endpoint=daemon.listen)
    finally:
        library.finish()
    assert refusal["code"] == "unreachable"
    assert "refused this user" in refusal["error"] and "--group" in refusal["error"]
