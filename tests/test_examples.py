import os
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("example", ["game_loop.py", "node/subscriber.mjs"])
def test_the_example_shows_commands_and_notices_a_dead_service(programs, model_path, example):
    program = sys.executable if example.endswith(".py") else shutil.which("node")
    if not program or (example.startswith("node") and not (EXAMPLES / "node" / "node_modules").is_dir()):
        assert not os.environ.get("CI"), "CI needs Node and the example's packages"
        pytest.skip("needs Node, and `npm install` in examples/node")
    programs.simulate("--speed", "6")
    service = programs.serve(model_path, "--no-record")
    client = programs.spawn(program, EXAMPLES / example, service.pub)
    assert next(line for line in client.stdout if line.startswith("command")).split()[1] in ("left", "right")
    service.process.kill()
    assert any("service lost" in line for line in client.stdout)
