"""Show a preference with three moves, and have the arm finish the table."""

import studio

with studio.open(table="wx200-table") as bench:
    bench.scatter("block", seed=4)
    looks = [bench.survey(any_shape=True)]
    from_the_left = sorted(looks[0].pieces, key=lambda piece: piece.rect.x)
    for piece, y in zip(from_the_left[2:5], (0.05, 0.18, 0.11), strict=True):
        looks.append(bench.move(looks[-1], piece.name, (0.03, y)))
    inferred = bench.infer_preference(looks)
    print("The preference:", inferred.preference)
    result = bench.execute(bench.arrange(inferred))
    print(result.message, result.run)
