name: Bunnies
fallback: sim
steps:
  - launch: server
  - spawn: Bunny,2
  - assert: count(npc='Bunny') == 3
