"""Hang a mug that the starter skill has never seen."""

import studio

with studio.open() as bench:
    bench.put("mug", seed=7)
    scene = bench.observe()
    solved = bench.solve("mug-on-rack", scene)
    planned = bench.plan(solved)
    print(f"Confidence {solved.confidence:.2f}, {planned.seconds:.0f} s of motion")
    result = bench.execute(planned)
    print(result.message, result.run)
