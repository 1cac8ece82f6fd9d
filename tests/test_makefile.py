"""`make` refuses a platform on which the pinned packages can't be installed, before it builds anything."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("python", "system", "machine", "release", "complaint"),
    [
        (10, "Linux", "x86_64", "2.36", "3.11 to 3.14"),
        (15, "Linux", "x86_64", "2.36", "3.11 to 3.14"),
        (11, "Linux", "x86_64", "2.28", "glibc 2.31"),
        (11, "Darwin", "x86_64", "15.1", "Apple silicon"),
        (11, "Darwin", "arm64", "13.7.1", "macOS 14"),
        (11, "Darwin", "arm64", "14.0", None),
        (14, "Linux", "aarch64", "2.31", None),
    ],
)
def test_the_platform_is_checked_first(tmp_path, python, system, machine, release, complaint):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    (pip := tmp_path / ".venv/bin/pip").parent.mkdir(parents=True)
    pip.symlink_to(shutil.which("true"))
    (tmp_path / "sitecustomize.py").write_text(
        f"import platform, sys; sys.version_info = (3, {python}, 0)\n"
        f"platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}\n"
        f"platform.mac_ver = lambda: ({release!r},)\n"
        f"platform.libc_ver = lambda: {('glibc', release) if system == 'Linux' else ('', '')}\n"
    )
    made = subprocess.run(
        ["make", "install", f"PYTHON={sys.executable}"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (tmp_path / ".venv/.installed").exists() == (complaint is None), made.stderr
    assert (complaint or "") in made.stderr
