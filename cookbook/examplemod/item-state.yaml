name: Each stack and each projectile has state of its own
mods: [ExampleMod]
steps:
  - launch:
      mode: singleplayer
      world: blank
      configs: {ExampleMod/ExampleModConfig: {WeaponWithGrowingDamageToggle: true}}
  - give: ExampleMod/ExampleSword
  - set: {sword: "{{ player.inventory | where(name='ExampleMod/ExampleSword') | one }}"}
  - set_state: {ExampleMod/WeaponWithGrowingDamage: {experience: 250}}
    of: "{{ sword }}"
  - assert: state('ExampleMod/WeaponWithGrowingDamage', sword).level == 2
  - give: ExampleMod/ExampleJavelin
  - use: {item: ExampleMod/ExampleJavelin, at: [~20, ~-20]}
  - assert: not state(find(projectile='ExampleMod/ExampleJavelinProjectile') | one).IsStickingToTarget
