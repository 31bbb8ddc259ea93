"""Writes the JSON Schemas of the reports to schemas/: python tools/report_schemas.py"""

import json
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter

from tmlrun import events
from tmlrun.reports.json_reports import Report, Summary

FOLDER = Path(__file__).resolve().parent.parent / "schemas"


def _model_schema(model: type) -> dict[str, Any]:
    """Returns the schema of a dataclass, described by its docstring."""
    schema = TypeAdapter(model).json_schema()
    return {"description": model.__doc__, **schema}


def _event_schema() -> dict[str, Any]:
    schema = TypeAdapter(events.Event).json_schema()
    for kind in get_args(events.Event):
        shape = schema["$defs"][kind.__name__]
        shape["properties"] = {"event": {"const": kind.__name__}, **shape["properties"]}
        shape["required"] = ["event", *shape["required"]]
    return {"title": "Event", "description": "One line of an events.jsonl.", **schema}


def schemas() -> dict[str, dict[str, Any]]:
    """Returns each schema by file name. A later release may add keys within a format."""
    shapes = {
        "report": _model_schema(Report),
        "summary": _model_schema(Summary),
        "events": _event_schema(),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": dialect | shape for name, shape in shapes.items()}


if __name__ == "__main__":
    for name, schema in schemas().items():
        (FOLDER / name).write_bytes(json.dumps(schema, indent=1).encode() + b"\n")
