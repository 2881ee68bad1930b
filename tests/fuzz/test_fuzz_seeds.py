import subprocess
import sys

import pytest

from support import ROOT, program

HERE = ROOT / "tests/fuzz"
NAMES = sorted(file.name.removesuffix("_fuzzer.c") for file in HERE.glob("*_fuzzer.c"))


@pytest.mark.parametrize("name", NAMES)
def test_seeds_and_past_findings_pass(name, tmp_path):
    writer = HERE / f"{name}_seeds.py"
    if writer.exists():
        subprocess.run([sys.executable, writer, tmp_path], check=True, cwd=ROOT)
    inputs = [*tmp_path.iterdir(), *(HERE / "seeds" / name).glob("*")]
    assert inputs
    done = subprocess.run(
        [program(f"tests/{name}_fuzzer"), *inputs],
        capture_output=True,
        errors="replace",
        cwd=ROOT,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-4000:]
