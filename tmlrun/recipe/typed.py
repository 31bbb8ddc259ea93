"""Steps and expressions that are typed one after another, and stand in no file."""

import re
from dataclasses import dataclass, replace

from tmlrun.problems import Span, UsageError
from tmlrun.recipe.compiler import Compiler, OverLimit
from tmlrun.recipe.document import decode_document
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Scope, reserved_names
from tmlrun.recipe.expressions.foresee import foresee, optional_names
from tmlrun.recipe.expressions.syntax import Expression, parse_expression
from tmlrun.recipe.instructions import Instruction
from tmlrun.recipe.loader import to_show
from tmlrun.recipe.nodes import Invalid, Node, Seq
from tmlrun.recipe.preview import Preview, no_game
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Use

_OPENS_AS_YAML = re.compile(r"-\s|#|\{\s*\w+\s*:|\w+\s*[:：@]")


@dataclass(frozen=True)
class TypedStep:
    written: Node
    instruction: Instruction


def is_steps(text: str, scenario: Scenario) -> bool:
    """Or else an expression. A word that is both a step and a read, as `diag`, is the read."""
    text = text.strip()
    if _OPENS_AS_YAML.match(text):
        return True
    word = re.match(r"\w*", text)[0]  # type: ignore[index]
    if word in (*scenario.variables, *reserved_names(scenario.language), "true", "false", "none"):
        return False
    is_alone = word == text and word.isidentifier()
    return is_alone or word.lower() in scenario.language.steps


def read_steps(text: str, called: str, scenario: Scenario) -> tuple[list[TypedStep], list[Use]]:
    """One step or a list, checked with the scenario's vars. Raises UsageError with every slip."""
    try:
        document = decode_document(text.encode(errors="replace"), called)
        root = document.root
        items = root if isinstance(root, Seq) else Seq(root.span, [root])
        compiler = Compiler(scenario.language, scenario.file, scenario.project, document.values)
        instructions = compiler.block(items)
    except Invalid as error:
        raise UsageError.of(error.problems) from None
    except OverLimit as error:
        raise UsageError.of(error.args) from None
    preview = Preview(replace(scenario, steps=instructions, finally_steps=[]))
    if problems := [*document.slips, *compiler.problems, *preview.problems]:
        raise UsageError.of(to_show(problems, [*document.slips, *compiler.slips], called))
    return list(map(TypedStep, items.items, instructions)), preview.uses


def read_expression(text: str, called: str, scenario: Scenario) -> tuple[Expression, list[Use]]:
    text = " ".join(text.strip().splitlines())
    span = Span(called, 1, 1, max(1, len(text)), text)
    try:
        expression = parse_expression(text, span)
    except Invalid as error:
        raise UsageError.of(error.problems) from None
    variables = {**dict.fromkeys(optional_names(expression), UNKNOWN), **scenario.variables}
    found = foresee(expression, Scope(scenario.language, variables, no_game), with_values=True)
    if found.problems:
        raise UsageError.of(found.problems)
    place = (span, scenario.file, scenario.project)
    return expression, [Use(*read, *place, certain=True) for read in found.reads]
