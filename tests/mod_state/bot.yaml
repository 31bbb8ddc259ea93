mods: [Ledger]
vars: {books: Ledger/Books}
steps:
  - launch: {mode: bot, world: blank}
  - set: {all: "{{ state(books) }}"}
  - name: every kind of value is read, and no code of the mod's runs
    assert:
      - all.Limit == 9 and all.Fixed == 4 and all.inherited == 7 and all.Auto == 5
      - all.Phase in ['Angry', 'Done'] and 'FireBall' in all.Marks and 'Fire' not in all.Marks
      - all.Spot == [1.5, 0.1] and all.Spot.y == 0.1 and all.Tally.At.x == 0
      - all.NotANumber == 'NaN' and all.Big == 9223372036854775806 and all.Bigger == 18446744073709551615
      - all.Maybe is none and all.GamesObject is not none and all.Links[0].Next is none
      - all.Grid == [[1, 2], [3, 4]] and all.ById[3] == 'three' and all.Seen == ['a']
      - all.Computed is defined and all.Missing is undefined and all.GamesNpc.active == false
      - state(books).GetterRuns == 0 and state(books).Kills == 0
      - state('Ledger/Late') | length == 1 and state(books).Kills == 0
  - name: a part that the whole leaves out is given when it is named
    assert:
      - state(books).Medium | sum == 1999000
      - state(books).Huge | length == 1000000 and state(books).Huge[-1] == 0
      - state(books).Many.k59999 == 59999 and state(books).Many.k60000 is undefined
      - state(books).Huge[1000000] is undefined
      - state(books).Ring.Next.Next.Value == 1
      - state(books).Computed == 41
      - state('Ledger/Late').Value == 100
  - assert: state(books).GetterRuns == 1 and state(books).Kills == 100
  - name: classes are told apart
    assert:
      - state('Ledger/North.Twin').Side == 0 and state('Ledger/Ledger.South.Twin').Side is none
      - state('Ledger/Inner').Depth == state('Ledger/Books.Inner').Depth
  - set_state:
      Ledger/Books:
        Kills: 3
        inherited: 8
        Auto: 6
        Clamped: 10
        Phase: Done
        Marks: [Fire, FireBall]
        Spot.x: 2
        Tally: {Count: 4, At: [1, 2]}
        NotANumber: Infinity
        Big: -9223372036854775807
        Bigger: 18446744073709551614
        Maybe: 1
        Title: "0123"
        Timer: 1000
        Links[0].Value: 2
        Medium: [1]
        ById[4]: four
        Seen: [b]
        GamesArray[20]: false
      Ledger/Purse: {Coins: 11}
      Ledger/Options: {Volume: 5}
  - assert:
      state(books):
        {Kills: 3, inherited: 8, Auto: 6, clamped: 10, Phase: Done, Marks: [Fire, FireBall, Both],
         Spot: [2, 0.1], Tally.Count: 4, Tally.At: [1, 2], NotANumber: Infinity, Maybe: 1, Title: "0123",
         Big: -9223372036854775807, Bigger: 18446744073709551614, Medium: [1], Seen: [b]}
  - assert:
      - "state(books).ById == {'3': 'three', '4': 'four'} and state(books).Links[0].Value == 2"
      - state('Ledger/Purse').Coins == 11 and state('Ledger/Purse', player.name).Coins == 11
      - state('Ledger/Options').Volume == 5 and state('Ledger/Options').Changes == 2
  - name: the game's own array is as it was
    assert: info(buff='Poisoned').debuff and not state(books).GamesArray[20]
  - name: a readonly collection that the mod made gets other items
    set_state: {Ledger/Stock: {Ids: [3], "ByName['a'][0]": 2, "ByName['b']": [], "Counts[1]": 5, Names: [b, c]}}
  - assert:
      state('Ledger/Stock'): {Ids: [3], ByName.a: [2], ByName.b: [], Counts: [0, 5], Names: [b, c]}
  - for_each:
      - [{Ledger/Stock: {Ids: [4], "GamesArray[20]": false}}, given this collection by the game]
      - [{Ledger/Stock: {Counts: [1]}}, keeps its 2]
      - [{Ledger/Stock: {Ids: null}}, readonly]
      - [{Ledger/Options: {AtLoad.Value: 2}}, under `configs`]
    steps:
      - set_state: "{{ item[0] }}"
        refused: "{{ item[1] }}"
  - assert: state('Ledger/Stock').Ids == [3] and info(buff='Poisoned').debuff
  - name: a count of tokens is no secret
    assert: state('Ledger/Stock').Tokens - 1000 == 250
  - set_state: {Ledger/Books: {EachTick: true}}
    may_revert: true
  - for_each:
      - [{Limit: 1}, const]
      - [{Fixed: 1}, readonly]
      - [{Computed: 1}, no setter]
      - [{Small: 256}, from 0 to 255]
      - [{Small: 1.5}, whole number]
      - [{Small: "1"}, whole number]
      - [{Small: null}, whole number]
      - [{EachTick: 1}, takes true or false]
      - [{Title: 5}, text]
      - [{Phase: angry}, "Idle, "]
      - [{Phase: 1}, "Idle, "]
      - [{Spot: [1]}, "[x, y]"]
      - [{Kils: 1}, Kills]
      - [{Mod: null}, unknown field]
      - [{"Medium[1]": 1}, no item 1]
      - [{"a..b": 1}, not a path]
      - [{GamesNpc.life: 1}, no path may enter]
      - [{GamesNpc: {life: 1}}, only null]
      - [{Prototype.Rage: 9}, no path may enter]
      - [{Kills: 50, Small: -1}, from 0 to 255]
    steps:
      - set_state: {Ledger/Books: "{{ item[0] }}"}
        refused: "{{ item[1] }}"
  - name: a refused step has written nothing
    assert: state(books).Kills == 3
  - set_state: {Ledger/Imp: {Rage: 2}}
    refused: each entity has its own
  - set_state: {TmlRun/Session: {Tick: 0}}
    refused: none that a recipe can reach
  - set_state: {ModLoader/Main: {hardMode: true}}
    refused: none that a recipe can reach

  - spawn: Ledger/Imp,2
  - set: {imps: "{{ find(npc='Ledger/Imp') }}"}
  - set_state: {Ledger/Imp: {Rage: 5}}
    of: "{{ imps[1] }}"
  - assert: state(imps[0]).Rage == 1 and state('Ledger/Imp', imps[1]).Rage == 5
  - despawn: Ledger/Imp
  - spawn: Ledger/Imp,2
  - set_state: {Ledger/Imp: {Rage: 5}}
    of: "{{ imps[1] }}"
    refused: is gone
  - give: Ledger/Charm
  - assert: state(player.inventory | where(name='Ledger/Charm') | one).Charges == 3

  - call:
      mod: Ledger
      args: [types, 1, 5000000000, 0.5, true, null, [1], {float: 1}, {byte: 2}, {"int[]": [1]},
             {List<string>: [a]}, {Vector2: [1, 2]}, {npc: Ledger/Imp}, {Mod: Ledger},
             {Player: "{{ player.name }}"}, "{{ find(npc='Ledger/Imp')[0] }}", {Dictionary: {a: 1}}]
    as: types
  - assert: >-
      types == ['Int32', 'Int64', 'Double', 'Boolean', types[4], 'Object[]', 'Single', 'Byte', 'Int32[]',
      'List`1', 'Vector2', 'Int32', 'Ledger', 'Player', 'NPC', 'Dictionary`2'] and types[4] is none
  - call: {mod: Ledger, args: [add, 2]}
    as: sum
  - call: {mod: Ledger, args: [tally]}
    as: tally
  - assert: sum == 5 and tally.Count == 2
  - call: {mod: Ledger, args: [unheard]}
    refused: "returned ArgumentException: no such call"
  - call: {mod: Ledger, args: [add, {integer: 1}]}
    refused: unknown type of args[1]
  - call: {mod: TmlRun, args: [declare]}
    refused: has no Mod.Call
  - call: {mod: ModLoader}
    refused: has no Mod.Call

  - assert:
      - content('npc') | map(attribute='name') == ['Ledger/Imp'] and not content('npc')[0].boss
      - (content('item') | where(equip='accessory') | one).name == 'Ledger/Charm'
      - content('system') | map(attribute='name') == ['Ledger/Books', 'Ledger/Stock', 'Ledger/Vault']
      - content('config', 'Ledger') | length == 1 and content('buff') | length == 0
      - "'Ledger/North.Twin' in content('class') | map(attribute='name')"
      - content('npc', 'Terraria') | where(name='Guide', town=true) | length == 1
      - content('item', 'Terraria') | length > 5000
  - name: rows from the game may be larger than a computed value
    set: {everything: "{{ content('item', 'Terraria') | where(id > 0) }}"}
  - assert: everything[7].name == 'Torch'
  - set: {classes: "{{ content('class') | map(attribute='name') }}"}
  - note: "{{ classes | join(' ') }}"
