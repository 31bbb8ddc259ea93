name: The shield doubles damage, and a double tap dashes
mods: [ExampleMod]
steps:
  - launch: bot
  - arena
  - equip: ExampleMod/ExampleShield
  - assert: player.defense == 1000 and player.damage == 2
  - set: {start: "{{ player.position.x }}"}
  - press: Right
  - press: Right
  - wait: 40 ticks
  - name: two taps carry the player over five tiles
    assert: player.position.x - start > 5
