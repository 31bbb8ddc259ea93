"""Takes a list item apart into a step's key, its value and what stands beside it."""

from dataclasses import dataclass, replace

from tmlrun.problems import Problem, Span, suggest
from tmlrun.recipe import slips
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, is_empty, narrow
from tmlrun.recipe.step import OPTION_KEYS, Language, Step

_CALLED_ELSEWHERE = {
    **dict.fromkeys(["check", "expect", "verify"], "assert"),
    **dict.fromkeys(["sleep", "delay", "pause"], "wait"),
    **dict.fromkeys(["echo", "print", "log"], "note"),
    "loop": "repeat or for_each",
    "screenshot": "shot",
    "start": "launch",
}
# They neither check nor change the game, nor let time pass, so no bug can show at them.
_INERT = ("set", "note", "assume")


@dataclass
class Spelled:
    kind: type[Step]
    key_span: Span
    argument: Node
    beside: Map


def take_apart(item: Node, language: Language) -> Spelled:
    _refuse_folded_steps(item, language)
    if isinstance(item, Map) and item.entries:
        spelled = _mapping(item, language)
        if spelled.kind.takes_payload and isinstance(spelled.argument, Scalar):
            spelled.argument = _without_address(spelled.argument, spelled.beside)
        if spelled.kind.takes_steps_inside() and isinstance(spelled.argument, Map):
            spelled.argument = _without_steps(spelled.argument, spelled.beside)
        return spelled
    if isinstance(item, Scalar) and not is_empty(item):
        return _payload(item, language)
    raise Invalid(
        "this item is not a step", "write `- launch`, `- time:noon` or `- time: noon`", item.span
    )


def _refuse_folded_steps(item: Node, language: Language) -> None:
    """Under `- say:hi`, a line `assert:diag.day` would be said and not checked."""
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
            raise Invalid(f"YAML joins this `{word}` to the line above", advice, narrow(line, word))


def _payload(item: Scalar, language: Language) -> Spelled:
    beside = Map(item.span)
    request = _without_address(item, beside)
    head, colon, rest = request.text.partition(":")
    key = request.part(0, len(head))
    kind = language.steps.get(key.text.lower())
    if kind is None:
        raise _unknown_step(key.text, key.span, language)
    if colon and not rest.strip():
        raise Invalid("nothing follows this colon", f"write {kind.example}", item.span)
    argument = request.part(len(head) + 1) if colon else Scalar(key.span, "", None)
    return Spelled(kind, key.span, replace(argument, comment=item.comment), beside)


def _without_address(payload: Scalar, beside: Map) -> Scalar:
    """Split before templates are filled in, so that a var's text can't choose the side."""
    head, at, _ = payload.text.partition("@")
    if not at:
        return payload
    address = payload.part(len(head) + 1)
    if "side" in beside.entries:
        raise Invalid("this step has both @ and `side`", "keep one", address.span)
    beside.entries["side"], beside.key_spans["side"] = address, address.span
    return payload.part(0, len(head))


def _without_steps(inside: Map, beside: Map) -> Map:
    if "steps" in inside.entries:
        if "steps" in beside.entries:
            raise Invalid("this step has `steps` twice", "keep one", inside.key_span("steps"))
        beside.entries["steps"] = inside.entries["steps"]
        beside.key_spans["steps"] = inside.key_span("steps")
    return inside.without("steps")


def _mapping(item: Map, language: Language) -> Spelled:
    keys = [key for key in item.entries if key in language.steps]
    if len(keys) > 1:
        raise Invalid(
            f"there are two steps in one item: `{keys[0]}` and `{keys[1]}`",
            "start each step with a dash of its own",
            item.key_span(keys[1]),
        )
    beside_keys = (*OPTION_KEYS, "for", "steps", "with", "may_be_empty")
    others = [key for key in item.entries if key not in beside_keys]
    if not others and not keys:
        raise Invalid(
            "this item has options but no step",
            "options stand below their step's key, lined up with it and with no dash",
            item.span,
        )
    if not keys:
        raise _unknown_step(others[0], item.key_span(others[0]), language)
    beside = item.only(*(key for key in item.entries if key != keys[0]))
    beside.key_spans = dict(beside.key_spans)
    return Spelled(language.steps[keys[0]], item.key_span(keys[0]), item.entries[keys[0]], beside)


def _unknown_step(word: str, span: Span, language: Language) -> Invalid:
    if "：" in word and (slip := slips.on_line(span)):
        return Invalid.of([slip])
    verb = word.replace(":", " ").replace("@", " ").partition(" ")[0]
    if verb in language.steps:
        advice = f"a colon follows the step's name, as in `{language.steps[verb].example}`"
    elif verb.lower() in _CALLED_ELSEWHERE:
        advice = f"did you mean {_CALLED_ELSEWHERE[verb.lower()]}?"
    elif word.isdigit():
        advice = "inside [ ], a comma starts a new item; put the step in quotes"
    else:
        advice = suggest(word, language.steps, list_up_to=0) or "`tmlrun steps` lists them"
    return Invalid(f'there is no step "{word[:80]}"', advice, span)


def keys_beside(kind: type[Step]) -> list[str]:
    options = [key for key in OPTION_KEYS if key in kind.options or key not in Step.options]
    return [key for key in (*options, *kind.beside) if key != "xfail" or kind.key not in _INERT]


def misplaced_keys(spelled: Spelled) -> list[Problem]:
    kind, beside = spelled.kind, spelled.beside
    allowed = keys_beside(kind)
    problems = []
    for key in beside.entries:
        if key in allowed:
            continue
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
        problems.append(
            Problem(f'`{kind.key}` has no option "{key}"', advice, beside.key_span(key))
        )
    return problems
