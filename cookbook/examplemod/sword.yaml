name: The sword sets an enemy on fire
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - arena
  - time: midnight
  - set_player: {god: true}
  - give: ExampleMod/ExampleSword
  - spawn: {npc: ArmoredSkeleton, at: [~8, ~-1]}
  - fight: {npc: ArmoredSkeleton, item: ExampleMod/ExampleSword}
    until: events('npc_hit') | length > 0
  - wait: 70 ticks
  - set: {enemy: "{{ find(npc='ArmoredSkeleton') | one }}"}
  - name: it has lost more life than the blows took
    assert: enemy.life_max - enemy.life > events('npc_hit') | sum(attribute='damage')
