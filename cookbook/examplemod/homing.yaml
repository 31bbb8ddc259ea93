name: The homing shot turns towards a target, and the javelin leaves its debuff
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank, speed: max}
  - spawn: {npc: Zombie, at: [~22, ~-14], still: true, life: 5000}
    as: target
  - shoot: {projectile: ExampleMod/ExampleHomingProjectile, at: [~0, ~-20], velocity: [4, 0], damage: 50}
    as: shot
  - wait_until: (find(projectile=shot) | one).velocity.y > 0.5
  - wait_until: count(projectile=shot) == 0
  - assert:
      events('npc_hit') | one:
        {projectile: ExampleMod/ExampleHomingProjectile, damage_class: ranged, player: Tester, minion: false}
  - shoot: {projectile: ExampleMod/ExampleJavelinProjectile, at: [~18, ~-15], aim: [~22, ~-15]}
  - wait_until: "'ExampleMod/ExampleJavelinDebuff' in (find(npc=target) | one).buffs"
  - wait_until: (find(npc=target, fields='lifeRegen') | one).lifeRegen < 0
  - assert: (find(npc=target) | one).position.y == world.spawn.y - 14
