"""What `tmlrun check` costs: python benchmarks/checking.py"""

import tempfile
from pathlib import Path

from measure import TMLRUN, against_baseline, run, show

# Each differs in its expressions, so that no cache does the work.
RECIPE = """
name: Wave {number}
vars: {{size: 5}}
steps:
  - snapshot
  - launch
  - time:noon
  - spawn: {{npc: BlueSlime, count: "{{{{ size }}}}"}}
  - wait_until: count(npc='BlueSlime') >= size or diag.world_width > {number}
  - shot: full
  - assert: diag.day and diag.world_width != {number}
  - restore
"""


def checking(root, count):
    folder = root / str(count)
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.yaml").write_text(RECIPE.format(number=number), encoding="utf-8")
    return [*TMLRUN, "check", folder]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        one, hundred, thousand = (checking(Path(scratch), count) for count in (1, 100, 1000))
        own, baseline = against_baseline(one)
        detail = f"{own:.2f} s beside {baseline:.2f} s"
        show("one recipe, against the import script", own / baseline, 2.5, detail=detail)
        (few, _), (many, peak) = run(hundred), run(thousand)
        show("from 100 to 1,000 recipes", many / few, 11, detail=f"{few:.1f} s and {many:.1f} s")
        show("  the peak memory", peak, 150, " MB")
