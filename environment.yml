# All that the build needs, without root: conda env create -f environment.yml && conda activate truestep
name: truestep
channels: [conda-forge, nodefaults]
dependencies:
  - gcc 14.*  # nvcc refuses the newest
  - gxx 14.*
  - cmake >=3.25
  - ninja
  - git
  - python >=3.11
  - pip
  - eigen
  - libboost-devel
  - hdf5
  - liblzf
  - fmt >=9
  - nlohmann_json
  - tomlplusplus
  - cli11
  - pugixml
  - xxhash
  - doctest
