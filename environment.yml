name: lsqrepro
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  # conda-forge does not have every library for this Python, so pip installs the pinned versions.
  - pip:
      - --constraint requirements.lock
      - -e .[book,formats,grading,lab,test]
