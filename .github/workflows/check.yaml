name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # .ci/run, and the whole suite where that script runs only a subset.
  debian:
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - tools/test '^device-info$' && tools/test-on no-fp64
          - tools/test '^device-info$' && tools/test-on no-device
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    env:
      LANG: C.UTF-8
    steps:
      - name: Install git, which the checkout needs to keep its history
        run: apt-get -qq update && apt-get -qq install -y git ca-certificates bzip2
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: git config --global --add safe.directory '*'
      - run: ${{ matrix.command }}

  tarball:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: tools/release
      - uses: actions/upload-artifact@v7
        with:
          name: tarball
          path: gpuR_*.tar.gz
          if-no-files-found: error

  # As on a user's machine: the tarball, a compiler, and no OpenCL headers.
  check:
    needs: tarball
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, r: "4.2"}
          - {os: ubuntu-latest, r: release}
          - {os: macos-latest, r: release}
          - {os: windows-latest, r: release}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: tarball
      - run: tar -xzf gpuR_*.tar.gz
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: ${{ matrix.r }}
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          working-directory: gpuR
          dependencies: '"most"'
          extra-packages: any::rcmdcheck
      - name: R CMD check
        shell: Rscript {0}
        run: |
          rcmdcheck::rcmdcheck(
            Sys.glob("gpuR_*.tar.gz"),
            args = c("--as-cran", "--no-manual"), error_on = "warning"
          )

  # The whole suite on a CPU device: PoCL on Linux, and Intel's runtime on Windows.
  device:
    needs: tarball
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, r: release}
          - {os: ubuntu-latest, r: devel}
          - {os: windows-latest, r: release}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      TESTTHAT_CPUS: 4
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: tarball
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: ${{ matrix.r }}
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          dependencies: '"most"'
      - name: Install PoCL, and the headers for the tests' mock drivers
        if: runner.os == 'Linux'
        run: |
          sudo apt-get -qq update
          sudo apt-get -qq install -y pocl-opencl-icd opencl-c-headers opencl-clhpp-headers
      - name: Install Intel's runtime
        if: runner.os == 'Windows'
        uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: opencl
          create-args: --channel conda-forge intel-opencl-rt
          init-shell: none
      - name: Register Intel's runtime
        if: runner.os == 'Windows'
        run: |
          prefix=$(cygpath "$MAMBA_ROOT_PREFIX")/envs/opencl
          driver=$(find "$prefix" -name intelocl64.dll -print -quit)
          echo "OCL_ICD_FILENAMES=$(cygpath -w "$driver")" >>"$GITHUB_ENV"
          cygpath -w "$prefix/Library/bin" "${driver%/*}" >>"$GITHUB_PATH"
      - name: Install gpuR, and require a device
        shell: Rscript {0}
        run: |
          install.packages(Sys.glob("gpuR_*.tar.gz"), repos = NULL, type = "source")
          gpuR::gpuDiagnose()
          stopifnot(nrow(gpuR::listContexts()) > 0L)
      - run: Rscript tools/test.R
