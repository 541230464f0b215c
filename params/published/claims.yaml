# The claims in the two abstracts and conclusions, and how we measure each (helpers.scorecard.evidence).
# rule: score, above or below (a difference, against `margin` or zero), or none.
# The notes describe the cpu profile's committed run.

- paper: ensemble
  claim: Three-class accuracy on COVID-QU-Ex
  published: 0.9468
  notebook: 4
  rule: score
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - dataset == @large and classifier == 'RF' and features.str.endswith('GLCM')
  note: A sixth of the paper's images, and MobileNetV2 for VGG19.

- paper: ensemble
  claim: Binary accuracy on COVID-QU-Ex
  published: 0.9843
  notebook: 5
  rule: score
  statistic: binary accuracy
  source: ensemble/classifiers
  rows:
  - dataset == @large and classifier == 'RF' and features.str.endswith('GLCM')
  note: A sixth of the paper's images, and MobileNetV2 for VGG19.

- paper: ensemble
  claim: Sensitivity to COVID-19 on COVID-QU-Ex
  published: 0.9713
  notebook: 5
  rule: score
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - dataset == @large and classifier == 'RF' and features.str.endswith('GLCM') and label == 'covid'
  note: A sixth of the paper's images, and MobileNetV2 for VGG19.

- paper: ensemble
  claim: Three-class accuracy on Mostafiz
  published: 0.9882
  notebook: 4
  rule: score
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - dataset == @small and classifier == 'ANN' and features.str.endswith('GLCM')
  note: Our Mostafiz set is rebuilt, with about half the COVID-19 images; MobileNetV2 for VGG19.

- paper: ensemble
  claim: Binary accuracy on Mostafiz
  published: 0.9986
  notebook: 5
  rule: score
  statistic: binary accuracy
  source: ensemble/classifiers
  rows:
  - dataset == @small and classifier == 'ANN' and features.str.endswith('GLCM')
  note: Our Mostafiz set is rebuilt, with about half the COVID-19 images; MobileNetV2 for VGG19.

- paper: ensemble
  claim: Sensitivity to COVID-19 on Mostafiz
  published: 1.0
  notebook: 5
  rule: score
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - dataset == @small and classifier == 'ANN' and features.str.endswith('GLCM') and label == 'covid'
  note: Our Mostafiz set is rebuilt, with about half the COVID-19 images; MobileNetV2 for VGG19.

- paper: ensemble
  claim: The learning-rate schedule raises accuracy
  published: 0.0153
  notebook: 2
  rule: above
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'scheduled head'
  - model == 'plain head'
  note: Three networks and three seeds. A sixth of the paper's images, and MobileNetV2 for VGG19.

- paper: ensemble
  claim: The schedule saves epochs (share saved)
  published: 0.192
  notebook: 2
  rule: above
  statistic: epochs saved
  source: ensemble/epochs.csv
  note: Over six heads; the published share is from the paper's 35, 28 and 34 of 40.

- paper: ensemble
  claim: mRMR saves fitting time (share saved)
  notebook: 4
  rule: above
  statistic: time saved
  source: ensemble/mrmr_seconds.csv
  note: Over the four classifiers. The time that selecting takes is not counted.

- paper: ensemble
  claim: 'mRMR loses no accuracy (margin: 1 point)'
  notebook: 4
  rule: above
  margin: -0.01
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'RF'
  - model == 'RF, no mRMR'
  note: The forest, three seeds. The paper has no experiment.

- paper: ensemble
  claim: All features together beat one network's
  published: 0.0232
  notebook: 4
  rule: above
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'RF'
  - model == 'RF, one network'
  note: The forest, three seeds, against the mean of the single networks, as in the paper. A sixth
    of the paper's images, and MobileNetV2 for VGG19.

- paper: ensemble
  claim: On all features, the forest beats the other classifiers
  published: 0.0046
  notebook: 4
  rule: above
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'RF'
  - model in ['LDA', 'LR', 'ANN']
  note: Three seeds, against their mean. A sixth of the paper's images, and MobileNetV2 for VGG19.

- paper: ensemble
  claim: The model trained on the small set loses accuracy on the other set
  published: 0.2798
  notebook: 6
  rule: above
  statistic: gap
  source: ensemble/cross-dataset
  rows:
  - trained_on == @small and dataset == @small and classifier != 'LDA'
  - trained_on == @small and dataset == @large and classifier != 'LDA'
  note: Mean of RF, LR and the ANN. Our Mostafiz set is rebuilt, with about half the COVID-19 images;
    MobileNetV2 for VGG19.

- paper: ensemble
  claim: The model trained on the large set carries over better
  published: 0.2613
  notebook: 6
  rule: above
  statistic: gap
  source: ensemble/cross-dataset
  rows:
  - trained_on == @large and dataset == @small and classifier != 'LDA'
  - trained_on == @small and dataset == @large and classifier != 'LDA'
  note: Mean of RF, LR and the ANN. Our training sets differ 1.4 times in size, the paper's 7.8.

- paper: ensemble
  claim: 'Size is the cause: at equal sizes both models lose alike abroad (margin: 5 points)'
  notebook: 13
  rule: below
  margin: 0.05
  statistic: gap between gains
  source: audit/equal size
  rows:
  - trained_on == @large and dataset == @large and classifier != 'LDA'
  - trained_on == @small and dataset == @large and classifier != 'LDA'
  - trained_on == @small and dataset == @small and classifier != 'LDA'
  - trained_on == @large and dataset == @small and classifier != 'LDA'
  note: On each test set, how far the foreign model falls behind the home one; then the small-set
    model's fall less the other's. This tests size as the whole explanation, on our subset and rebuilt
    set.

- paper: ensemble
  claim: More training images help on the other set
  notebook: 13
  rule: above
  statistic: gain
  source: audit/learning curve
  rows:
  - trained_on == @large and dataset == @small and share == 1
  - trained_on == @large and dataset == @small and share == 0.125
  note: Eight times the images, against three draws of the smaller set; logistic regression on the frozen networks' features.

- paper: ensemble
  claim: LDA carries over worse than the other classifiers
  notebook: 6
  rule: above
  statistic: gain
  source: ensemble/cross-dataset
  rows:
  - trained_on != dataset and classifier != 'LDA'
  - trained_on != dataset and classifier == 'LDA'
  note: Both directions together. MobileNetV2 for VGG19.

- paper: multilevel
  claim: Round 1 scores 95.2% to 99.2% at Level 1 (mean)
  published: 0.9811
  notebook: 8
  rule: score
  statistic: accuracy
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1'
  note: Mean of four networks at 96 or 128 px, with VGG16 for VGG19 and AlexNet from scratch.

- paper: multilevel
  claim: Round 1 scores 94.7% to 98.3% at Level 2 (mean)
  published: 0.972
  notebook: 8
  rule: none
  statistic: accuracy
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 2'
  note: The paper's Level 2 does not fit the data set that it names (see below), and ours is rebuilt.

- paper: multilevel
  claim: Accuracy drops on outliers (Level 1 less Level 3)
  published: 0.42
  notebook: 8
  rule: above
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1'
  - round == 'Round 1' and level == 'Level 3'
  note: Our outliers are natural, and milder than the paper's. The levels also differ in their mix
    of classes.

- paper: multilevel
  claim: The same, on X-rays that we distorted
  published: 0.42
  notebook: 8
  rule: above
  statistic: gain over the distorted
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1'
  - round == 'Round 1' and level == 'Distorted'
  note: Each distorted X-ray against its own original.

- paper: multilevel
  claim: Sensitivity drops on outliers
  published: 0.63
  notebook: 8
  rule: above
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and label == 'normal'
  - round == 'Round 1' and level == 'Level 3' and label == 'normal'
  note: Of the Normal class, which is what the paper's values measure. Natural outliers.

- paper: multilevel
  claim: Accuracy drops at another clinic (Level 1 less Level 4)
  published: 0.125
  notebook: 8
  rule: above
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1'
  - round == 'Round 1' and level == 'Level 4'
  note: The levels also differ in their mix of classes.

- paper: multilevel
  claim: Sensitivity drops at another clinic
  published: 0.32
  notebook: 8
  rule: above
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and label == 'normal'
  - round == 'Round 1' and level == 'Level 4' and label == 'normal'
  note: Of the Normal class.

- paper: multilevel
  claim: Adding 25% of the outliers helps on them
  published: 0.15
  notebook: 8
  rule: above
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 3' and round == 'Round 2'
  - level == 'Level 3' and round == 'Round 1'
  note: MobileNetV2, three seeds from one base checkpoint and one draw of added images. Natural outliers.

- paper: multilevel
  claim: Adding 50% of the outliers helps on them
  published: 0.27
  notebook: 8
  rule: above
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 3' and round == 'Round 3'
  - level == 'Level 3' and round == 'Round 1'
  note: MobileNetV2, three seeds from one base checkpoint and one draw of added images. Natural outliers.

- paper: multilevel
  claim: Adding 25% of the distorted X-rays helps on them
  published: 0.15
  notebook: 8
  rule: above
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Distorted' and round == 'Round 2'
  - level == 'Distorted' and round == 'Round 1'
  note: MobileNetV2, three seeds from one base checkpoint and one draw of added images. Our own distortions.

- paper: multilevel
  claim: Adding 50% of the distorted X-rays helps on them
  published: 0.27
  notebook: 8
  rule: above
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Distorted' and round == 'Round 3'
  - level == 'Distorted' and round == 'Round 1'
  note: MobileNetV2, three seeds from one base checkpoint and one draw of added images. Our own distortions.

- paper: multilevel
  claim: Adding 25% of Level 4 helps at Level 4
  published: 0.11
  notebook: 8
  rule: above
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 4' and round == 'Round 4'
  - level == 'Level 4' and round == 'Round 3'
  note: MobileNetV2, three seeds from one base checkpoint and one draw of added images.

- paper: multilevel
  claim: Adding 50% of Level 4 helps at Level 4
  published: 0.14
  notebook: 8
  rule: above
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 4' and round == 'Round 5'
  - level == 'Level 4' and round == 'Round 3'
  note: MobileNetV2, three seeds from one base checkpoint and one draw of added images.

- paper: multilevel
  claim: ResNet-50 is the most robust network
  notebook: 8
  rule: none
  note: Two of our four networks are stand-ins, and their sizes and depths of training differ.

- paper: multilevel
  claim: VGG-19 is the weakest network
  notebook: 8
  rule: none
  note: We ran VGG16 in its place.

- paper: multilevel
  claim: Heatmaps follow the signs of disease (share of the lungs' heat in the infection, less chance)
  notebook: 13
  rule: above
  statistic: stored
  source: audit/paper_heat.csv
  rows:
  - region == 'infection, within the lungs' and metric == 'excess' and round == 'Round 5'
  note: ResNet50's Grad-CAM in Round 5, on COVID-QU-Ex X-rays. Some of those are cropped copies of the
    protocol's own, and the maps were not stored, so there is no value without leakage.

- paper: multilevel
  claim: Heatmaps are not enough to explain a decision
  notebook: 10
  rule: none
  note: States nothing measurable.

- paper: multilevel
  claim: Heatmaps and rounds give a fuller view of how a model learns
  notebook: 10
  rule: none
  note: States nothing measurable.
