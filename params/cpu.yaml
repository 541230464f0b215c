# Real X-rays, sized for a laptop's CPU. This profile makes the results in figures/cpu/.
extends: paper

downloads: mirrors # the very X-rays of figures/cpu/; or originals
datasets:
  covidqu:
    title: COVID-QU-Ex subset
    within: Infection Segmentation Data

ensemble:
  networks: [resnet50, mobilenetv2, vgg16]
  stands_in_for: {MobileNetV2: VGG19, COVID-QU-Ex subset: COVID-QU-Ex}

multilevel:
  networks:
    - {architecture: alexnet, pretrained: false, size: 96, epochs: 4, learning_rate: 3.0e-4}
    - {architecture: resnet50, size: 128, trained_blocks: 3, epochs: 3, learning_rate: 2.0e-4}
    - {architecture: mobilenetv2, size: 224, epochs: 3, learning_rate: 3.0e-4}
    - {architecture: vgg16, size: 96, trained_blocks: 3, epochs: 2, learning_rate: 1.0e-4}
  stands_in_for: {VGG16: VGG19}
  repeated: [mobilenetv2]
  continuation: {images: 1920, repeats: 2, learning_rate_factor: 0.25}
  heatmaps: {occluded_per_class: 5, averaged_per_class: 50}

audit:
  network: {size: 128, trained_blocks: 5, epochs: 3, learning_rate: 5.0e-4}
  per_class: 150
