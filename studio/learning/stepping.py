"""One training step on batches of a fixed shape, as fast as the device allows."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from studio.learning.optimiser import Optimiser

Batch = Sequence[Tensor]
Step = Callable[[Batch, float], Tensor]  # a batch and a share of the rate -> the loss


def stepper(network: nn.Module, loss_of: Callable[..., Tensor], rate: float, like: Batch) -> Step:
    """On a GPU the step is a CUDA graph: launching its small kernels takes thrice their time."""
    optimiser = Optimiser(network, clip=1.0)

    def step(batch: Batch, share: float) -> Tensor:
        loss = loss_of(*batch)
        optimiser.step(loss, rate * share)
        return loss.detach()

    return _graphed(network, step, like) if like[0].is_cuda else step


def _graphed(network: nn.Module, step: Step, like: Batch) -> Step:
    """A graph fixes the rate, so it takes a whole step and then goes part of the way back."""
    inputs, back = [part.clone() for part in like], torch.ones((), device=like[0].device)
    weights = [weight.detach() for weight in network.parameters()]

    def shortened() -> Tensor:
        before = [weight.clone() for weight in weights]
        loss = step(inputs, 1.0)
        for weight, old in zip(weights, before, strict=True):
            weight.lerp_(old, back)
        return loss

    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        shortened()  # It makes the optimiser's state, and leaves the weights as they were.
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        loss = shortened()

    def replay(batch: Batch, share: float) -> Tensor:
        for kept, part in zip(inputs, batch, strict=True):
            kept.copy_(part)
        back.fill_(1 - share)
        graph.replay()
        return loss.clone()

    return replay
