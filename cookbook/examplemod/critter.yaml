name: The critter dies without an exception
mods: [ExampleMod]
matrix: {mode: [server, bot]}
steps:
  - launch: {mode: "{{ mode }}", world: blank}
  - spawn: ExampleMod/ExampleCritterNPC
  - kill: ExampleMod/ExampleCritterNPC
    xfail: in 2024.09, HitEffect looks up gore, which a server doesn't have
