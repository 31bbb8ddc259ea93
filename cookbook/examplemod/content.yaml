name: Every accessory can be worn, and every ModPlayer can be read
mods: [ExampleMod]
steps:
  - launch: {mode: singleplayer, world: blank}
  - assert: (content('npc') | where(boss=true) | one).name == 'ExampleMod/MinionBossBody'
  - for_each: "{{ content('item') | where(equip='accessory') }}"
    steps:
      - equip: {item: "{{ item.name }}", slot: accessory1}
      - assert: (player.equipment | where(slot='accessory1') | one).name == item.name
  - for_each: "{{ content('player') }}"
    steps:
      - name: "{{ item.name }}"
        note: "{{ state(item.name) }}"
