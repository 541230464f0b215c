"""What is known of each network without building it."""

from typing import Literal, NamedTuple

Architecture = Literal["resnet50", "vgg16", "vgg19", "mobilenetv2", "alexnet"]
Pretrained = Architecture | Literal["dinov2"]  # the latter serves the stronger model alone


class Entry(NamedTuple):
    title: str
    source: str  # of its weights: a Hugging Face repository, or an address
    stages: dict[int, int]  # the block that ends each stage, counted from 1, and its channels
    dense_top: tuple[str, ...] = ()  # the checkpoint's two hidden layers of 4,096 units
    smallest: int = 32  # the side of a picture that its poolings leave one pixel of


VGG_TOP = ("pre_logits-fc1", "pre_logits-fc2")
CATALOGUE: dict[Pretrained, Entry] = {
    "resnet50": Entry("ResNet50", "timm/resnet50.tv_in1k", {4: 256, 8: 512, 14: 1024, 17: 2048}),
    "vgg16": Entry("VGG16", "timm/vgg16.tv_in1k", {4: 128, 7: 256, 10: 512, 13: 512}, VGG_TOP),
    "vgg19": Entry("VGG19", "timm/vgg19.tv_in1k", {4: 128, 8: 256, 12: 512, 16: 512}, VGG_TOP),
    "mobilenetv2": Entry(
        "MobileNetV2", "timm/mobilenetv2_100.ra_in1k", {4: 24, 7: 32, 14: 96, 19: 1280}
    ),
    "alexnet": Entry(
        "AlexNet",
        "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
        {1: 64, 2: 192, 5: 256},
        ("classifier-1", "classifier-4"),
        63,
    ),
    "dinov2": Entry("DINOv2", "facebook/dinov2-small", {}),
}


def network_title(architecture: Pretrained, pretrained: bool) -> str:
    return CATALOGUE[architecture].title + ("" if pretrained else " (from scratch)")


def require_size(architecture: Architecture, size: int) -> None:
    if size < (entry := CATALOGUE[architecture]).smallest:
        raise ValueError(f"{entry.title} needs a size of at least {entry.smallest}")
