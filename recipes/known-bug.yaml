# yaml-language-server: $schema=../schemas/recipe.schema.json
name: Expected refusals and known bugs
description: What should be refused, and a repro that turns red once its bug is fixed.
fallback: sim
steps:
  - launch
  - spawn: Zombie
    side: client
    refused: server

  # The scenario ends here as `xfailed`, with exit code 0. If the check ever passes, it fails.
  - assert: count(npc='Guide') == 2
    xfail: an example; there is only ever one Guide
