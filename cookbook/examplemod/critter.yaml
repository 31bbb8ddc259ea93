name: The critter dies without an exception
mods: [ExampleMod]
steps:
  - launch: server
  - spawn: ExampleMod/ExampleCritterNPC
  - kill: ExampleMod/ExampleCritterNPC
    xfail: in 2024.09, HitEffect looks up gore, which a server doesn't have
