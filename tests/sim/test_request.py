from hypothesis import given, settings
from hypothesis import strategies as st

from tmlrun.sim.tmodloader.files import Request, parse_request

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def part(without=""):
    characters = st.characters(codec="utf-8", exclude_characters=without)
    return st.text(characters, min_size=1).map(str.strip).filter(bool)


@quick
@given(
    st.builds(
        Request,
        tag=st.text("0123456789abcdef", min_size=4, max_size=32).map("#r-{}".format),
        verb=st.text("abcxyz", min_size=1),
        argument=st.none() | part(without="@"),
        address=st.none() | part(),
        error=st.just(""),
    )
)
def test_a_request_is_read_as_it_was_written(request_):
    argument = f":{request_.argument}" if request_.argument else ""
    address = f"@{request_.address}" if request_.address else ""
    assert parse_request(f"{request_.verb}{argument}{address}{request_.tag}".encode()) == request_


@quick
@given(st.binary())
def test_any_bytes_are_a_verb_or_an_error_that_any_side_answers(payload):
    request = parse_request(payload)
    assert request.verb or (request.error and request.is_for("anyone"))
