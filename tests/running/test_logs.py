"""Reading the game's log."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.running.support import problems_in
from tmlrun.games.tmodloader.host.logs import logs_in

LOG = """\
[14:02:11.480] [Main Thread/INFO] [tML]: an [x/ERROR] [y]: in a message is no error
[14:02:12] [7/WARN] [tML]: 静默捕获异常：
System.IO.IOException: the game's own
   在 Terraria.Main.Update()
[14:02:13.000] [Main Thread/WARN] [tML]: 静默捕获异常：
System.NullReferenceException: Object reference not set
   在 Demo.Content.Wisp.AI() 位置 Demo/Wisp.cs:行号 41
[14:02:14.000] [Worker [1]/ERROR] [Demo]: it broke
and here is more
"""


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(["\n", "\r\n"]), st.lists(st.integers(0, 500), max_size=6))
def test_the_same_faults_are_found_however_the_log_is_cut(tmp_path_factory, ending, cuts):
    data = LOG.replace("\n", ending).encode()
    ends = [0, *sorted(cuts), len(data)]
    pieces = [data[start:end] for start, end in pairwise(ends)]
    assert problems_in(tmp_path_factory.mktemp("log"), pieces) == [
        "Demo threw on the server: System.NullReferenceException: Object reference not set",
        "Demo logged ERROR on the server: it broke",
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.binary(max_size=300))
def test_any_bytes_before_an_error_do_not_hide_it(tmp_path_factory, noise):
    pieces = [noise, b"\n[01:02:03.004] [Main Thread/FATAL] [tML]: down\n"]
    problems = problems_in(tmp_path_factory.mktemp("log"), pieces)
    assert problems == ["the game logged FATAL on the server: down"]


def test_the_environment_log_is_never_taken(tmp_path):
    for name in ("server.log", "server2.log", "environment-server.log", "server.log.old"):
        (tmp_path / name).touch()
    assert sorted(path.name for path in logs_in(tmp_path, "server")) == [
        "server.log",
        "server2.log",
    ]
