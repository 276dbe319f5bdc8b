"""The fast fusion network. It works at a quarter of the resolution and below, and only decides how to blend."""

import torch
from torch import Tensor, nn
from torch.nn import functional

SIZE_MULTIPLE = 16
_WIDTH = 16
_FEATURES = 5
_CELL = 4
_MOST_GAIN = 1.6
# Bilinear weights of the cell before, the cell itself and the cell after, for each of a cell's four pixels.
_TAPS = torch.tensor([[3, 5, 0], [1, 7, 0], [0, 7, 1], [0, 5, 3]]) / 8


def enlarge(cells: Tensor) -> Tensor:
    """Bilinearly, four times. As matrix products this is five times as fast as ONNX's Resize."""
    batch, channels, rows, columns = cells.shape
    taps, width = _TAPS.to(cells), columns * _CELL
    padded = torch.cat([cells[..., :1], cells, cells[..., -1:]], 3)
    across = taps @ torch.cat([padded[..., i : i + columns] for i in range(3)], 2).view(batch, channels, 3, -1)
    wide = across.transpose(2, 3).reshape(batch, channels, -1, width)
    padded = torch.cat([wide[:, :, :1], wide, wide[:, :, -1:]], 2)
    neighbours = torch.cat([padded[:, :, i : i + rows] for i in range(3)], 3).view(-1, 3, width)
    return (taps @ neighbours).view(batch, channels, -1, width)


def _add_channels(pair: Tensor) -> Tensor:
    return (pair.new_ones(1, 2) @ pair.flatten(2)).unflatten(2, pair.shape[2:])


class _LocalContrast(nn.Module):
    """For each 4x4 cell: both sensors' means, and the logarithm of edge strength in each and in their difference."""

    def __init__(self) -> None:
        super().__init__()
        phase = (torch.arange(6) + 0.5) * torch.pi / 6
        waves = [torch.cos(phase * k) * torch.sin(phase).sqrt() for k in range(4)]
        orders = [(0, 1), (1, 0), (0, 3), (3, 0), (2, 2)]
        edges = [torch.outer(waves[i], waves[j]) / 8 for i, j in orders]
        mixes = [(1.0, 0.0)] * 5 + [(0.0, 1.0)] * 5 + [(1.0, -1.0)] * 4
        self.edges = nn.Parameter(
            torch.stack([torch.tensor(m)[:, None, None] * edges[i % 5] for i, m in enumerate(mixes)])
        )
        group = torch.tensor([-1] * 2 + [0] * 5 + [1] * 5 + [2] * 4)
        self.pooling = nn.Parameter(torch.where(torch.arange(3)[:, None] == group, 0.0, -8.0))

    def forward(self, pair: Tensor) -> tuple[Tensor, Tensor]:
        box = functional.pad(torch.eye(2).to(pair)[..., None, None].repeat(1, 1, _CELL, _CELL) / _CELL**2, (1, 1, 1, 1))
        bank = torch.cat([box, self.edges - self.edges.mean((2, 3), keepdim=True)])
        responses = functional.conv2d(pair, bank, stride=_CELL, padding=1)
        strength = (self.pooling.exp() @ responses.abs().flatten(2)).unflatten(2, responses.shape[2:])
        means = responses[:, :2]
        return means, torch.cat([means * 4, (strength + 0.01).log() + 3], 1)


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class FastFusion(nn.Module):
    """Two luminances in 0..1 in, one out: a three-band pyramid whose gains the network sets for each place.

    Detail finer than 4 pixels and detail from 4 to 16 pixels each get a gain for each sensor. The base below them
    is a blend that depends on the whole picture. Gains are never negative, so no edge is drawn inverted.
    """

    def __init__(self) -> None:
        super().__init__()
        self.contrast = _LocalContrast()
        self.fine = _conv(_FEATURES, _WIDTH, 1)
        self.middle = _conv(_FEATURES, _WIDTH, 3, 2)
        self.coarse = nn.Sequential(_conv(_WIDTH, _WIDTH, 3, 2), _conv(_WIDTH, _WIDTH, 3))
        self.scene = nn.Sequential(nn.Conv2d(_WIDTH + 2, 32, 1), nn.ReLU(), nn.Conv2d(32, _WIDTH, 1))
        self.coarse_out = _conv(_WIDTH, _WIDTH, 3)
        self.middle_out = _conv(_WIDTH, _WIDTH, 3)
        self.fine_out = _conv(_WIDTH, _WIDTH, 3, groups=_WIDTH)
        self.base = nn.Conv2d(_WIDTH, 3, 1)
        self.gains = nn.Conv2d(_WIDTH, 4, 1)
        for head in (self.base, self.gains):
            nn.init.zeros_(head.weight)

    def forward(self, pair: Tensor) -> Tensor:
        means, contrast = self.contrast(pair)
        coarse_means = functional.avg_pool2d(means, _CELL)
        middle = self.middle(contrast)
        coarse = self.coarse(middle)
        scene = self.scene(functional.adaptive_avg_pool2d(torch.cat([coarse, coarse_means * 4], 1), 1))
        coarse = self.coarse_out(coarse + scene)
        middle = self.middle_out(middle + functional.interpolate(coarse, scale_factor=2.0))
        fine = self.fine_out(self.fine(contrast) + functional.interpolate(middle, scale_factor=2.0))

        blend, offset = self.base(coarse).split([2, 1], 1)
        base = (blend.sigmoid() * _MOST_GAIN * coarse_means).sum(1, keepdim=True) + offset * 0.1
        base, smooth = enlarge(torch.cat([base, coarse_means], 1)).split([1, 2], 1)
        fine_gains, middle_gains = (half.sigmoid() * _MOST_GAIN for half in self.gains(fine).split(2, 1))
        rest = base + _add_channels(middle_gains * (means - smooth) - fine_gains * means)
        return _add_channels(enlarge(fine_gains) * pair) + enlarge(rest)
