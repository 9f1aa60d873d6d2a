"""Milliseconds an epoch on all of Peryton: `python -m tools.epoch_times THREADS METHOD...`."""

import sys
from dataclasses import replace

from signbench.benchmark.evaluation import Bench, sound
from signbench.benchmark.options import Options
from signbench.benchmark.plan import Planner
from signbench.benchmark.protocols import Design
from signbench.datasets.catalog import load
from signbench.methods.registry import select

FEW, MANY = 10, 110

if __name__ == "__main__":
    options = Options.of(threads=sys.argv[1], jobs=1, out=None)
    design = Design.drawn(load("peryton", "paper"), "3", "balanced", 0, 2, 1)
    planner = Planner(design, "strict", "signed", options)
    with Bench.open(options, quiet=True) as bench:
        for card in select(sys.argv[2:]):
            seconds = {}
            for epochs in (1, FEW, MANY):  # the first only warms the worker
                recipe = replace(planner.recipe(card), overrides={"epochs": epochs})
                method = sound(card, bench.describe([recipe])[0])
                job = planner.fit(recipe, method, design.leaks[0], "cpu")
                seconds[epochs] = sound(card, bench.runner.run([job])[job.key]).facts["seconds"]
            print(f"{card.name}: {1000 * (seconds[MANY] - seconds[FEW]) / (MANY - FEW):.1f}")
