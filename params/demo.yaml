# Drawn chest phantoms, small inputs and few epochs: the whole method in minutes, with no account.
extends: cpu

phantoms: {scale: 1}

datasets:
  covidqu: {title: COVID-QU-Ex}

ensemble:
  size: 64
  head: {units: [128, 128]}
  plain: {epochs: 12}
  scheduled: {epochs: 12, reduce_after: 2, stop_after: 4}
  keep: 20
  glcm: {size: 128, keep: 10}
  classifiers:
    RF: {trees: 50}
    ANN:
      layers: {units: [64, 64]}
      schedule: {epochs: 8, reduce_after: 2, stop_after: 4}
