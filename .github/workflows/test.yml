# This workflow has not been run by its authors.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    steps:
      - uses: actions/checkout@v4
      - run: docker build --build-arg ROS_DISTRO=${{ matrix.distro }} -t fusion .
      - run: docker run --rm --shm-size=2g fusion make test

  without-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.10", numpy: "numpy==1.26.*"}
          - {python: "3.13", numpy: "numpy>=2"}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install "./src/fusion_core[test]" "${{ matrix.numpy }}"
      - run: pytest src/fusion_core/test
