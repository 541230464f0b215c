# What each paper ran on: its networks, and the X-rays in each data set before cleaning, as a run counts them.
ensemble:
  networks: [ResNet50, VGG19, VGG16]
  data: {COVID-QU-Ex: 33920, Mostafiz: 4809}
multilevel:
  networks: [AlexNet, ResNet50, MobileNetV2, VGG19]
  data: {Dataset 1: 15153, Dataset 2: 1288, Dataset 3: 729}
  unknown: {Level 2: "the paper's Level 2 fits no data set that it names"}
