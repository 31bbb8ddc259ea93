name: A boss stays while one player lives
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: multiplayer, world: blank, configs: {Glitchwood/Bugs: {BossLeaves: "{{ bug }}"}}}
  - join: {new: Second}
  - spawn: Glitchwood/ElderOak
  - set: {victim: "{{ (find(npc='Glitchwood/ElderOak') | one).target }}"}
  - die:
    side: "{{ victim }}"
  - name: the boss fights on
    holds: count(npc='Glitchwood/ElderOak') == 1
    for: 30 ticks
