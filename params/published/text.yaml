# Statements in the papers' running text that disagree with their tables.
binary accuracy: {paper: ensemble, says: "The binary accuracy is 98.34% (abstract)"}
test images: {paper: ensemble, says: "The test set has 6,588 images (section 3.2)"}
sensitivity: {paper: multilevel, says: "Sensitivity is that of COVID-19 (section 2.3)"}
level 2: {paper: multilevel, says: "Level 2 has 1,288 images (section 2.1)"}
level 3: {paper: multilevel, says: "Level 3 has 247 images (section 2.1)"}
round 3: {paper: multilevel, says: "Round 3 adds 23% at Level 3 (abstract)"}
base: {paper: multilevel, says: "The base set has 11,538 images (section 2.1)", covid: 2712}
level 4: {paper: multilevel, says: "Level 4 has 730 images (section 2.1)"}
leftovers: {paper: multilevel, says: "Level 2 comes from another clinic (abstract)", normal: 10192}
