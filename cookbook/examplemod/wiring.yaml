name: A signal turns the lamp off and on again
mods: [ExampleMod]
vars: {lamp: ["~5", "~-1"]}
steps:
  - launch: {mode: server, world: blank}
  - place: {tile: ExampleMod/ExampleLamp, at: "{{ lamp }}"}
  - wire: [~0, ~-1, 6, 1]
  - for_each: [18, 0]
    steps:
      - trip: [~0, ~-1]
      - assert: tile(lamp, fields='TileFrameX').TileFrameX == item
