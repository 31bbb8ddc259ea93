# yaml-language-server: $schema=../schemas/recipe.schema.json
name: Two players see the same world
description: A further client, and reading from each side.
fallback: sim
steps:
  - launch: {player: {new: Host}}
  - join: {new: Guest}
  - assert: players | map(attribute='name') | list == ['Host', 'Guest']

  # No read is older than the last change, on whichever side, so there is nothing to wait for.
  - weather: storm
  - assert: side('Host').diag.raining and side('Guest').diag.raining
  - say: hello from the guest
    side: Guest
  - assert: "'hello from the guest' in side('Host').chat"

  - leave: Guest
  - assert: players | length == 1
