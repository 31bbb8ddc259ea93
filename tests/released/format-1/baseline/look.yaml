fallback: sim
steps:
  - launch: singleplayer
  - time: noon
  - shot: {region: topleft, name: corner, baseline: true, tolerance: 5%}
