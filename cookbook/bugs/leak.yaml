name: Entering a world again adds no prayers
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: singleplayer, world: blank, configs: {Glitchwood/Bugs: {Leak: "{{ bug }}"}}}
  - arena
  - place: {tile: Glitchwood/Shrine, at: [~2, ~-1]}
  - interact: [~2, ~-1]
  - assert: saved('Glitchwood/Prayers').names | length == 1
  - reenter
  - name: there is still one prayer
    assert: saved('Glitchwood/Prayers').names | length == 1
