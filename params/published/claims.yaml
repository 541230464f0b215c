# The claims in the two abstracts and conclusions, and how we measure each (helpers.scorecard).
#   rows       queries that pick the statistic's arguments from `source`
#   published  the paper's value; for the rounds, the same queries take it from the paper's tables
#   margin     for a claim that two things are equal, the difference that would refute it
#   needs      for a score or a ranking, the names in originals.yaml that it belongs to
#   unit       what the sample counts, if not X-rays
# A note must be true of any run: what a run replaced is read from its run.json.

- paper: ensemble
  claim: Three-class accuracy on COVID-QU-Ex
  published: 0.9468
  needs: [COVID-QU-Ex, ResNet50, VGG19, VGG16]
  notebook: 4
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - their_data == 'COVID-QU-Ex' and classifier == 'RF' and features.str.endswith('GLCM')

- paper: ensemble
  claim: Binary accuracy on COVID-QU-Ex
  published: 0.9843
  needs: [COVID-QU-Ex, ResNet50, VGG19, VGG16]
  notebook: 5
  statistic: binary accuracy
  source: ensemble/classifiers
  rows:
  - their_data == 'COVID-QU-Ex' and classifier == 'RF' and features.str.endswith('GLCM')

- paper: ensemble
  claim: Sensitivity to COVID-19 on COVID-QU-Ex
  published: 0.9713
  needs: [COVID-QU-Ex, ResNet50, VGG19, VGG16]
  notebook: 5
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - their_data == 'COVID-QU-Ex' and classifier == 'RF' and features.str.endswith('GLCM') and label == 'covid'

- paper: ensemble
  claim: Three-class accuracy on Mostafiz
  published: 0.9882
  needs: [Mostafiz, ResNet50, VGG19, VGG16]
  notebook: 4
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - their_data == 'Mostafiz' and classifier == 'ANN' and features.str.endswith('GLCM')

- paper: ensemble
  claim: Binary accuracy on Mostafiz
  published: 0.9986
  needs: [Mostafiz, ResNet50, VGG19, VGG16]
  notebook: 5
  statistic: binary accuracy
  source: ensemble/classifiers
  rows:
  - their_data == 'Mostafiz' and classifier == 'ANN' and features.str.endswith('GLCM')

- paper: ensemble
  claim: Sensitivity to COVID-19 on Mostafiz
  published: 1.0
  needs: [Mostafiz, ResNet50, VGG19, VGG16]
  notebook: 5
  statistic: accuracy
  source: ensemble/classifiers
  rows:
  - their_data == 'Mostafiz' and classifier == 'ANN' and features.str.endswith('GLCM') and label == 'covid'

- paper: ensemble
  claim: The learning-rate schedule raises accuracy
  published: 0.0153
  notebook: 2
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'scheduled head'
  - model == 'plain head'
  note: Three networks, over the seeds.

- paper: ensemble
  claim: The schedule saves epochs (share saved)
  published: 0.192
  notebook: 2
  statistic: epochs saved
  unit: pairs of fits
  source: ensemble/epochs.csv
  note: The published share is from the paper's 35, 28 and 34 of 40.

- paper: ensemble
  claim: mRMR saves fitting time (share saved)
  notebook: 4
  statistic: time saved
  unit: pairs of fits
  source: ensemble/mrmr_seconds.csv
  note: Over the four classifiers. The time that selecting takes is not counted.

- paper: ensemble
  claim: 'mRMR loses no accuracy (margin: 1 point)'
  margin: -0.01
  notebook: 4
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'RF'
  - model == 'RF, no mRMR'
  note: The forest, over the seeds. The paper has no experiment.

- paper: ensemble
  claim: All features together beat one network's
  published: 0.0232
  notebook: 4
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'RF'
  - model == 'RF, one network'
  note: The forest, over the seeds, against the mean of the single networks, as in the paper.

- paper: ensemble
  claim: On all features, the forest beats the other classifiers
  published: 0.0046
  notebook: 4
  statistic: gain
  source: ensemble/seeds
  rows:
  - model == 'RF'
  - model in ['LDA', 'LR', 'ANN']
  note: Against their mean, over the seeds. All of COVID-QU-Ex has 6,581 test X-rays.

- paper: ensemble
  claim: The small set's model loses accuracy on the other set
  published: 0.2798
  notebook: 6
  statistic: gap
  source: ensemble/cross-dataset
  rows:
  - their_training == 'Mostafiz' and their_data == 'Mostafiz' and classifier != 'LDA'
  - their_training == 'Mostafiz' and their_data == 'COVID-QU-Ex' and classifier != 'LDA'
  note: Mean of RF, LR and the ANN.

- paper: ensemble
  claim: The large set's model carries over better
  published: 0.2613
  notebook: 6
  statistic: gap
  source: ensemble/cross-dataset
  rows:
  - their_training == 'COVID-QU-Ex' and their_data == 'Mostafiz' and classifier != 'LDA'
  - their_training == 'Mostafiz' and their_data == 'COVID-QU-Ex' and classifier != 'LDA'
  note: Mean of RF, LR and the ANN. The paper's training sets differ 7.8 times in size.

- paper: ensemble
  claim: 'Size decides which one carries over (margin: 5 points)'
  margin: 0.05
  notebook: 13
  statistic: gap between gains
  source: audit/equal size
  rows:
  - their_training == 'COVID-QU-Ex' and their_data == 'COVID-QU-Ex' and classifier != 'LDA'
  - their_training == 'Mostafiz' and their_data == 'COVID-QU-Ex' and classifier != 'LDA'
  - their_training == 'Mostafiz' and their_data == 'Mostafiz' and classifier != 'LDA'
  - their_training == 'COVID-QU-Ex' and their_data == 'Mostafiz' and classifier != 'LDA'
  note: At equal sizes, both models should lose alike. On each test set we take how far the foreign
    model falls behind the home one; then the small set's model's fall less the other's. This tests
    size as the whole explanation.

- paper: ensemble
  claim: More training images help on the other set
  notebook: 13
  statistic: gain
  source: audit/learning curve
  rows:
  - their_training == 'COVID-QU-Ex' and their_data == 'Mostafiz' and share == 1
  - their_training == 'COVID-QU-Ex' and their_data == 'Mostafiz' and share == 0.125
  note: Eight times the images, against several draws of the smaller set; logistic regression on the
    frozen networks' features.

- paper: ensemble
  claim: LDA carries over worse than the other classifiers
  notebook: 6
  statistic: gain
  source: ensemble/cross-dataset
  rows:
  - their_training != their_data and classifier != 'LDA'
  - their_training != their_data and classifier == 'LDA'
  note: Both directions together, with one seed. Other seeds gave smaller gaps.

- paper: multilevel
  claim: AlexNet's accuracy at Level 1 in Round 1
  needs: [Dataset 1, AlexNet]
  notebook: 8
  statistic: accuracy
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and their_network == 'AlexNet'

- paper: multilevel
  claim: ResNet-50's accuracy at Level 1 in Round 1
  needs: [Dataset 1, ResNet50]
  notebook: 8
  statistic: accuracy
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and their_network == 'ResNet50'

- paper: multilevel
  claim: MobileNet's accuracy at Level 1 in Round 1
  needs: [Dataset 1, MobileNetV2]
  notebook: 8
  statistic: accuracy
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and their_network == 'MobileNetV2'

- paper: multilevel
  claim: VGG-19's accuracy at Level 1 in Round 1
  needs: [Dataset 1, VGG19]
  notebook: 8
  statistic: accuracy
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and their_network == 'VGG19'

- paper: multilevel
  claim: Accuracy at Level 2 in Round 1
  needs: [Level 2]
  notebook: 8
  statistic: accuracy
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 2'

- paper: multilevel
  claim: Accuracy drops on outliers
  notebook: 8
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1'
  - round == 'Round 1' and level == 'Level 3'
  note: Level 1 less Level 3. Our outliers are natural, and milder than the paper's. The levels also
    differ in their mix of classes.

- paper: multilevel
  claim: Accuracy drops on distorted X-rays
  notebook: 8
  statistic: gain over the distorted
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1'
  - round == 'Round 1' and level == 'Distorted'
  note: Each X-ray that we distorted against its own original, beside the paper's drop on its
    outliers.

- paper: multilevel
  claim: Sensitivity drops on outliers
  notebook: 8
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and label == 'normal'
  - round == 'Round 1' and level == 'Level 3' and label == 'normal'
  note: Of the Normal class, which is what the paper's values measure. Natural outliers.

- paper: multilevel
  claim: Accuracy drops at another clinic
  notebook: 8
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1'
  - round == 'Round 1' and level == 'Level 4'
  note: Level 1 less Level 4. The levels also differ in their mix of classes.

- paper: multilevel
  claim: Sensitivity drops at another clinic
  notebook: 8
  statistic: gap
  source: multilevel/rounds
  rows:
  - round == 'Round 1' and level == 'Level 1' and label == 'normal'
  - round == 'Round 1' and level == 'Level 4' and label == 'normal'
  note: Of the Normal class.

- paper: multilevel
  claim: Adding 25% of the outliers helps on them
  notebook: 8
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 3' and round == 'Round 2'
  - level == 'Level 3' and round == 'Round 1'
  note: Natural outliers, over the seeds.

- paper: multilevel
  claim: Adding 50% of the outliers helps on them
  notebook: 8
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 3' and round == 'Round 3'
  - level == 'Level 3' and round == 'Round 1'
  note: Natural outliers, over the seeds.

- paper: multilevel
  claim: Adding 25% of the distorted X-rays helps on them
  notebook: 8
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Distorted' and round == 'Round 2'
  - level == 'Distorted' and round == 'Round 1'
  note: Our own distortions, over the seeds, beside the paper's gain on its outliers.

- paper: multilevel
  claim: Adding 50% of the distorted X-rays helps on them
  notebook: 8
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Distorted' and round == 'Round 3'
  - level == 'Distorted' and round == 'Round 1'
  note: Our own distortions, over the seeds, beside the paper's gain on its outliers.

- paper: multilevel
  claim: Adding 25% of Level 4 helps at Level 4
  notebook: 8
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 4' and round == 'Round 4'
  - level == 'Level 4' and round == 'Round 3'
  note: Over the seeds.

- paper: multilevel
  claim: Adding 50% of Level 4 helps at Level 4
  notebook: 8
  statistic: gain
  source: multilevel/seeds
  rows:
  - level == 'Level 4' and round == 'Round 5'
  - level == 'Level 4' and round == 'Round 3'
  note: Over the seeds.

- paper: multilevel
  claim: ResNet-50 is the most robust network
  needs: [Dataset 1, Dataset 3, AlexNet, ResNet50, MobileNetV2, VGG19]
  notebook: 8
  statistic: gain
  source: multilevel/rounds
  rows:
  - level == 'Level 4' and their_network == 'ResNet50'
  - level == 'Level 4' and their_network != 'ResNet50'
  note: Its lead over the others' mean at the other clinic, in all rounds.

- paper: multilevel
  claim: VGG-19 is the weakest network
  needs: [Dataset 1, AlexNet, ResNet50, MobileNetV2, VGG19]
  notebook: 8
  statistic: gain
  source: multilevel/rounds
  rows:
  - level == 'Level 1' and their_network != 'VGG19'
  - level == 'Level 1' and their_network == 'VGG19'
  note: The lead of the others' mean at Level 1, in all rounds.

- paper: multilevel
  claim: Heatmaps follow the signs of disease
  notebook: 13
  statistic: stored
  source: audit/paper_heat.csv
  rows:
  - region == 'infection, within the lungs' and metric == 'excess' and round == 'Round 5'
  note: The share of the lungs' heat that lies in the infection, less chance, by Grad-CAM in Round 5
    on COVID-QU-Ex X-rays.

- paper: multilevel
  claim: Heatmaps are not enough to explain a decision
  notebook: 10

- paper: multilevel
  claim: Heatmaps and rounds show more of how a model learns
  notebook: 10
