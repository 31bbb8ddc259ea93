name: The mod's mana crystal still counts after leaving the world
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - speed: 8
  - give: {item: ManaCrystal, count: 9}
  - give: ExampleMod/ExampleManaCrystal
  - name: it can't be used before the game's own crystals
    use: ExampleMod/ExampleManaCrystal
    refused: did not use
  - repeat: 9
    steps:
      - use: ManaCrystal
  - use: ExampleMod/ExampleManaCrystal
  - assert: player.mana_max == 210
  - reenter
  - assert:
      - player.mana_max == 210
      - saved('ExampleMod/ExampleStatIncreasePlayer').exampleManaCrystals == 1
