name: A resource is capped, a boss's flag is set, and Mod.Call tells of both
mods: [ExampleMod]
steps:
  - launch: {mode: singleplayer, world: blank}
  - set_state: {ExampleMod/ExampleResourcePlayer: {exampleResourceMax: 40, exampleResourceCurrent: 90}}
  - assert: state('ExampleMod/ExampleResourcePlayer').exampleResourceCurrent == 40
  - set_state: {ExampleMod/DownedBossSystem: {downedMinionBoss: true}}
  - call: {mod: ExampleMod, args: [downedMinionBoss]}
    as: downed
  - assert: downed and saved('ExampleMod/DownedBossSystem').downedMinionBoss == 1
  - call: {mod: ExampleMod, args: [setMinionCount, true]}
  - name: the config's field is read only as the mod loads
    set_state: {ExampleMod/ExampleModConfig: {WeaponWithGrowingDamageToggle: true}}
    refused: configs
