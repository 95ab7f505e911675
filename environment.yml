# Everything from conda-forge, the parser and NLTK's data included. From this folder:
#   conda env create -f environment.yml && conda activate treelstm && treelstm train rte3
# On Windows the compiler is Microsoft's, which is installed apart: see docs/building.md.
name: treelstm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - c-compiler
  - numpy>=2.0
  - scipy>=1.13
  - gensim>=4.4
  - nltk>=3.9.1,!=3.10.1
  - nltk_data
  - spacy>=3.8,<3.9
  - spacy-model-en_core_web_md=3.8
  - hypothesis
  - scikit-learn>=1.6
  - matplotlib-base>=3.9
  - charset-normalizer
  - click>=8.2
  - defusedxml
  - filelock
  - jinja2
  - joblib
  - openpyxl
  - platformdirs
  - pooch
  - requests
  - safetensors
  - threadpoolctl
  - tqdm
  - pip
  - pip:
      - .
