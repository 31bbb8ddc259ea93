name: The potion's buff gives ten defense
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - give: ExampleMod/ExampleBuffPotion
  - use: ExampleMod/ExampleBuffPotion
  - assert:
      - carried('ExampleMod/ExampleBuffPotion') == 0
      - has_buff('ExampleMod/ExampleDefenseBuff')
      - player.defense == 10
