mods: [Glitchwood]
steps:
  - launch: server
  - set:
      charm: "{{ crafting('Glitchwood/BarkCharm') | one }}"
      rule: "{{ loot(npc='Glitchwood/Sapling') | one }}"
      offer: "{{ shop('Glitchwood/Forager') | one }}"
  - assert:
      - charm.stations == ['WorkBenches'] and charm.mod == 'Glitchwood'
      - charm.ingredients | map(attribute='stack') == [8, 1]
      - rule.name == 'Glitchwood/Amber' and rule.chance == 0.25
      - (loot(item='Glitchwood/Pouch') | one).min == 2
      - (loot(drops='Wood') | one).bag == 'Glitchwood/Pouch'
      - offer.name == 'Glitchwood/Acorn' and offer.conditions == ['In Hardmode']
      - info(buff='Poisoned').debuff and not info(buff='Ironskin').debuff
      - info(item='Glitchwood/Amber').max_stack == 999 and info(npc='Glitchwood/ElderOak').boss
      - info(tile='Stone').solid and info(projectile=1).name == 'WoodenArrowFriendly'

  - kill: Glitchwood/Sapling
    refused: there is no Glitchwood/Sapling
  - spawn: Glitchwood/Sapling,2
  - strike: Glitchwood/Sapling,12
    as: hit
  - assert: hit.damage == 20 and hit.killed == 0
  - spawn: BlueSlime
  - kill: all
    as: slain
  - assert: slain.killed == 3 and (slain.drops | where(name='Gel') | one).stack == 1

  - name: a seed repeats the drops, however many ticks pass
    for_each: [5, 6, 5]
    steps:
      - seed: "{{ item }}"
      - wait: "{{ index * 3 + 1 }} ticks"
      - set: {rolls: "{{ rolls if index > 0 else [] }}"}
      - spawn: Glitchwood/Firefly
      - set: {rolls: "{{ rolls + [(find(npc='Glitchwood/Firefly') | one).synced] }}"}
      - despawn: Glitchwood/Firefly
  - assert: rolls[0] == rolls[2] and rolls[0] != rolls[1]

  - place: {tile: Glitchwood/Shrine, at: [~3, ~-1]}
  - place: {tile: Containers, at: [~6, ~-1]}
  - place: {tile: Containers, at: [~4, ~-1]}
    refused: blocked
  - place: {tile: Stone, at: spawn}
    refused: blocked by Grass
  - liquid: {kind: shimmer, area: [~10, ~-1, 2, 2]}
    refused: blocked by Grass
  - liquid: {kind: shimmer, area: [~10, ~-1, 2, 1]}
  - assert:
      - tile(['~4', '~-1']).entity.name == 'Glitchwood/ShrineEntity'
      - tile(['~11', '~-1']).liquid == 'shimmer' and chests | length == 1
      - chests(item='Torch') | length == 0
  - break: [~4, ~-2]
    as: broken
  - assert: (broken.drops | one).name == 'Glitchwood/Amber' and tile(['~3', '~-1']).empty
  - break: [~4, ~-2]
    refused: there is no tile
  - place: {tile: Glitchwood/Shrine, at: [~3, ~-1]}
  - speed: 64
  - name: a minute of the game passes in far less
    wait: 3600 ticks
    timeout: 30s
  - reset
  - assert:
      - tile(['~3', '~-2']).entity is none and tile(['~3', '~-2']).empty
      - tile(['~11', '~-1']).liquid == 'none' and chests | length == 0
      - count(item='all') == 0
  - place: {tile: Glitchwood/Shrine, at: [~3, ~-1]}
  - arena
  - assert: count(item='all') == 0 and tile(['~3', '~-2']).entity is none
