name: The mod unloads without an error, and works when it is back
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - give: ExampleMod/ExampleSword
  - reload_mods
  - assert: carried('ExampleMod/ExampleSword') == 1
  - spawn: ExampleMod/ExampleCritterNPC
  - assert: count(npc='ExampleMod/ExampleCritterNPC') == 1
