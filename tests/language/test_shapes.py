"""One shape documents a result, validates a reply and makes its names and rows strict."""

import pytest

from tmlrun.games.tmodloader.session.shapes import POINT
from tmlrun.games.tmodloader.session.validator import TmlValidator
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.shapes import ANY, OneOf, ShapeValidator, describe_shape, numbers

COLOUR = OneOf("a colour", ("red", "green"))
SHAPE = {"id!": 0, "cards": [numbers("cost") | {"colour": COLOUR}], "open": False, "data": ANY}


def test_a_shape_is_described_by_its_fields():
    described = "`id`, `cards` (rows of `cost` and `colour`), `open` and `data`"
    assert describe_shape(SHAPE) == described


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ([], "the reply is a list, not a mapping"),
        ({}, "the reply lacks id"),
        ({"id": None}, "id is nothing, not a number"),
        ({"id": True}, "id is true or false, not a number"),
        ({"id": 1, "open": 0}, "open is a number, not true or false"),
        ({"id": 1, "cards": [3]}, "an item of cards is a number, not a mapping"),
        ({"id": 1, "cards": [{"cost": "2"}]}, "cost is text, not a number"),
    ],
)
def test_a_reply_of_another_shape_is_an_error(reply, reason):
    with pytest.raises(ValueError, match=f"^{reason}$"):
        ShapeValidator(ValueError).validate(reply, SHAPE)


def test_a_mistyped_name_is_an_error_even_with_no_rows_unless_the_game_has_used_it():
    validator = ShapeValidator(ValueError)
    sample = validator.validate({"id": 1, "cards": []}, SHAPE)["cards"].sample
    with pytest.raises(Invalid, match="is not a colour"):
        sample["colour"].check("blue")
    validator.validate({"id": 1, "cards": [{"colour": "blue"}]}, SHAPE)
    sample["colour"].check("blue")


def test_tmodloader_may_report_a_number_that_is_not_finite():
    reply = {"velocity": ["NaN", 0.5], "ai": ["Infinity"], "life": 3}
    shape = {"velocity": POINT, "ai": [0], "life": 0}
    result = TmlValidator(sides=None).validate(reply, shape)
    assert (result["velocity"].x, result["ai"], result["life"]) == ("NaN", ["Infinity"], 3)
