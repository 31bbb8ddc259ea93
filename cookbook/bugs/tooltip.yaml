name: The ring's tooltip tells its defense
description: https://github.com/Path-of-Terraria/PathOfTerraria/issues/1492
mods: [Overgrowth]
vars: {bug: false}
steps:
  - launch: {mode: singleplayer, world: blank, configs: {Overgrowth/Bugs: {LostLine: "{{ bug }}"}}}
  - name: the defense is shown
    assert: "'3 defense' in tooltip('Overgrowth/ThornRing')"
