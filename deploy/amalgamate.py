"""Writes the core as one collide.c and one collide.h: amalgamate.py FOLDER SOURCE...

Headers are inlined once each. A name that two files each keep to themselves gets a number, and
every name that the linker sees starts with `collide_`.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

INCLUDE_PATH = [Path("."), Path("proto/include"), Path("service/core/include")]
INCLUDE = re.compile(r'^#include ["<](.+?)[">].*\n', re.M)
TOKEN = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|->|\S""", re.S)
DIRECTIVE = re.compile(r"^#(?:.*\\\n)*.*", re.M)
STATIC_MACRO = re.compile(r"^#define (\w+) .*\bstatic\b", re.M)

PREAMBLE = """\
/* Compile it as C17 or later, with gcc or clang. On x86-64, -msse4.1 or -mavx2 turns on the vector
 * code. No flag may change how floating point rounds, or the results would differ from a server's.
 */
#if defined(__FAST_MATH__) || (defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ == 2)
#error "compile this file without -ffast-math, and on 32-bit x86 with -msse2 -mfpmath=sse"
#endif
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#pragma GCC optimize("fp-contract=off", "wrapv")
#endif
#pragma GCC diagnostic ignored "-Wunused-function"
#define __USE_MINGW_ANSI_STDIO 1

#include "collide.h"
"""


def inline(path: Path, seen: set[Path]) -> str:
    """The file's text, with each of the project's headers in place of its first #include."""

    def replace(line: re.Match[str]) -> str:
        header = next((at / line[1] for at in INCLUDE_PATH if (at / line[1]).is_file()), None)
        if not header:
            return line[0]
        return "" if header in seen else inline(header, seen)

    seen.add(path)
    return INCLUDE.sub(replace, path.read_text())


def declarations(text: str, private: set[str]) -> Iterator[tuple[str, bool]]:
    """Each name that is declared at file scope, and whether it is hidden from the linker."""
    tokens = ["", "", *(t for t in TOKEN.findall(DIRECTIVE.sub("", text)) if t[:2] != "/*"), ""]
    opened: list[str] = []  # a bracket, or "enum" for the brace of one
    statement: list[str] = []
    for at in range(2, len(tokens) - 1):
        earlier, before, token, after = tokens[at - 2 : at + 2]
        if token in ("(", "[", "{"):
            opened.append("enum" if token == "{" and "enum" in (earlier, before) else token)
        elif token in (")", "]", "}"):
            opened.pop()
            if token == "}" and not opened and statement[-1] == ")":
                statement = []
        elif not token.isidentifier() or token.startswith("_"):
            pass
        elif opened == ["enum"] and before in ("{", ","):
            yield token, True
        elif opened == ["("] and earlier == "KERNEL":
            yield f"{token}_base", False
        elif opened == ["("] and (earlier, before) == ("(", "*") and "typedef" in statement:
            yield token, True
        elif not opened and after == "{":
            if before in ("struct", "union", "enum"):
                yield token, True
        elif not opened and after == "(" and token.isupper():
            pass  # a macro
        elif not opened and after in "(=;[," and "=" not in statement:
            yield token, bool(private.intersection(statement))
        if not opened and (statement or token != "}"):
            statement = [] if token == ";" else [*statement, token]


def rename(text: str, names: dict[str, str]) -> str:
    """Members keep their names, where they are used and where they are declared."""
    tokens = [token for token in TOKEN.finditer(text) if token[0][:2] != "/*"]
    words = ["", "", *(token[0] for token in tokens), ""]
    in_struct: list[bool] = []
    parts, end = [], 0
    for at, token in enumerate(tokens):
        earlier, before, word, after = words[at : at + 4]
        if word == "{":
            in_struct.append(bool({"struct", "union"} & {earlier, before}))
        elif word == "}":
            in_struct.pop()
        is_member = before in (".", "->") or (in_struct[-1:] == [True] and after in ";,[:")
        if word in names and not is_member:
            parts += [text[end : token.start()], names[word]]
            end = token.end()
    return "".join(parts) + text[end:]


def amalgamate(sources: list[Path]) -> tuple[str, str]:
    seen: set[Path] = set()
    header = inline(Path("service/core/include/collide/world.h"), seen)
    bodies = {path: path.read_text() for path in sources}
    included = dict.fromkeys(name for text in bodies.values() for name in INCLUDE.findall(text))
    found = [Path(name) for name in included if Path(name).is_file()]
    headers = "".join(inline(path, seen) for path in found if path not in seen)
    bodies = {path: inline(path, seen) for path in sources}

    private = {"static", "typedef", *STATIC_MACRO.findall(headers + "".join(bodies.values()))}
    declared = {path: dict(declarations(text, private)) for path, text in bodies.items()}
    uses = Counter(name for names in declared.values() for name in names)
    for path in seen - set(sources):
        uses.update(name for name, _ in declarations(path.read_text(), private))
    linked = {name for names in declared.values() for name, hidden in names.items() if not hidden}
    parts = [PREAMBLE]
    parts += [
        f"#define {n} collide_core_{n}" for n in sorted(linked) if not n.startswith("collide_")
    ]
    parts.append(headers)
    for number, (path, text) in enumerate(bodies.items()):
        shared = [name for name, hidden in declared[path].items() if hidden and uses[name] > 1]
        parts += [f"/* ==== {path} ==== */", rename(text, {n: f"{n}_{number}" for n in shared})]
        parts += [f"#undef {name}" for name in re.findall(r"^#define (\w+)", text, re.M)]
    return header, "\n".join(parts) + "\n"


def main() -> None:
    folder, *sources = map(Path, sys.argv[1:])
    licence = Path("LICENSE").read_text()
    notice = f"/* The core of collided, made by `make amalgamation`.\n\n{licence}*/\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in zip(("collide.h", "collide.c"), amalgamate(sources), strict=True):
        (folder / name).write_text(notice + text)


if __name__ == "__main__":
    main()
