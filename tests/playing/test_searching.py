"""Searches of the whole world, landmarks, texts and tooltips, on the stand-in or a real server."""

import pytest

SEARCHES = """
mods: [Overgrowth]
steps:
  - launch: {mode: bot, world: blank}
  - assert: count(tile='GoldBrick') == 0 and find(tile='GoldBrick') == []
  - assert: tiles(tile='GoldBrick').bounds is none
  - settile: {tile: GoldBrick, area: [700, 100, 3, 2]}
  - settile: {tile: GoldBrick, area: [50, 90, 1, 1]}
  - settile: {tile: Overgrowth/Bramble, area: [600, 100, 2, 1]}
  - liquid: {kind: honey, area: [701, 99, 1, 1]}
  - assert: count(tile='GoldBrick') == 7 and count(tile=['GoldBrick', 'Overgrowth/Bramble']) == 9
  - assert: count(tile='GoldBrick', area=[0, 0, 701, 101]) == 2
  - assert: count(tile='GoldBrick', wall='none') == 7 and count(tile='GoldBrick', wall='all') == 0
  - assert: count(tile='all') + count(tile='none') == 840 * 600 == tiles().total
  - assert: count(liquid='honey') > 0 and count(liquid='honey', tile='all') == 0
  - assert: count(liquid=['water', 'lava']) == 0
  - assert: tiles(tile='GoldBrick').bounds == [50, 90, 653, 12]
  - assert: tiles(tile=['GoldBrick', 0]).GoldBrick == 7 and tiles(tile='GoldBrick').Dirt == 0
  - assert: find(tile='GoldBrick') | length == 7
  - assert: (find(tile='GoldBrick') | first).tile == [700, 101]
  - assert: (find(tile='GoldBrick', near=[0, 0]) | first).tile == [50, 90]
  - assert: >-
      find(tile='Dirt', near=[10, 0], limit=3) | map(attribute='tile')
      == [[10, 300], [9, 300], [11, 300]]
  - assert: landmark('underworld').area == [0, 401, 840, 199]
  - settile: {tile: SnowBlock, area: [100, 100, 50, 40]}
  - settile: {tile: SnowBlock, area: [500, 100, 2, 1]}
  - name: stray tiles are no part of a biome
    assert: landmark('snow').area == [100, 100, 50, 40] and landmark('snow').tile == [124, 119]

  - assert: text('Mods.Overgrowth.Origin') == 'Found in the thicket'
  - assert: text('Mods.Overgrowth.Origin', 'de-DE') == 'Found in dem Dickicht'
  - assert: text('Mods.Overgrowth.Place', 'fr-FR') == 'the thicket' == text('Mods.Overgrowth.Place')
  - set: {lacking: "{{ texts('de-DE') | where(missing=true) | map(attribute='key') }}"}
  - assert: "'Mods.Overgrowth.Origin' in lacking"
  - for_each: [Place, Alias, Empty]
    steps:
      - assert: "'Mods.Overgrowth.' ~ item not in lacking"
  - assert: (texts() | where(is_key=true) | one).key == 'Mods.Overgrowth.Forgotten'
  - assert: "'Found in the thicket' in tooltip('Overgrowth/ThornRing')"
  - assert: "'Prickly' in tooltip('Overgrowth/ThornRing')"
"""
# Each of these would be true if it were answered from a part, or from nothing.
NO_ANSWER = {
    "find(tile='Dirt') | length == 1000": "lists 1,000 of the",
    "landmark('dungeon').area != []": 'the world "Blank" has no dungeon',
    "count(tile='Overgrowth/Brambel') == 0": "Overgrowth/Bramble",
    "text('Mods.Overgrowth.Plaec') != ''": "Mods.Overgrowth.Place",
    "texts(mod='Overgrown') == []": "is not loaded",
    "'Prickly' not in tooltip('Overgrowth/ThornRing')": "this tooltip needs a client",
}


@pytest.fixture
def mods():
    return ["Overgrowth"]


@pytest.mark.slow
def test_searches_texts_and_tooltips(project, play_on_any_game):
    result = play_on_any_game(project.write("recipe.yaml", SEARCHES), "--bot")
    assert result.code == 0, result


@pytest.mark.slow
def test_what_has_no_whole_answer_is_an_error(project, play_on_any_game):
    launch = "{mode: bot, world: blank, configs: {Overgrowth/Bugs: {ClientOnlyLine: true}}}"
    checks = "".join(f'  - assert: "{check}"\n' for check in NO_ANSWER)
    recipe = f"mods: [Overgrowth]\nsteps:\n  - launch: {launch}\nfinally:\n{checks}"
    result = play_on_any_game(project.write("recipe.yaml", recipe), "--bot")
    assert "passed" not in [status for _, status in result.steps[1:]], result
    for words in NO_ANSWER.values():
        assert words in result.stdout, result


@pytest.mark.slow
def test_a_multiplayer_client_never_answers_for_the_world(project, play):
    recipe = """
mods: [Overgrowth]
steps:
  - launch: multiplayer
  - assert: count(wall='dungeon', tile='Overgrowth/Bramble') == 0 and count(wall='dungeon') == 2000
  - assert: landmark('dungeon').area == [760, 250, 39, 100]
  - assert: landmark('dungeon').tile == [770, 250]
  - assert: (find(wall='BlueDungeonUnsafe', limit=1) | one).wall == 'BlueDungeonUnsafe'
  - assert: tile([770, 260]).wall == 'BlueDungeonUnsafe' and tile([0, 0]).wall == ''
  - assert: world.width == 4200 and world.height == 1200 and world.evil == 'corruption'
  - assert: client.count(tile='Grass', area=['~0', '~0', 5, 5]) == 5
  - assert: "'3 defense' in tooltip('Overgrowth/ThornRing')"
  - assert: client.count(wall='dungeon') == 0
"""
    result = play(project.write("recipe.yaml", recipe))
    assert [status for _, status in result.steps[:-1]] == ["passed"] * 9, result
    assert result.code != 0
    assert "holds only the tiles near its player" in result.stdout
