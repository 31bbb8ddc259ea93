name: A champion stays when one of two players dies
description: >-
  https://github.com/Fargo-Team/FargosSoulsMod/issues/481. The bug shows only sometimes, so a pass
  is weak evidence.
mods: [FargowiltasSouls]
vars: {boss: FargowiltasSouls/TimberChampion}
steps:
  - launch: {mode: multiplayer, world: blank}
  - join: {new: Second}
  - repeat: 5
    steps:
      - reset
      - arena: {width: 200}
      - set_player: {god: true}
      - set_player: {god: true}
        side: Second
      - spawn: {npc: "{{ boss }}", at: [~30, ~-5]}
      - wait: 120 ticks
      - set: {victim: "{{ (find(npc=boss) | first).target }}"}
      - set_player: {god: false}
        side: "{{ victim }}"
      - die:
        side: "{{ victim }}"
      - holds: count(npc=boss) > 0
        for: 10s
