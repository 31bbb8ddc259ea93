name: An owl survives its last phase
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: server, world: blank, configs: {Glitchwood/Bugs: {Throws: "{{ bug }}"}}}
  - spawn: Glitchwood/Owl
  - strike: {npc: Glitchwood/Owl, damage: 70}
  - name: the wounded owl keeps updating
    holds: count(npc='Glitchwood/Owl') == 1
    for: 10 ticks
