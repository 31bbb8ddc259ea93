"""Writes the JSON Schemas of the reports to schemas/: python tools/report_schemas.py"""

import json
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, TypeAdapter

from tmlrun import events

FOLDER = Path(__file__).resolve().parent.parent / "schemas"


class Problem(BaseModel):
    """What went wrong. The place is null if no line of a recipe is to blame."""

    message: str
    advice: str
    file: str | None
    line: int | None
    column: int | None
    length: int | None
    source: str | None = Field(description="The text of that line.")
    details: list[str] = Field(description="Compared values, a stack, the end of a log.")
    included_from: list[str]
    fault: Literal["exception", "logged_error", "crash"] | None = Field(
        None, description="Set if the game or a mod went wrong by itself."
    )


class Step(BaseModel):
    step: int = Field(description="From 1, in the order in which steps start.")
    kind: str
    label: str
    file: str
    line: int
    depth: int = Field(description="How many loops and includes are around it.")
    in_finally: bool
    status: events.StepStatus
    duration_ms: float
    summary: str = ""
    unsynchronised: bool = False
    problems: list[Problem] = []
    result: Any = None


class Note(BaseModel):
    step: int | None
    text: str


class File(BaseModel):
    step: int | None
    path: str = Field(description="From the folder of report.json.")


class Verdict(BaseModel):
    status: events.Status
    exit_code: int
    simulated: bool = Field(description="The simulator or the stand-in took the game's place.")
    stand_in: bool = Field(False, description="It was the stand-in.")
    caveats: list[str] = Field([], description="What makes the result say less than it seems to.")
    attempt: int
    reused_after: str | None = Field(None, description="Who had the same game just before.")
    duration_ms: float
    checks: int = Field(description="How many checks ran.")
    reason: str = Field(description="Why it was skipped, or which known bug showed.")
    problems: list[Problem]


class Report(Verdict):
    """report.json: one attempt at one scenario."""

    format: Literal[1]
    name: str
    file: str
    game: str
    description: str | None
    tags: list[str]
    vars: dict[str, Any]
    started: str = Field(description="ISO 8601.")
    earlier_attempts: list[str] = Field(description="Their folders, from the scenario's.")
    launches: list[dict[str, Any]] = Field(description="What the game said had loaded.")
    notes: list[Note]
    captures: list[File]
    comparisons: list[events.Compared]
    logs: list[File]
    steps: list[Step]


class Attempt(Verdict):
    folder: str = Field(description="From the run's folder.")
    same_cause_as: str | None = Field(None, description="An earlier scenario that failed alike.")


class Scenario(Attempt):
    name: str
    file: str
    tags: list[str]
    earlier_attempts: list[Attempt]


class Summary(BaseModel):
    """summary.json: one run. It passed only if exit_code is 0."""

    format: Literal[1]
    version: str
    started: str = Field(description="ISO 8601.")
    duration_ms: float
    exit_code: int
    ran: int = Field(0, description="How many scenarios were neither skipped nor left unstarted.")
    total: int = 0
    required: int = Field(0, description="How many had to run.")
    simulated: bool
    stand_in: bool = False
    caveats: list[str] = Field([], description="Those of all scenarios.")
    counts: dict[events.Status, int] = Field(description="Of each scenario's last attempt.")
    not_run: int
    scenarios: list[Scenario]


def _events() -> dict[str, Any]:
    schema = TypeAdapter(events.Event).json_schema()
    for kind in get_args(events.Event):
        shape = schema["$defs"][kind.__name__]
        shape["properties"] = {"event": {"const": kind.__name__}, **shape["properties"]}
        shape["required"] = ["event", *shape["required"]]
    return {"title": "Event", "description": "One line of an events.jsonl.", **schema}


def schemas() -> dict[str, dict[str, Any]]:
    """By file name. A later release may add keys without changing the format's number."""
    shapes = {
        "report": Report.model_json_schema(),
        "summary": Summary.model_json_schema(),
        "events": _events(),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": dialect | shape for name, shape in shapes.items()}


if __name__ == "__main__":
    for name, schema in schemas().items():
        (FOLDER / name).write_bytes(json.dumps(schema, indent=1).encode() + b"\n")
