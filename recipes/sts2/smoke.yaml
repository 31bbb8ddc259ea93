name: The mod loads and the bridge answers
description: Builds, deploys and restarts, then checks the ping, the context and the actions.
game: sts2
fallback: sim
steps:
  # Stays at the menu, so that it also works without a saved run.
  - launch: {continue: false}
  - assert: context.is_stable
  - exec: continue_game
    if: context.state_type == 'menu' and state.menu.can_continue
  - wait_until: player_ready and actions | length > 0
    if: run is not none
  - assert: actions | where(action_type='continue_game') | length == 0
