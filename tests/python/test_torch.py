"""aicsim.torch, against PyTorch's own results."""

import subprocess
import sys

import pytest

import aicsim

torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)


def test_pytorch_stays_optional():
    script = """import sys, aicsim
assert not {"torch", "distributed", "pytest", "coverage"} & set(sys.modules)
sys.modules["torch"] = None
aicsim.torch"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: aicsim.torch needs PyTorch" in done.stderr


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_an_operator_keeps_the_tensors_type(dtype):
    x = torch.randn(64, 8, requires_grad=True).to(dtype).T
    operation = aicsim.torch.Operation("leakyrelu", chip="ascend910b4")
    operation.set_param('{"negative_slope": 0.25}')
    [y] = operation.execute([x])
    assert y.dtype == dtype and torch.equal(y, torch.where(x > 0, x, x / 4))
    assert operation.result.summary["chip"] == "ascend910b4" and operation.result.cycles > 0


def test_a_layer_is_an_operation_too():
    x, gate, up, down = torch.randn(1, 8, 32), *torch.randn(2, 64, 32) / 4, torch.randn(32, 64) / 4
    [y] = aicsim.torch.Operation("GatedMlp").execute([x, gate, up, down])
    wanted = functional.linear(functional.silu(x @ gate.T) * (x @ up.T), down)
    torch.testing.assert_close(y, wanted, atol=1e-4, rtol=1e-4)


def test_bad_input_is_an_exception():
    with pytest.raises(aicsim.InputError, match="did you mean 'GatedMlp'"):
        aicsim.torch.Operation("GatedMpl")
    operation = aicsim.torch.Operation("Relu")
    for parameters, words in (("{a", "not JSON"), ("[1]", "must be an object")):
        with pytest.raises(aicsim.InputError, match=words):
            operation.set_param(parameters)
    operation.set_param({"alpha": 1})
    with pytest.raises(aicsim.InputError, match="alpha"):
        operation.execute([torch.ones(4)])


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16),
                                      nn.ReLU(), nn.MaxPool2d(2), nn.Dropout())
        self.head = nn.Linear(16 * 4 * 4, 10)
        self.features[1].running_mean.normal_()

    def forward(self, x, options, unused):
        features = self.features(x.mul_(2))
        scores = self.head(features.flatten(1)) + options["shift"] * options["times"]
        return {"probabilities": scores.softmax(-1), "rest": [features, None]}


def test_one_call_simulates_a_module_and_leaves_it_alone():
    model, x, shift = Classifier(), torch.randn(2, 3, 8, 8), torch.randn(10)
    model.head.eval()
    given = x.clone()
    run = aicsim.torch.simulate(model, given, {"shift": shift, "times": 3}, torch.ones(2),
                                compare=True)
    assert model.features.training and not model.head.training and torch.equal(given, x)

    wanted = model.eval()(x, {"shift": shift, "times": 3}, None)
    torch.testing.assert_close(run.returned["probabilities"], wanted["probabilities"])
    torch.testing.assert_close(run.returned["rest"][0], wanted["rest"][0])
    assert run.returned["rest"][1] is None and "Classifier" in run._repr_html_()
    assert {kernel["engine"] for kernel in run.summary["kernels"]} == {"ai_core"}


def test_a_half_module_runs_in_half():
    model, x = nn.Sequential(nn.Linear(256, 256), nn.GELU()), torch.randn(128, 256)
    single, wanted = aicsim.torch.simulate(model, x, timing_only=True), model(x)
    half = aicsim.torch.simulate(model.half(), x.half())
    assert half.returned.dtype == model[0].weight.dtype == torch.float16
    torch.testing.assert_close(half.returned.float(), wanted, atol=5e-3, rtol=5e-3)
    assert "float16" in half.summary["title"] and single.returned is None


def test_what_cannot_be_exported_is_bad_input():
    class Spectrum(nn.Module):
        def forward(self, x):
            return torch.fft.rfft(x).abs()

    with pytest.raises(aicsim.InputError, match="cannot export .*fft_rfft"):
        aicsim.torch.simulate(Spectrum(), torch.ones(8))


def test_a_frozen_transformer_with_a_causal_mask_is_simulated():
    class Causal(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.TransformerEncoderLayer(16, 2, 16, batch_first=True)

        def forward(self, x):
            x = self.layer(x)
            return (x @ x.transpose(1, 2)).tril()

    torch.manual_seed(0)
    module, x = Causal().eval().requires_grad_(False), torch.randn(2, 4, 16)
    run = aicsim.torch.simulate(module, x)
    torch.testing.assert_close(run.returned, module(x), rtol=1e-4, atol=1e-4)
    assert any("LayerNorm" in kernel["op"] for kernel in run.summary["kernels"])
