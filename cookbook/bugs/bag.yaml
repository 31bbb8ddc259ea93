name: A bag gives its loot in multiplayer
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: multiplayer, world: blank, configs: {Glitchwood/Bugs: {EmptyBag: "{{ bug }}"}}}
  - give: Glitchwood/Pouch
  - open: Glitchwood/Pouch
  - name: the loot reaches the inventory
    wait_until: carried('Glitchwood/Amber') == 5
    timeout: 3s
