name: The steps of combat
mods: [Brawl]
vars: {mode: singleplayer}
steps:
  - launch: {mode: "{{ mode }}", world: blank}
  # Choosing among several.
  - spawn: {npc: Brawl/Post, count: 4, at: [~-20, ~0]}
    as: posts
  - set: {rows: "{{ find(npc=posts) }}"}
  - strike: {npc: "{{ rows[1] }}", damage: 10}
  - set_npc: {npc: "{{ rows[2:] }}", life: 10%, ai: [0, 2.5]}
  - buff: {buff: Poisoned, npc: "{{ rows[0] }}"}
  - assert:
      - find(npc='Brawl/Post') | map(attribute='life') == [30, 20, 3, 3]
      - find(npc='all') | where(ai[1] == 2.5) | length == 2
      - (client.find(npc='all') | where(buffs == ['Poisoned']) | one).slot == rows[0].slot
  - kill: "{{ find(npc=posts) | where(life < 5) }}"
  - despawn: "{{ rows[0] }}"
  - assert: (find(npc=posts) | one).life == 20 and count(npc=rows[0]) == 0
  - despawn: all
  # A target that stays put, on every side.
  - spawn: {npc: Brawl/Walker, at: [~20, ~0], still: true, life: 100000}
    as: target
  - wait: 5 ticks
  - set: {seen: "{{ client.find(npc='all') | one }}"}
  - holds:
      - (find(npc=target) | one).position == [world.spawn.x + 20.5, world.spawn.y]
      - (find(npc=seen) | one).position == seen.position
    for: 10 ticks
  - assert: seen.life == seen.life_max == 100000 and (find(npc=target) | one).local_ai[0] == 0
  # What dealt each hit.
  - shoot: {projectile: Brawl/Dart, at: [~20, ~-1], damage: 100}
  - wait_until: events('npc_hit', name='Brawl/Walker') | length == 1
  - assert:
      events('npc_hit') | last: {projectile: Brawl/Dart, item: "", player: Tester, minion: false}
      events('npc_hit') | first: {projectile: "", player: "", damage_class: default}
  - shoot: {projectile: Brawl/Turret, at: [~20, ~-1], ai: [4, 5]}
    as: turret
  - wait_until: events('npc_hit', projectile='Brawl/Dart', minion=true) | length == 1
  - assert:
      find(projectile=turret) | one: {minion: true, hostile: false, ai: [4, 5, 0]}
  - shoot: {projectile: Brawl/Dart, at: [~0, ~-30], aim: [~3, ~-34], speed: 5}
    as: dart
  - assert:
      find(projectile=dart) | one: {velocity: [3, -4], damage_class: Brawl/Brawling}
  - set_npc: {npc: "{{ target }}", still: false}
  - wait_until: (find(npc=target, fields='localAI') | one).localAI[0] > 2
  - despawn: "{{ target }}"
  - spawn: {npc: Brawl/Post, still: true, life: 1000}
  - give: Brawl/Blowpipe
  - use: Brawl/Blowpipe
  - wait_until: events('npc_hit', item='Brawl/Blowpipe', projectile='Brawl/Dart') | length == 1
  - despawn: all
  # Fights that are won.
  - spawn: {npc: Brawl/Post, at: [~2, ~0]}
    as: spared
  - spawn: {npc: Brawl/Post, at: [~-2, ~0]}
    as: foe
  - fight: {npc: "{{ foe }}", item: CopperShortsword}
  - assert:
      - count(npc=foe) == 0 and (find(npc=spared) | one).life == 30
      - (events('npc_hit') | last).item == 'CopperShortsword'
  - despawn: all
  - for_each: [Brawl/Pupa, Brawl/Pauper]
    steps:
      - spawn: {npc: "{{ item }}", at: [~-2, ~0]}
      - fight: "{{ item }}"
        as: won
      - assert: won.killed == 1 and count(npc='all') == 0
  - shoot: Brawl/Spike
  - wait_until: events('player_hurt', projectile='Brawl/Spike', by_npc='') | length > 0
  - reset
  # Stats and the game's own fields.
  - equip: Brawl/Gloves
  - assert:
      - player.crit == 10 and player.endurance == 0.25 and player.life_regen >= 40
      - player.damage == 1 and player(damage_class='Brawl/Brawling').damage == 1.5
      - player(fields=['statLifeMax2', 'HeldItem.damage']).HeldItem.damage == 5
      - player(fields='armor').armor[3] == 'Brawl/Gloves'
      - info(npc='Brawl/Walker', fields='buffImmune').buffImmune[20]
  # Wires.
  - settile: {area: [~14, ~-1, 1, 1], tile: Brawl/Spawner}
  - wire: {area: [~10, ~-1, 5, 1], kind: blue}
  - wire: [~10, ~-1, 1, 2]
  - wire: {area: [~10, ~0, 1, 1], kind: actuator}
  - trip: [~10, ~-1]
  - assert:
      - count(npc='Brawl/Post') == 1
      - client.tile(['~10', '~0'], fields='IsActuated').IsActuated
  - wire: {area: [~10, ~-1, 5, 2], kind: none}
  - trip: [~10, ~-1]
    refused: there is no wire
