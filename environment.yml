# For conda and Binder. The pins are those of run_all.sh.
name: cxr-repro
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - -r requirements.lock
      - -e .
