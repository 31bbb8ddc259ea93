name: A shrine keeps its charge across a restart
mods: [Glitchwood]
vars: {bug: false}
steps:
  - launch: {mode: server, world: blank, configs: {Glitchwood/Bugs: {LostEntity: "{{ bug }}"}}}
  - arena
  - place: {tile: Glitchwood/Shrine, at: [~3, ~-1]}
  - set: {before: "{{ tile(['~3', '~-1']).entity.data }}"}
  - restart: {save: true}
  - name: the tile entity is still there
    assert: tile(['~3', '~-1']).entity is not none
  - assert: tile(['~3', '~-1']).entity.data == before
