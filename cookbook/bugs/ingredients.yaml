name: Every ingredient of the charm can be had
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: server, world: blank, configs: {Glitchwood/Bugs: {Unobtainable: "{{ bug }}"}}}
  - for_each: "{{ (crafting('Glitchwood/BarkCharm') | one).ingredients | map(attribute='name') }}"
    steps:
      - name: "{{ item }} is made, dropped, sold or found"
        assert: >-
          crafting(item) | length + loot(drops=item) | length
          + shop(item=item) | length + chests(item=item) | length > 0
