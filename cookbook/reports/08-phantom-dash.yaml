name: A player who walks with the example shield is not seen to dash
description: https://github.com/tModLoader/tModLoader/issues/2060
mods: [ExampleMod]
steps:
  - launch: {mode: multiplayer, world: blank, player: {new: Walker}}
  - join: {new: Watcher}
  - arena: {width: 200}
  - equip: ExampleMod/ExampleShield
  - press: Right
    steps:
      - name: a walk is 3 pixels a tick, and the dash 10
        holds: side('Watcher').player('Walker').velocity.x < 5
        for: 180 ticks
      - assert: side('Watcher').player('Walker').velocity.x > 0
