name: The thicket leaves the dungeon alone
description: https://github.com/InfernumTeam/InfernumModePublic/issues/20
mods: [Overgrowth]
vars: {bug: false}
steps:
  - launch: {mode: server, world: {new: Thicket}, configs: {Overgrowth/Bugs: {EatsTheDungeon: "{{ bug }}"}}}
  - name: the thicket reaches the dungeon
    assert: count(tile='Overgrowth/Bramble', area=landmark('dungeon').area) > 0
  - name: none of it is inside
    assert: count(tile='Overgrowth/Bramble', wall='dungeon') == 0
