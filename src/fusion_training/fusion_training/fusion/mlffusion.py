"""MLFFusion as published: two SAconv encoders joined by MLFF modules, a decoder, and the illumination network."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_ENCODER_WIDTHS = (16, 16, 32, 64, 128)
_DECODER_WIDTHS = (256, 128, 64, 32)
_ILLUMINATION_WIDTHS = (3, 16, 32, 64, 128)
_SQUEEZE = 4


def _pool(features: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(features, 1)


class SAconv(nn.Module):
    """`y = conv(x)`, then `y * sigmoid(excite(gap(y)))`. Without `attention` it is the convolution alone."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, attention: bool = True) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)
        hidden = max(outputs // _SQUEEZE, 2)
        excite = nn.Sequential(nn.Conv2d(outputs, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, outputs, 1))
        self.excite = excite if attention else None

    def forward(self, features: Tensor) -> Tensor:
        y: Tensor = self.conv(features)
        return y if self.excite is None else y * torch.sigmoid(self.excite(_pool(y)))


class MLFF(nn.Module):
    """Each sensor's deep features gain the other's, weighted by what both sensors' shallow features hold."""

    def __init__(self, shallow: int, deep: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2 * shallow, deep, 1)

    def forward(self, shallow: list[Tensor], deep: list[Tensor]) -> list[Tensor]:
        # A 1x1 convolution and a mean commute, and pooling first costs nothing.
        weight = torch.sigmoid(self.conv(torch.cat([_pool(features) for features in shallow], 1)))
        return [deep[0] + weight * deep[1], deep[1] + weight * deep[0]]


class MLFFusion(nn.Module):
    """Visible and thermal luminance in 0..1 in, fused luminance out. `scale` multiplies PIAFusion's widths."""

    def __init__(self, scale: float = 1.0, mlff: bool = True, saconv: bool = True) -> None:
        super().__init__()
        encoder, decoder = ([max(2, round(w * scale)) for w in ws] for ws in (_ENCODER_WIDTHS, _DECODER_WIDTHS))
        layers = list(enumerate(pairwise([1, *encoder])))
        self.encoders = nn.ModuleList(
            nn.ModuleList(SAconv(i, o, 3 if depth else 1, saconv) for _ in range(2)) for depth, (i, o) in layers
        )
        self.joins = nn.ModuleDict({str(depth): MLFF(i, o) for depth, (i, o) in layers[1:-1] if mlff})
        self.decoder = nn.Sequential()
        for inputs, outputs in pairwise([2 * encoder[-1], *decoder]):
            self.decoder.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.LeakyReLU(0.2)])
        self.output = nn.Conv2d(decoder[-1], 1, 1)
        for layer in self.modules():  # nine layers with no normalization do not start from torch's small default
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, 0.2)
                nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
        nn.init.zeros_(self.output.weight)  # the detail loss is blind to sign, so intensity must choose it first

    def forward(self, pair: Tensor) -> Tensor:
        features = list(pair.split(1, 1))
        for depth, units in enumerate(self.encoders):
            deep = [functional.leaky_relu(unit(x), 0.2) for unit, x in zip(units, features, strict=True)]  # type: ignore[call-overload]
            features = self.joins[str(depth)](features, deep) if str(depth) in self.joins else deep
        decoded = self.decoder(torch.cat(features, 1))
        with torch.autocast(pair.device.type, enabled=False):  # half precision has too few levels for the picture
            return torch.tanh(self.output(decoded.float())) / 2 + 0.5


class IlluminationNetwork(nn.Module):
    """RGB in 0..1 in, logits of day and night out."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for inputs, outputs in pairwise(_ILLUMINATION_WIDTHS):
            self.features.extend([nn.Conv2d(inputs, outputs, 4, 2, 1), nn.ReLU()])
        self.head = nn.Sequential(nn.Linear(_ILLUMINATION_WIDTHS[-1], 128), nn.ReLU(), nn.Linear(128, 2))

    def forward(self, colour: Tensor) -> Tensor:
        logits: Tensor = self.head(_pool(self.features(colour)).flatten(1))
        return logits

    def level(self, colour: Tensor) -> Tensor:
        """`P_day / (P_day + P_night)`."""
        day, night = self(colour).float().softmax(1).unbind(1)
        return torch.div(day, day + night)
