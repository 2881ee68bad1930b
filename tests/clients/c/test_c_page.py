"""Compiles and runs each example of docs/c.md, which must print the text that follows it."""

import os
import re
import subprocess

import pytest

from support import ROOT, SANITIZE, program

BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/c.md").read_text(), re.M | re.S)
FOLLOWED = list(zip(BLOCKS, [*BLOCKS[1:], ("", "")], strict=True))
EXAMPLES = [(code, shown) for (_, code), (kind, shown) in FOLLOWED if kind == "text"]
HELPERS = "".join(code for (kind, code), (after, _) in FOLLOWED if kind == "c" and after != "text")
INCLUDES = [f"-I{ROOT}/{part}/include" for part in ("proto", "service/core", "clients/c")]


def whole_program(code):
    """A fragment goes into the first example, in place of its move and step."""
    if "int main" in code:
        return code
    opening = EXAMPLES[0][0].split("    collide_move(")[0].replace("int main", HELPERS + "int main")
    return opening + code + "collide_disconnect(client);\n}\n"


@pytest.mark.parametrize(("code", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(code, shown, tmp_path):
    (tmp_path / "game.c").write_text(whole_program(code))
    compiler = [os.environ.get("CC", "cc"), *([f"-fsanitize={SANITIZE}"] if SANITIZE else [])]
    warnings = ["-std=c17", "-Wall", "-Wextra", "-Wpedantic", "-Wno-unused-function", "-Werror"]
    libraries = [f"-L{program('')}", f"-Wl,-rpath,{program('')}", "-lcollide-client", "-lcollide"]
    build = [*compiler, *warnings, *INCLUDES, "game.c", *libraries, "-lm", "-o", "game"]
    subprocess.run(build, cwd=tmp_path, check=True)
    environment = os.environ | {"COLLIDED": program("collided")}
    assert subprocess.check_output([tmp_path / "game"], text=True, env=environment) == shown


def test_the_headers_compile_as_cpp():
    source = "#include <collide/client.h>\n#include <collide/world.h>\n"
    command = ["c++", "-std=c++11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    subprocess.run([*command, *INCLUDES, "-x", "c++", "-"], input=source, text=True, check=True)
