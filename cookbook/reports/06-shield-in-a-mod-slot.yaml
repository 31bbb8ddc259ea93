name: A Warding Shield of Cthulhu gives 6 defense in a mod's slot
description: https://github.com/tModLoader/tModLoader/issues/3486
mods: [ExampleMod]
steps:
  - launch: {mode: singleplayer, world: blank}
  - set: {before: "{{ player.defense }}"}
  - equip: {item: EoCShield, slot: ExampleMod/ExampleModAccessorySlot1, prefix: Warding}
  - assert: player.defense == before + 6
