import json

import pytest


@pytest.mark.slow
def test_a_new_world_gets_the_evil_that_was_asked_for(desk):
    result = desk.run("- launch: {mode: server, world: {new: Red, evil: crimson}}")
    assert result.code == 0, result
    [reply] = (line["reply"] for line in result.trace if line["request"].startswith("loaded"))
    assert json.loads(reply[reply.index("{") :])["world"]["evil"] == "crimson"
