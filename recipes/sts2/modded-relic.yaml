name: A modded relic pays out and the room flow survives
game: sts2
fallback: sim
vars: {relic: GILDED_PURSE, payout: 25}
steps:
  # For your own relic: a copy of the save folder, taken in a fight that one attack wins.
  - launch: {save: saves/relic}
  - assert: relic in player.relic_ids
  - set: {before: "{{ player }}"}
  - play: STRIKE_IRONCLAD
  - wait_until: context.state_type == 'rewards'
  - assert:
      - choices | where(type='gold') | length == 1
      - choices | where(type='card') | length == 1
  - choose: {type: gold}
  - assert: player.gold == before.gold + payout
  - choose: {type: card}
  - assert: context.state_type == 'card_reward' and choices | length == 4
  - choose: 0
  - assert: player.deck_count == before.deck_count + 1 and context.state_type == 'rewards'
  - proceed
  - assert: context.state_type == 'map' and choices | length > 0
