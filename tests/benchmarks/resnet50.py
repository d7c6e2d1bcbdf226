"""ResNet-50 in PyTorch, with seeded random weights.

    python3 resnet50.py FOLDER   writes resnet50.onnx, its input x.npy and its output y.npy
    python3 resnet50.py          prints the seconds of one inference on one thread
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn

STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2))  # width, blocks, stride


def normalised(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    nn.init.kaiming_normal_(conv.weight)
    norm = nn.BatchNorm2d(outputs, momentum=None)
    nn.init.uniform_(norm.weight, 0.5, 1)
    nn.init.normal_(norm.bias, 0, 0.2)
    return [conv, norm]


class Bottleneck(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(*normalised(inputs, width, 1), nn.ReLU(),
                                  *normalised(width, width, 3, stride), nn.ReLU(),
                                  *normalised(width, 4 * width, 1))
        # As in a trained network, a block changes its input by less than that input's size.
        nn.init.uniform_(self.body[-1].weight, 0.1, 0.3)
        is_same = inputs == 4 * width and stride == 1
        projection = [] if is_same else normalised(inputs, 4 * width, 1, stride)
        self.shortcut = nn.Sequential(*projection)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.body(x) + self.shortcut(x))


def resnet50() -> nn.Module:
    torch.manual_seed(0)
    layers = [*normalised(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    inputs = 64
    for width, blocks, stride in STAGES:
        for block in range(blocks):
            layers.append(Bottleneck(inputs, width, stride if block == 0 else 1))
            inputs = 4 * width
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000))
    model(torch.randn(1, 3, 224, 224))  # gives each BatchNorm the statistics of its own input
    return model.eval()


def export(folder: Path) -> None:
    model = resnet50()
    x = torch.randn(1, 3, 224, 224)
    np.save(folder / "x.npy", x.numpy())
    np.save(folder / "y.npy", model(x).numpy())
    # Folding would take the BatchNorm nodes out before the graph compiler saw them.
    torch.onnx.export(model, x, str(folder / "resnet50.onnx"), input_names=["x"],
                      output_names=["y"], do_constant_folding=False,
                      training=torch.onnx.TrainingMode.PRESERVE)


def inference_seconds() -> float:
    model = resnet50()
    x = torch.randn(1, 3, 224, 224)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        model(x)
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with torch.no_grad():
        if len(sys.argv) > 1:
            export(Path(sys.argv[1]))
        else:
            print(inference_seconds())
