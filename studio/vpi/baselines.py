"""The paper's language-model baselines: MLLM-Naive and MLLM-L2R."""

import ast
import math
import statistics
from collections.abc import Generator, Sequence
from contextlib import suppress

from pydantic import BaseModel
from simpleeval import InvalidExpression, SimpleEval

from studio.core.preference import Preference
from studio.vpi.covr import Answer, VisualResidual, marked, with_reply
from studio.vpi.language import Model, prompt
from studio.vpi.reading import CAPTIONS, Picture, Seen

LONGEST = 600  # characters in an expression
_ALLOWED = ast.Constant, ast.Name, ast.UnaryOp, ast.BinOp, ast.Call, ast.Subscript


class Position(BaseModel):
    name: str
    x: float
    y: float


class Score(BaseModel):
    preference: Preference
    expression: str


class Reward(BaseModel):
    objects: list[Position]
    scores: list[Score]


def naive(
    model: Model, pictures: Sequence[Picture], seen: Seen
) -> Generator[str, None, tuple[Seen, Preference | None]]:
    """No templates and no chain. It has the marks, so that its residuals can be scored."""
    images = marked(pictures, seen)
    for index, move in enumerate(seen.residuals):
        pair = images[move.step - 1 : move.step + 1]
        seen = with_reply(
            seen, index, (yield from model.ask(prompt("naive-residual"), pair, VisualResidual))
        )
    return seen, (yield from model.ask(prompt("naive-preference"), images, Answer, "low")).known


def evaluate(expression: str, places: Sequence[tuple[float, float]]) -> float:
    """A model's arithmetic over the positions; minus infinity for anything else. Never Python."""
    evaluator = SimpleEval(
        operators={
            ast.Add: lambda a, b: float(a) + float(b), ast.Sub: lambda a, b: float(a) - float(b),
            ast.Mult: lambda a, b: float(a) * float(b), ast.Div: lambda a, b: float(a) / float(b),
            ast.USub: lambda a: -a,
        },
        functions={
            "mean": statistics.fmean, "std": statistics.pstdev, "min": min, "max": max, "abs": abs,
            "dist": lambda i, j: math.dist(places[i], places[j]),
        },
        names={"x": [x for x, _ in places], "y": [y for _, y in places]},
    )  # fmt: skip
    evaluator.nodes = {
        kind: run for kind, run in evaluator.nodes.items() if kind in (*_ALLOWED, ast.Expr)
    }
    with suppress(
        InvalidExpression, SyntaxError, ArithmeticError, LookupError, TypeError, ValueError
    ):
        if len(expression) <= LONGEST and math.isfinite(value := float(evaluator.eval(expression))):
            return value
    return -math.inf


def language_to_reward(
    model: Model, pictures: Sequence[Picture]
) -> Generator[str, None, Preference | None]:
    reward = yield from model.ask(
        prompt("reward", preferences=", ".join(CAPTIONS)), [pictures[-1].colour], Reward
    )
    places = [(each.x, each.y) for each in reward.objects]
    scores = {each.preference: evaluate(each.expression, places) for each in reward.scores}
    return max(
        (name for name in scores if scores[name] > -math.inf), key=scores.__getitem__, default=None
    )
