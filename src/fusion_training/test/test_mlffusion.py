"""Each block and loss against NumPy or arithmetic by hand."""

import numpy as np
import pytest
import torch
from scipy.signal import correlate2d
from scipy.special import expit

from fusion_training.fusion import mlffusion_losses as losses
from fusion_training.fusion.mlffusion import MLFF, IlluminationNetwork, MLFFusion, SAconv
from fusion_training.runs import load_task


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def arrays(layer):
    return layer.weight.detach().numpy(), layer.bias.detach().numpy()


def dense(layer, vector):
    weight, bias = arrays(layer)
    return weight[:, :, 0, 0] @ vector + bias


def image(*rows):
    return torch.tensor(rows, dtype=torch.float32)[None, None]


def test_saconv():
    block, x = SAconv(2, 8), torch.rand(1, 2, 5, 6)
    weight, bias = arrays(block.conv)
    y = np.array([sum(correlate2d(x[0, i], weight[o, i], "same") for i in range(2)) + bias[o] for o in range(8)])
    gate = expit(dense(block.excite[2], dense(block.excite[0], y.mean((1, 2))).clip(0)))
    np.testing.assert_allclose(block(x)[0].detach(), y * gate[:, None, None], atol=1e-6)


def test_mlff_in_the_papers_order_of_convolution_then_pooling():
    block, shallow, deep = MLFF(2, 3), list(torch.rand(2, 1, 2, 4, 4)), list(torch.rand(2, 1, 3, 4, 4))
    pixels = np.concatenate([features[0] for features in shallow]).reshape(4, -1).T
    w = expit(np.mean([dense(block.conv, pixel) for pixel in pixels], axis=0))[:, None, None]
    for result, own, other in zip(block(shallow, deep), deep, deep[::-1], strict=True):
        np.testing.assert_allclose(result[0].detach(), own[0].numpy() + w * other[0].numpy(), atol=1e-6)


def test_the_network_has_piafusions_widths_and_its_ablations_lack_their_blocks():
    network = MLFFusion()
    assert [units[0].conv.out_channels for units in network.encoders] == [16, 16, 32, 64, 128]
    assert [layer.out_channels for layer in (*network.decoder[::2], network.output)] == [256, 128, 64, 32, 1]
    assert network(torch.rand(1, 2, 9, 7)).shape == (1, 1, 9, 7)
    assert not any("joins" in name for name in MLFFusion(0.25, mlff=False).state_dict())
    assert not any("excite" in name for name in MLFFusion(0.25, saconv=False).state_dict())


def test_the_illumination_level_is_the_share_of_day():
    network = IlluminationNetwork()
    assert [layer.kernel_size for layer in network.features[::2]] == [(4, 4)] * 4
    network.head[-1].weight.data.zero_()
    network.head[-1].bias.data = torch.tensor([3.0, 1.0]).log()
    assert network.level(torch.rand(2, 3, 32, 32)).tolist() == pytest.approx([0.75, 0.75])


def test_base_loss():
    assert losses.base_loss(image([0.5, 0.5]), image([0.2, 0.9]), image([0.6, 0.1])).item() == pytest.approx(0.25)


def test_detail_loss():
    rightwards, downwards = image(*[[0, 0.1, 0.2]] * 3), image([0.6] * 3, [0.3] * 3, [0] * 3)
    # Their slopes are 0.1 and 0.3 a pixel.
    assert losses.detail_loss(rightwards, rightwards, downwards).item() == pytest.approx(0.3 - 0.1)
    assert losses.detail_loss(downwards, rightwards, downwards).item() == pytest.approx(0)


@pytest.mark.parametrize(("summed", "expected"), [(False, 0.275), (True, 0.55)])
def test_illumination_loss(summed, expected):
    fused, visible, thermal = (image(*[[a, a, b, b]] * 2) for a, b in ((0.5, 0.5), (0.7, 0.1), (0.0, 0.8)))
    # Left tile: 0.9 * 0.2 + 0.1 * 0.5 = 0.23. Right tile: 0.2 * 0.4 + 0.8 * 0.3 = 0.32.
    loss = losses.illumination_loss(fused, visible, thermal, torch.tensor([0.9, 0.2]), 2, summed)
    assert loss.item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("tile_loss", "illumination"), [("visible_mean", 5 * 0.3), ("fused_sum", 4 * 5 * 0.3), ("none", None)]
)
def test_the_published_weights(tile_loss, illumination):
    ramp = torch.arange(64.0).expand(1, 1, 64, 64) * 0.001
    batch = {"visible": torch.full((1, 3, 64, 64), 0.8), "thermal": torch.full((1, 1, 64, 64), 0.2)}
    task = load_task("mlffusion", {"tile_loss": tile_loss})
    terms = {name: value.item() for name, value in task.losses(lambda pair: pair.mean(1, keepdim=True), batch).items()}
    assert terms["base"] == pytest.approx(5 * 0.3, abs=1e-4)
    assert terms.get("illumination") == pytest.approx(illumination, abs=1e-4)
    assert task.losses(lambda _: ramp, batch)["detail"].item() == pytest.approx(50 * 0.001, abs=1e-4)


def test_the_published_recipes():
    for name, epochs, rate in (("mlffusion", 60, 0.001), ("illumination", 100, 0.01)):
        recipe = load_task(name).recipe
        assert (recipe.crops, recipe.schedule.batch, recipe.schedule.rate) == (6400, 128, rate)
        assert recipe.schedule.steps * 128 == epochs * 6400
