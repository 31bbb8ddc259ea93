name: A charm works in every slot
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: singleplayer, world: blank, configs: {Glitchwood/Bugs: {DeadSlot: "{{ bug }}"}}}
  - for_each: [accessory1, accessory5, Glitchwood/CharmSlot]
    steps:
      - reset
      - equip: {item: Glitchwood/BarkCharm, slot: "{{ item }}", prefix: Warding}
      - name: "the charm works in {{ item }}"
        assert: {player: {defense: 6, damage: 1.25}}
