name: Every client sees the same firefly
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: multiplayer, world: blank, configs: {Glitchwood/Bugs: {Desync: "{{ bug }}"}}}
  - join: {new: Second}
  - spawn: Glitchwood/Firefly
  - name: both clients have the same data for it
    assert: >-
      (client.find(npc='Glitchwood/Firefly') | one).synced
      == (side('Second').find(npc='Glitchwood/Firefly') | one).synced
