name: The potion's buff gives ten defense, until it runs out
mods: [ExampleMod]
steps:
  - launch: bot
  - give: ExampleMod/ExampleBuffPotion
  - use: ExampleMod/ExampleBuffPotion
  - assert:
      - carried('ExampleMod/ExampleBuffPotion') == 0
      - has_buff('ExampleMod/ExampleDefenseBuff')
      - player.defense == 10
  - speed: 64
  - wait_until: not has_buff('ExampleMod/ExampleDefenseBuff')
    timeout: 2m
  - assert: player.defense == 0
