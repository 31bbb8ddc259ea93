"""A folder of scenarios that run in the order in which they are given."""

import json

from tests.project import json_lines

SERVER = {"launch": "server"}
CHECK = {"assert": "count(npc='Guide') == 1"}
PLAIN = [SERVER, CHECK]


def write(project, **scenarios):
    for number, (name, recipe) in enumerate(scenarios.items()):
        whole = recipe if isinstance(recipe, dict) else {"steps": recipe}
        project.write(f"suite/{number:02}.yaml", json.dumps({"name": name, **whole}))


def start(project, *flags, **scenarios):
    write(project, **scenarios)
    sim = [] if "TMODLOADER_DIR" in project.env else ["--sim"]
    return project.start("suite", "--reuse", "--out", project.out, *sim, *flags)


def run(project, *flags, **scenarios):
    return project.finish(start(project, *flags, **scenarios))


def story(summary):
    """For each scenario, each attempt's status and whose game it had."""
    return {
        each["name"]: [
            (attempt["status"], attempt["reused_after"])
            for attempt in (*each["earlier_attempts"], each)
        ]
        for each in summary["scenarios"]
    }


def fresh(status="passed"):
    return (status, None)


def trace(project, folder):
    return json.dumps(json_lines(project.out / folder / "trace.jsonl"))


def logs(project, folder):
    files = (project.out / folder / "logs").iterdir()
    return "".join(path.read_text(encoding="utf-8") for path in files)
