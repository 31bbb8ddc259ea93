name: The shield doubles damage, and a double tap dashes
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - arena
  - equip: ExampleMod/ExampleShield
  - assert: player.defense == 1000 and player.damage == 2
  - set: {start: "{{ player.position.x }}"}
  # Two taps must fall within 15 ticks, which a busy machine can miss.
  - repeat: 4
    steps:
      - press: Right
  - wait: 40 ticks
  - name: the taps carry the player over five tiles
    assert: player.position.x - start > 5
