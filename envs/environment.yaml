# conda env create --file envs/environment.yaml
name: saga-earnings
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  - pip:
      - -r requirements.txt
      - -e ..
