"""This module compiles the YAML of a recipe, and of the files that it includes, to instructions."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from tmlrun.problems import Problem, ProblemError, Span, suggest
from tmlrun.recipe import limits, nodes
from tmlrun.recipe.conditions import parse_condition
from tmlrun.recipe.document import Document, find_mistake_on_line, read_document, to_recipe_mapping
from tmlrun.recipe.expressions.evaluate import parse_templates, reserved_names
from tmlrun.recipe.fields import parse_each, parse_text, require_mapping
from tmlrun.recipe.header import Header
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node, Scalar, Seq
from tmlrun.recipe.project import resolve_named_file
from tmlrun.recipe.scenario import Instruction, format_label
from tmlrun.recipe.step import OPTION_KEYS, Language, Options, Step
from tmlrun.user_files import display_path

_KEYS_OF_A_FRAGMENT = ("name", "description", "tags", "game", "fallback", "vars", "steps")
_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else", "true", "false", "none"}
# These steps neither check nor change the game, nor let time pass, so no bug can show at them.
_STEPS_WITHOUT_XFAIL = ("set", "note", "assume")
_STEP_NAMES_OF_OTHER_TOOLS = {
    **dict.fromkeys(["check", "expect", "verify"], "assert"),
    **dict.fromkeys(["sleep", "delay", "pause"], "wait"),
    **dict.fromkeys(["echo", "print", "log"], "note"),
    "loop": "repeat or for_each",
    "screenshot": "shot",
    "start": "launch",
}

_StepParts = tuple[type[Step], Span, Node, Map]
"""These are a step's kind, the place of its key, its argument, and the keys beside it."""


class OverLimit(ProblemError):
    """This error holds the problem of a recipe that is too large, and ends compiling at once."""


class Compiler:
    """A `Compiler` compiles one recipe with its includes, and collects every problem on the way."""

    def __init__(self, language: Language, path: Path, project: Path, document: Document) -> None:
        self.language = language
        self.project = project
        self.problems: list[Problem] = []
        self.yaml_mistakes = list(document.mistakes)
        self.skipped_a_step = False
        self._open_files = [path.resolve()]
        self._included_from: tuple[Span, ...] = ()
        self._documents: dict[Path, Document | Invalid] = {}
        self._value_count = document.value_count
        self._step_count = self._included_bytes = self._unreadable_bytes = 0

    def compile_steps(self, node: Node, depth: int = 0) -> list[Instruction]:
        """Compiles a list of steps. One that can't be recognised is reported and left out."""
        if not isinstance(node, Seq) or not node.items:
            is_empty = nodes.is_null(node) or isinstance(node, Seq)
            message = "there are no steps here" if is_empty else "steps must be a list"
            self.skipped_a_step = True
            self._report([Problem(message, "start each step with a dash: `- launch`", node.span)])
            return []
        if depth > limits.NESTING:
            message = f"steps and includes are nested deeper than the limit of {limits.NESTING}"
            raise OverLimit(message, span=node.span)
        instructions = []
        for item in node.items:
            has_too_many_problems = len(self.problems) > limits.PROBLEMS
            if has_too_many_problems or self._unreadable_bytes > limits.UNREADABLE_BYTES:
                break
            self._step_count += 1
            if self._step_count > limits.STEPS:
                message = f"this is over the limit of {limits.STEPS:,} steps"
                raise OverLimit(message, "use `repeat` or `for_each`", item.span)
            with nodes.reporting_errors(self._report):
                instructions.append(self._compile_step(item, depth))
        self.skipped_a_step |= len(instructions) < len(node.items)
        return instructions

    def _report(self, problems: list[Problem]) -> None:
        """Records problems, each with the chain of includes that led to the current file."""
        self.problems += [replace(each, included_from=self._included_from) for each in problems]

    def _collecting_errors(self, instruction: Instruction) -> AbstractContextManager[None]:
        """Returns a context manager that catches `Invalid` and records it at this instruction."""

        def record_problems(problems: list[Problem]) -> None:
            instruction.has_errors = True
            self.problems += map(instruction.locate_problem, problems)

        return nodes.reporting_errors(record_problems)

    def _compile_step(self, item: Node, depth: int) -> Instruction:
        kind, key, argument, beside = _split_step(item, self.language)
        kind = kind.variant_for(argument)
        new = Instruction(
            kind=kind,
            span=replace(key, length=len(key.text.rstrip()) - key.column + 1),
            label=format_label(kind, argument),
            file=self._open_files[-1],
            included_from=self._included_from,
            argument=argument,
            beside=Map(key),
            option_nodes=Map(key),
            defaults=Map(key),
            value_count=sum(map(limits.count_values, (argument, beside.without("steps")))),
        )
        misplaced = _find_misplaced_keys(kind, beside)
        self._report(misplaced)
        # A misplaced key, or a mistyped `for` or `with`, would be reported again as missing.
        needed = set(kind.beside) - {"may_be_empty", "until"}
        is_incomplete = nodes.is_null(argument) or not beside.entries.keys() >= needed
        mistyped = bool(misplaced) and is_incomplete
        with self._collecting_errors(new):
            names = kind.assigned_names(argument)
            new.assigns += names
            check_var_names(names, self.language)
        with self._collecting_errors(new):
            if kind.includes_file:
                self._compile_include(new, beside, depth, mistyped)
            elif "steps" in beside.entries and "steps" in kind.beside:
                new.body = self.compile_steps(beside.entries["steps"], depth + 1)
            elif "steps" in kind.beside and kind.only_short and not mistyped:
                advice = f"list them under `steps:`, lined up with `{kind.key}`"
                raise Invalid(f"`{kind.key}` needs `steps`", advice)
        new.has_errors |= mistyped
        with self._collecting_errors(new):
            if kind.takes_conditions:
                new.main_condition = parse_condition(argument, self.language)
                new.argument = Computed(argument.span, new.main_condition)
            else:
                new.argument = parse_templates(new.argument)
            own_keys = beside.only(*kind.beside)
            new.beside = parse_templates(own_keys.without("steps", "until"))
            if until := own_keys.entries.get("until"):
                new.main_condition = parse_condition(until, self.language)
                parsed = Computed(until.span, new.main_condition)
                new.beside.add("until", parsed, beside.key_span("until"))
            if not new.has_errors:
                new.literal_step = new.parse_step(new.argument, new.beside)
        self._compile_options(new, beside)
        self.skipped_a_step |= kind.includes_file and not new.body
        return new

    def _compile_options(self, new: Instruction, beside: Map) -> None:
        with self._collecting_errors(new):
            new.option_nodes = parse_templates(beside.only(*Options.field_keys()))
            new.literal_options = Options.read(new.option_nodes)
        if condition := beside.entries.get("if"):
            with self._collecting_errors(new):
                new.condition = parse_condition(condition, self.language)
        if name := beside.entries.get("as"):
            with self._collecting_errors(new):
                check_var_names({parse_text(name): name.span}, self.language)
                new.result_name = parse_text(name)
                new.assigns.append(new.result_name)
                if not (new.kind.gives or "optional" in beside.entries):
                    advice = "to keep a value, use `set`"
                    raise Invalid(f"`{new.kind.key}` has no result to keep", advice, name.span)

    def _compile_include(self, new: Instruction, beside: Map, depth: int, mistyped: bool) -> None:
        """Compiles the file that an `include` names into the new instruction's body and vars."""
        name, span = parse_text(new.argument), new.argument.span
        if "{{" in name:
            # Without a value, it isn't parsed as a template, which would bring more problems.
            new.argument = Scalar(span, name)
            raise Invalid("an include's path can't be a template", "choose files with `if`", span)
        path = resolve_named_file(new.file, name, self.project, span)
        if path in self._open_files:
            cycle = " → ".join(display_path(file) for file in (*self._open_files, path))
            raise Invalid(f"this include goes in a circle: {cycle}", span=span)
        outer, self._included_from = self._included_from, (new.span, *self._included_from)
        self._open_files.append(path)
        try:
            fragment = self._read_fragment(path, span)
            new.defaults = parse_vars(fragment.entries.get("vars", Map(span)))
            check_var_names(new.defaults.key_spans, self.language)
            steps = fragment.entries.get("steps", Seq(fragment.span, []))
            new.body = self.compile_steps(steps, depth + 1)
        except Invalid as error:
            self._report(nodes.with_default_span(error.problems, span))
            new.has_errors = True
            return
        finally:
            self._open_files.pop()
            self._included_from = outer
        try:
            _bind_include_parameters(new, beside.entries.get("with", Map(span)), name)
        except Invalid:
            if not mistyped:
                raise

    def _read_document_once(self, path: Path, span: Span) -> Document:
        """Reads an included file, caching its document or its error, within the size limit."""
        if path not in self._documents:
            size = min(path.stat().st_size, limits.FILE_BYTES)
            self._included_bytes += size
            if self._included_bytes > limits.INCLUDED_BYTES:
                message = "the included files are over the limit of 1 MB together"
                raise OverLimit(message, "split the recipe into several", span)
            try:
                self._documents[path] = read_document(path)
            except Invalid as error:
                self._documents[path] = error
                self._unreadable_bytes += size
        if isinstance(document := self._documents[path], Invalid):
            raise document
        return document

    def _read_fragment(self, path: Path, span: Span) -> Map:
        """Returns the top-level keys of an included file, and reports those that it can't have."""
        document = self._read_document_once(path, span)
        self._value_count += document.value_count
        if self._value_count > limits.VALUES:
            raise OverLimit.of(limits.too_many_values_error(span).problems)
        self._report(document.mistakes)
        self.yaml_mistakes += document.mistakes
        fragment = to_recipe_mapping(document.root)
        for key, node in fragment.entries.items():
            if key not in Header.field_keys():
                self._report([Header.unknown_key_problem(key, fragment)])
            elif key not in _KEYS_OF_A_FRAGMENT:
                message = f"an include takes only `steps` and `vars`, so `{key}` would be lost"
                advice = "move the shared steps to a fragment that both recipes include"
                self._report([Problem(message, advice, fragment.key_span(key))])
            elif key == "game" and parse_text(node).lower() != self.language.game:
                raise Invalid(f"this is not a recipe for {self.language.game}", span=node.span)
        return fragment


def parse_vars(node: Node) -> Map:
    """Returns the mapping under `vars` or `matrix`, with its templates parsed."""
    if nodes.is_null(node):
        return Map(node.span)
    return parse_templates(require_mapping(node, "a mapping", "write name: value"))


def check_var_names(names: Mapping[str, Span], language: Language) -> None:
    """Raises Invalid with a problem for each name that is a keyword, a read or the like."""

    def check_name(name: str) -> None:
        if not name.isidentifier() or name.lower() in _KEYWORDS:
            advice = "use letters, digits and _, and no word of the language"
            raise Invalid(f'"{name}" can\'t be the name of a var', advice, names[name])
        if name in reserved_names(language) and not language.lets_var_hide(name):
            message = f'a var can\'t be named "{name}", which is the name of a read or function'
            raise Invalid(message, f"call it something like my_{name}", names[name])

    parse_each(check_name, names)


def _bind_include_parameters(include: Instruction, given: Node, file: str) -> None:
    """Matches an include's `with` to the vars of its file. Raises for unknown or missing ones."""
    declared, given = include.defaults, require_mapping(given, "a mapping", "write {name: value}")
    not_given = declared.without(*given.entries)
    lacking = [name for name, node in not_given.entries.items() if nodes.is_omitted(node)]
    include.parameters = (*given.entries, *lacking)
    include.defaults = not_given.without(*lacking)
    include.value_count += limits.count_values(not_given)
    problems = [
        Problem(
            f'{file} has no var "{name}"',
            suggest(name, declared.entries) or "list it under that file's `vars`",
            given.key_span(name),
        )
        for name in list(given.entries)[: limits.PROBLEMS]
        if name not in declared.entries
    ]
    # An unknown name is most likely the lacking one, mistyped.
    problems = problems or [
        Problem(f"{file} needs a value for `{name}`", f"add `with: {{{name}: …}}`")
        for name in lacking
    ]
    if problems:
        raise Invalid.of(problems)


def _split_step(item: Node, language: Language) -> _StepParts:
    _refuse_folded_steps(item, language)
    if isinstance(item, Map) and item.entries:
        return _split_step_written_as_mapping(item, language)
    if isinstance(item, Scalar) and not nodes.is_null(item):
        return _split_step_written_as_text(item, language)
    advice = "write `- launch`, `- time:noon` or `- time: noon`"
    raise Invalid("this item is not a step", advice, item.span)


def _refuse_folded_steps(item: Node, language: Language) -> None:
    """Raises Invalid if YAML joined a line that looks like a step or an option to a text above."""
    # Under `- say:hi`, a line `assert:diag.day` would be said and not checked.
    for value in item.entries.values() if isinstance(item, Map) else [item]:
        for line in value.folded if isinstance(value, Scalar) else ():
            word, colon, _ = line.text.lstrip(" -").partition(":")
            # After `key: `, a lone word is more likely the end of a sentence.
            if word.lower() in language.steps and (colon or value is item):
                advice = "start each step with a dash of its own; if it is text, put it in quotes"
            elif word in OPTION_KEYS and colon:
                advice = "write `step: value` and `option: value`, lined up and with the spaces"
            else:
                continue
            message = f"YAML joins this `{word}` to the line above"
            raise Invalid(message, advice, nodes.narrow_span(line, word))


def _split_step_written_as_text(item: Scalar, language: Language) -> _StepParts:
    beside = Map(item.span)
    request = _move_side_to_options(item, beside)
    head, colon, rest = request.text.partition(":")
    key = request.part(0, len(head))
    kind = language.steps.get(key.text.lower())
    if kind is None:
        raise _unknown_step_error(key.text, key.span, language)
    if colon and not rest.strip():
        raise Invalid("nothing follows this colon", f"write {language.example_of(kind)}", item.span)
    argument = request.part(len(head) + 1) if colon else Scalar(key.span)
    return kind, key.span, replace(argument, comment=item.comment), beside


def _split_step_written_as_mapping(item: Map, language: Language) -> _StepParts:
    keys = [key for key in item.entries if key in language.steps]
    if len(keys) > 1:
        message = f"there are two steps in one item: `{keys[0]}` and `{keys[1]}`"
        raise Invalid(message, "start each step with a dash of its own", item.key_span(keys[1]))
    if not keys:
        for key in item.without(
            *OPTION_KEYS, "for", "steps", "with", "may_be_empty", "until"
        ).entries:
            raise _unknown_step_error(key, item.key_span(key), language)
        advice = "options stand below their step's key, lined up with it and with no dash"
        raise Invalid("this item has options but no step", advice, item.span)
    kind, argument = language.steps[keys[0]], item.entries[keys[0]]
    beside = replace(item.without(keys[0]), key_spans=dict(item.key_spans))
    if kind.takes_payload and isinstance(argument, Scalar):
        argument = _move_side_to_options(argument, beside)
    if kind.takes_steps_inside() and isinstance(argument, Map) and "steps" in argument.entries:
        if "steps" in beside.entries:
            raise Invalid("this step has `steps` twice", "keep one", argument.key_span("steps"))
        beside.add("steps", argument.entries["steps"], argument.key_span("steps"))
        argument = argument.without("steps")
    return kind, item.key_span(keys[0]), argument, beside


def _move_side_to_options(text: Scalar, beside: Map) -> Scalar:
    """Returns the text without its `@side`, which is added to `beside` as the option `side`."""
    # This is done before templates are filled in, so that a var's text can't choose the side.
    head, at, _ = text.text.partition("@")
    if not at:
        return text
    side = text.part(len(head) + 1)
    if "side" in beside.entries:
        raise Invalid("this step has both @ and `side`", "keep one", side.span)
    beside.add("side", side, side.span)
    return text.part(0, len(head))


def _unknown_step_error(word: str, span: Span, language: Language) -> Invalid:
    if "：" in word and (mistake := find_mistake_on_line(span)):
        return Invalid.of([mistake])
    name = word.replace(":", " ").replace("@", " ").partition(" ")[0]
    if kind := language.steps.get(name):
        advice = f"a colon follows the step's name, as in `{language.example_of(kind)}`"
    elif name.lower() in _STEP_NAMES_OF_OTHER_TOOLS:
        advice = f"did you mean {_STEP_NAMES_OF_OTHER_TOOLS[name.lower()]}?"
    elif word.isdigit():
        advice = "inside [ ], a comma starts a new item; put the step in quotes"
    else:
        advice = suggest(word, language.steps, list_up_to=0) or "`tmlrun steps` lists them"
    return Invalid(f'there is no step "{word[:80]}"', advice, span)


def keys_beside(kind: type[Step]) -> list[str]:
    """Returns the options and fields that may stand beside the key of this kind of step."""
    options = [key for key in OPTION_KEYS if key in kind.options or key not in Step.options]
    if kind.key in _STEPS_WITHOUT_XFAIL:
        options.remove("xfail")
    # Both are for a step that the game may refuse, and neither is for a check.
    if "retry" not in options:
        options.remove("optional")
    return [*options, *kind.beside]


def _find_misplaced_keys(kind: type[Step], beside: Map) -> list[Problem]:
    allowed = keys_beside(kind)
    problems = []
    for key in beside.without(*allowed).entries:
        if key == "retry" and kind.is_check:
            advice = "trying a check again would hide a failure; use `wait_until`"
        elif key == "xfail":
            advice = "no bug can show here; put it on the check or the step that fails"
        elif key in ("when", "unless"):
            advice = "did you mean if?"
        elif key in kind.field_keys() and not kind.only_short:
            advice = f"it goes inside the step's mapping: `{kind.key}: {{{key}: …}}`"
        else:
            advice = suggest(key, allowed)
        message = f'`{kind.key}` has no option "{key}"'
        problems.append(Problem(message, advice, beside.key_span(key)))
    return problems
