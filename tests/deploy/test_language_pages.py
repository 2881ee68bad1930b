"""Follows each language's page in an empty folder: its package from a file, then its programs."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from clients.libraries.driver import Driver, play_scenes_locally
from support import BUILD, ROOT
from support.languages import build_name, need_language, run, user_environment

NO_NUGET_SOURCES = "<configuration><packageSources><clear/></packageSources></configuration>"


class Page:
    def __init__(self, language, installed, folder):
        need_language(language)
        self.blocks = re.findall(
            r"(?s)```(\w+)\n(.*?)```", (ROOT / f"docs/{language}.md").read_text()
        )
        self.folder = folder / "game"
        self.folder.mkdir()
        (folder / "collided").symlink_to(ROOT)
        (folder / "nuget.config").write_text(NO_NUGET_SOURCES)
        outside = user_environment()
        self.environment = outside | {
            "PATH": f"{installed}/bin:{Path(sys.executable).parent}:{outside['PATH']}",
            "BUILD": build_name(),
            # Fetch nothing that is already here, and leave nothing behind.
            "PIP_NO_INDEX": "1",
            "npm_config_prefer_offline": "true",
            "NUGET_PACKAGES": str(folder / "nuget"),
            "UseAppHost": "false",
            "UseSharedCompilation": "false",
            "MSBUILDDISABLENODEREUSE": "1",
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
            "DOTNET_NOLOGO": "1",
        }
        packages = Path("../collided", build_name(), "packages")
        self.run(self.blocks[0][1].replace("../collided/build/packages", str(packages)))

    def run(self, script):
        return run("sh", "-ec", script, cwd=self.folder, env=self.environment)

    def programs(self):
        """Each program with its output. A block that imports the library starts a new one."""
        programs = []
        for kind, text in self.blocks[1:]:
            if re.search(r'(?m)^import collide$|"collide-client"|^using Collide;', text):
                programs.append(["", ""])
            programs[-1][kind == "text"] += text
        assert len(programs) > 1
        return programs

    def driver(self, language):
        """The library tests' driver, on the packages that were installed here."""
        if language == "python":
            command = ["venv/bin/python", ROOT / "tests/clients/python/python_driver.py", "sync"]
        elif language == "node":
            shutil.copy(BUILD / "node/tests/clients/node/driver.mjs", self.folder)
            command = ["node", "driver.mjs"]
        else:
            (self.folder / "Program.cs").unlink()
            for source in (ROOT / "tests/clients/csharp").glob("*.cs"):
                shutil.copy(source, self.folder)
            self.run("dotnet build")
            command = ["dotnet", "run", "--no-build"]
        return Driver(language, command, cwd=self.folder, env=self.environment)


@pytest.mark.parametrize(
    ("language", "file", "command"),
    [
        ("python", "game.py", "venv/bin/python game.py"),
        ("node", "game.mjs", "node game.mjs"),
        ("csharp", "Program.cs", "dotnet run"),
    ],
)
def test_the_page_prints_what_it_says(installed, tmp_path, language, file, command):
    page = Page(language, installed, tmp_path)
    for number, (source, output) in enumerate(page.programs()):
        (page.folder / file).write_text(source)
        assert page.run(command) == output
        (page.folder / f"example{number}.mts").write_text(source)
    if language == "node":
        tools = ROOT / "clients/node/node_modules"
        types = f"--typeRoots '{tools}/@types' --types node --skipLibCheck"
        page.run(f"'{tools}/.bin/tsc' --noEmit --strict --module nodenext {types} *.mts")
    library = page.driver(language)
    try:
        play_scenes_locally(library)
    finally:
        library.finish()
