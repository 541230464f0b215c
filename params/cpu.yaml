# Real X-rays, sized for a laptop's CPU. This profile makes the results in figures/cpu/.
extends: paper

datasets:
  covidqu:
    title: COVID-QU-Ex subset
    within: Infection Segmentation Data

ensemble:
  networks: [resnet50, mobilenetv2, vgg16]
  stands_in_for: {MobileNetV2: VGG19, COVID-QU-Ex subset: COVID-QU-Ex}
