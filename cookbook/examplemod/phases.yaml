name: The boss drops its shield with its last minion, and then attacks faster as it weakens
mods: [ExampleMod]
vars: {minion: ExampleMod/MinionBossMinion, eye: ExampleMod/MinionBossEye}
steps:
  - launch: {mode: bot, world: blank, speed: max}
  - set_player: {god: true}
  # With this stone the player picks up no coins, which would need a client: see coin.yaml.
  - give: EncumberingStone
  - spawn: {npc: ExampleMod/MinionBossBody, at: [~0, ~-20]}
    as: boss
  - wait_until: count(npc=minion) == 15
  - set: {minions: "{{ find(npc=minion) }}"}
  - despawn: "{{ minions[1:] }}"
  - holds: (find(npc=boss) | one).invulnerable and (find(npc=boss) | one).local_ai[0] == 1
    for: 1s
  - kill: "{{ minions[0] }}"
  - wait_until: not (find(npc=boss) | one).invulnerable
  - wait: 10s
  - set: {healthy: "{{ events('projectile_spawned', name=eye) | length }}"}
  - set_npc: {npc: "{{ boss }}", life: 30%}
  - wait: 10s
  - assert: events('projectile_spawned', name=eye) | length - healthy > 2 * healthy > 0
  - name: below half of its life, it can't be set on fire
    buff: {buff: OnFire, npc: "{{ boss }}"}
    refused: immune
