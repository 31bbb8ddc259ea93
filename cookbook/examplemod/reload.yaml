name: The mod unloads cleanly, and works when it is back
mods: [ExampleMod]
steps:
  - launch: {mode: server, world: blank}
  - reload_mods:
    as: reloaded
  - assert: reloaded.in_memory == []
  - spawn: ExampleMod/ExampleCritterNPC
  - assert: count(npc='ExampleMod/ExampleCritterNPC') == 1
