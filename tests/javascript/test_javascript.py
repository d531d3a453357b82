"""Runs the tests of the JavaScript that needs no browser, which lie beside this file."""

import shutil
import subprocess
from pathlib import Path

import pytest
from tools import require


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*.test.js")), ids=lambda path: path.name)
def test_in_node(path):
    result = subprocess.run([require(shutil.which("node"), "Node"), path], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
