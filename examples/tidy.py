"""Lay out a few boxes, and have the arm tidy them."""

import studio

with studio.open(table="wx200-table") as bench:
    bench.scatter(3, seed=1)
    arrangement = bench.lay_out(bench.survey(), order="large-first")
    for name, place in arrangement.layout.targets.items():
        print(f"{name} goes to {1000 * place.x:.0f}, {1000 * place.y:.0f} mm")
    result = bench.execute(arrangement)
    print(result.message, result.run)
