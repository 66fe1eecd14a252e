"""The layout model of Knolling Bot: an encoder-decoder transformer with a Gaussian mixture.

Sizes and positions are in units of the row width, so one model serves any scale and gap. A size
is (along the row, across it), and a position is an object's near corner.
"""

import torch
from torch import Tensor, nn

WIDTH, HEADS, LAYERS, COMPONENTS = 32, 4, 4, 5
FREQUENCIES = 5
ENCODED = 1 + 2 * FREQUENCIES  # numbers for each one that is encoded
MOST = 30
LEAST_SPREAD = 0.003


def encode(values: Tensor) -> Tensor:
    """(..., K) -> (..., K × ENCODED): each value, with its sines and cosines."""
    angles = values[..., None] * 2.0 ** torch.arange(FREQUENCIES, device=values.device)
    return torch.cat([values[..., None], angles.sin(), angles.cos()], dim=-1).flatten(-2)


def edges(sizes: Tensor, near: Tensor) -> Tensor:
    """(B, N + 1, 3), before each object and after the last: the right and the near edge of the
    object just placed, and the farthest edge so far."""
    far = near + sizes
    placed = torch.stack([far[..., 0], near[..., 1], far[..., 1].cummax(dim=1).values], dim=-1)
    return nn.functional.pad(placed, (0, 0, 1, 0))


class LayoutModel(nn.Module):
    """The encoder reads all sizes. The decoder places one object after another."""

    places: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.size_in, self.edges_in = nn.Linear(2 * ENCODED, WIDTH), nn.Linear(4 * ENCODED, WIDTH)
        options = WIDTH, HEADS, 2 * WIDTH, 0.0
        self.encoder = nn.ModuleList(
            nn.TransformerEncoderLayer(*options, batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        )
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(*options, batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        )
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, 5 * COMPONENTS)
        self.skip = nn.Linear(3, 2 * COMPONENTS)  # lets a mean follow an edge exactly
        angles = torch.arange(MOST)[:, None] * 100 ** -torch.linspace(0, 1, WIDTH // 2)
        self.register_buffer("places", 0.2 * torch.cat([angles.sin(), angles.cos()], 1), False)

    def read(self, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, 2) -> each object's token, and the encoder's memory."""
        memory = tokens = self.size_in(encode(sizes)) + self.places[: sizes.shape[1]]
        for layer in self.encoder:
            memory = layer(memory)
        return tokens, memory

    def mixture(
        self, sizes: Tensor, before: Tensor, tokens: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For the first objects, given the `edges` before each: logits, means and spreads."""
        count = before.shape[1]
        spare = 1 - before[..., :1] - sizes[:, :count, :1]  # what it would leave of the row
        state = tokens[:, :count] + self.edges_in(encode(torch.cat([before, 3 * spare], dim=-1)))
        mask = nn.Transformer.generate_square_subsequent_mask(count, device=sizes.device)
        for layer in self.decoder:
            state = layer(state, memory, tgt_mask=mask, tgt_is_causal=True)
        out = self.head(self.norm(state)).unflatten(-1, (COMPONENTS, 5))
        means = self.skip(before).unflatten(-1, (COMPONENTS, 2)) + 0.05 * out[..., 1:3]
        return 3 * out[..., 0], means, LEAST_SPREAD + (out[..., 3:] - 1).exp()

    def forward(self, sizes: Tensor, near: Tensor, given: Tensor) -> Tensor:
        """(B, N): the negative log likelihood of each of `near`, after those `given` before it."""
        logits, means, spreads = self.mixture(sizes, edges(sizes, given)[:, :-1], *self.read(sizes))
        fit = -(0.5 * ((near[:, :, None] - means) / spreads).square() + spreads.log()).sum(dim=-1)
        return -(logits.log_softmax(dim=-1) + fit).logsumexp(dim=-1)

    @torch.inference_mode()
    def place(self, sizes: Tensor, temperature: Tensor | float = 0.0, seed: int = 0) -> Tensor:
        """Free-running: each object follows the model's own earlier ones. `temperature` is one
        number or (B, 1). At 0 it takes the likeliest mean, and at 1 it samples the mixture."""
        random = torch.Generator(sizes.device).manual_seed(seed)
        context, near, rows = self.read(sizes), torch.zeros_like(sizes), torch.arange(len(sizes))
        gumbel = (
            -sizes.new_empty((*sizes.shape[:2], COMPONENTS)).exponential_(generator=random).log()
        )
        normal = torch.empty_like(sizes).normal_(generator=random)
        for index in range(sizes.shape[1]):
            before = edges(sizes, near)[:, : index + 1]
            logits, means, spreads = (each[:, -1] for each in self.mixture(sizes, before, *context))
            chosen = (logits + temperature * gumbel[:, index]).argmax(dim=-1)
            near[:, index] = (
                means[rows, chosen] + temperature * spreads[rows, chosen] * normal[:, index]
            )
        return near
