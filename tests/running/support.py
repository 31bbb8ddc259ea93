import time

from tests.project import json_lines
from tmlrun.games.tmodloader.connection.discovery import discover
from tmlrun.games.tmodloader.connection.mailbox import Mailbox

SERVER = "launch: server"


def recipe(*steps, top="", final=()):
    lines = [top, "steps:", *(f"  - {step}" for step in steps)]
    return "\n".join([*lines, *(["finally:"] if final else []), *(f"  - {s}" for s in final)])


def outcome(result):
    return result.code, result.report["status"]


def trace_so_far(project):
    return [line for trace in project.out.glob("*/trace.jsonl") for line in json_lines(trace)]


def send_to_server(project, payload):
    """As somebody else who drives the game of a running scenario."""
    [saves] = project.temp.glob("*/saves")
    deadline = time.monotonic() + 30
    server, *_ = discover(Mailbox(saves, "Simulated", lambda exchange: None), deadline)
    verb, _, argument = payload.partition(":")
    server.trigger(verb, argument, deadline)
