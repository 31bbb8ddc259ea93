name: The town NPC sells a workbench, and a staff after the boss
mods: [ExampleMod]
steps:
  - launch: {mode: server, world: blank}
  - assert:
      - (shop('ExampleMod/ExamplePerson', item='ExampleMod/ExampleWorkbench') | one).price == 15
      - (shop('ExampleMod/ExamplePerson', item='ExampleMod/ExampleStaff') | one).conditions | length == 1
