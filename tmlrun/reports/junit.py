"""`junit.xml`, in the dialect of Maven's Surefire, which has a place for retries."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tmlrun.reports.outcomes import Outcome, Outcomes
from tmlrun.reports.problem_text import plain, printable
from tmlrun.reports.results_folder import write_whole

_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped", "xfailed": "skipped"}


def write_junit(results: Path, run: Outcomes) -> None:
    by_file = defaultdict(list)
    for outcome in run.scenarios:
        by_file[outcome.started.file].append(outcome)
    name = f"tmlrun: {run.tally}"
    root = Element("testsuites", name=name, time=_seconds(run.finished.duration_ms))
    root.extend(_suite(file, outcomes) for file, outcomes in by_file.items())
    if run.why_not_passed:
        # A server that reads only this file must not take the run for a pass.
        suite = SubElement(root, "testsuite", name="tmlrun")
        case = SubElement(suite, "testcase", name="the run", classname="tmlrun", time="0")
        SubElement(case, "error", type="error", message=f"{run.tally}; {run.why_not_passed}")
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.set("failures", str(len(element.findall(".//failure"))))
        element.set("errors", str(len(element.findall(".//error"))))
    for suite in root:
        suite.set("skipped", str(len(suite.findall(".//skipped"))))
    ElementTree.indent(root)
    document = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    write_whole(results / "junit.xml", document + b"\n")


def _suite(file: str, outcomes: list[Outcome]) -> Element:
    suite = Element(
        "testsuite",
        name=printable(file),
        file=printable(file),
        time=_seconds(sum(outcome.finished.duration_ms for outcome in outcomes)),
        timestamp=printable(outcomes[0].started.started[:19]),
    )
    properties = SubElement(suite, "properties")
    simulated = str(any(outcome.simulated for outcome in outcomes)).lower()
    SubElement(properties, "property", name="simulated", value=simulated)
    if any(outcome.stand_in for outcome in outcomes):
        SubElement(properties, "property", name="stand_in", value="true")
    for caveat in dict.fromkeys(text for each in outcomes for text in each.finished.caveats):
        SubElement(properties, "property", name="caveat", value=printable(caveat))
    # Servers split a class name at its dots, and show the parts as a tree.
    dotted = re.sub(r"[/.]+", ".", file.removesuffix(PurePosixPath(file).suffix)).strip(".")
    suite.extend(_case(outcome, printable(dotted)) for outcome in outcomes)
    return suite


def _case(outcome: Outcome, classname: str) -> Element:
    status = outcome.finished.status
    name, time = printable(outcome.started.name), _seconds(outcome.finished.duration_ms)
    case = Element("testcase", name=name, classname=classname, time=time)
    if status in _TAGS:
        _verdict(case, _TAGS[status], outcome).text = _problems(outcome)
    for attempt in outcome.earlier:
        tag = "flaky" if status == "flaky" else "rerun"
        tag += "Failure" if attempt.finished.status == "failed" else "Error"
        element = _verdict(case, tag, attempt)
        SubElement(element, "stackTrace").text = _problems(attempt)
        SubElement(element, "system-out").text = _remarks(attempt)
    SubElement(case, "system-out").text = _remarks(outcome)
    return case


def _verdict(case: Element, tag: str, outcome: Outcome) -> Element:
    return SubElement(case, tag, type=outcome.finished.status, message=printable(outcome.headline))


def _problems(outcome: Outcome) -> str:
    return "\n\n".join(map(plain, outcome.finished.problems))


def _remarks(outcome: Outcome) -> str:
    lines = [f"CAVEAT: {caveat}" for caveat in outcome.finished.caveats]
    if substitute := outcome.substitute:
        lines.insert(0, f"{substitute.label.upper()}: {substitute.notice}")
    lines.append(f"Report: {outcome.folder}/report.html")
    return "\n".join(map(printable, lines))


def _seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3f}"
