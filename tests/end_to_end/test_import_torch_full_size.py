"""Models with seeded weights, as torch.onnx exports them, against PyTorch."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
nn = torch.nn
F = nn.functional


class Module(nn.Module):
    def __init__(self, forward, **parts):
        super().__init__()
        self.parts = nn.ModuleDict(parts)
        self.function = forward

    def forward(self, x):
        return self.function(self.parts, x)


def unit(inputs, outputs, size, activation, **options):
    norm = nn.BatchNorm2d(outputs)
    norm.running_mean.normal_()
    norm.running_var.uniform_(0.5, 2)
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, **options)
    return nn.Sequential(convolution, norm, activation)


def mobile_net():
    block = Module(
        lambda p, x: x + p.shrink((lambda t: t * p.gate(t))(p.expand(x))),
        expand=nn.Sequential(unit(8, 24, 1, nn.ReLU6()),
                             unit(24, 24, 5, nn.Hardswish(), groups=24)),
        gate=nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(24, 24, 1), nn.Hardsigmoid()),
        shrink=unit(24, 8, 1, nn.Identity()))
    return nn.Sequential(
        unit(3, 8, 3, nn.ReLU(), stride=2), nn.MaxPool2d(3, 2, 1, ceil_mode=True), block,
        nn.AvgPool2d(3, 2, 1), nn.Flatten(), nn.Dropout(), nn.Linear(72, 10)
    ), torch.randn(2, 3, 18, 18)


def encoder():
    layer = nn.TransformerEncoderLayer(32, 4, 48, activation="gelu", batch_first=True)
    model = Module(
        lambda p, x: p.layer(p.words(x) + p.places(torch.arange(x.shape[1]))).log_softmax(-1),
        words=nn.Embedding(50, 32), places=nn.Embedding(16, 32), layer=layer)
    return model, torch.randint(50, (2, 9))


def decoder():
    def forward(p, x):
        batch, length, _ = x.shape
        normal = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)
        q, k, v = (t.view(batch, length, 2, 8).transpose(1, 2) for t in p.qkv(normal).chunk(3, -1))
        angles = (torch.arange(length)[:, None] * 0.1 ** torch.arange(4.0)).repeat(1, 2)
        q, k = (t * angles.cos() + torch.cat([-t[..., 4:], t[..., :4]], -1) * angles.sin()
                for t in (q, k))
        future = torch.arange(length)[None] > torch.arange(length)[:, None]
        weights = (q @ k.transpose(-1, -2) / 8 ** 0.5).masked_fill(future, -np.inf).softmax(-1)
        x = x + (weights @ v).transpose(1, 2).reshape(batch, length, -1)
        return F.silu(p.gate(x)) * x
    return Module(forward, qkv=nn.Linear(16, 48), gate=nn.Linear(16, 16)), torch.randn(2, 5, 16)


def generator():
    return nn.Sequential(
        nn.ReflectionPad2d(1), nn.Conv2d(2, 8, 3), nn.GroupNorm(2, 8), nn.PReLU(8),
        nn.ConvTranspose2d(8, 8, 3, 2, 1, 1, groups=2), nn.InstanceNorm2d(8), nn.PixelShuffle(2),
        nn.Upsample(scale_factor=0.5), nn.Upsample(size=(9, 15), mode="bilinear"),
        nn.LocalResponseNorm(3, 0.5), nn.Mish()), torch.randn(2, 2, 5, 6)


def recurrent():
    return Module(lambda p, x: p.gru(p.lstm(x)[0])[0][-1].flip(0),
                  lstm=nn.LSTM(4, 6, bidirectional=True), gru=nn.GRU(12, 5)), torch.randn(3, 2, 4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("build, opset", [
    (mobile_net, 11), (mobile_net, 14), (encoder, 12), (encoder, 17), (decoder, 13),
    (generator, 15), (recurrent, 16)])
def test_an_exported_model_gives_pytorchs_results_on_the_ai_cores(shell, build, opset):
    torch.manual_seed(opset)
    model, x = build()
    expected = model.eval()(x).detach().numpy()
    axes = {"x": {1 if build is recurrent else 0: "batch"}}
    torch.onnx.export(model, x, shell.folder / "model.onnx", opset_version=opset, input_names=["x"],
                      output_names=["y"], dynamic_axes=axes)
    np.save(shell.folder / "x.npy", x.numpy())
    shell.aicsim("run", "model.onnx", "--input", "x=x.npy", "-o", "out", "--no-trace")
    np.testing.assert_allclose(shell.output("y"), expected, 1e-4, 1e-5)
    assert {kernel["engine"] for kernel in shell.summary()["kernels"]} == {"ai_core"}
