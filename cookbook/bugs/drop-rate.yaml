name: Saplings drop amber one time in four
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: server, world: blank, configs: {Glitchwood/Bugs: {RareDrop: "{{ bug }}"}}}
  - seed: 1
  - repeat: 5
    steps:
      - spawn: {npc: Glitchwood/Sapling, count: 100}
      - kill: Glitchwood/Sapling
  - name: a quarter of 500 kills drop it
    assert: rate_is(events('item_dropped', name='Glitchwood/Amber') | length, 500, 0.25)
