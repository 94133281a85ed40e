name: Desktop

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  package:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm

      - name: Install and build
        run: npm run prepare

      # Without it, the Electron tests would be skipped rather than fail.
      - name: Download the pinned Electron
        run: node node_modules/electron/install.js

      - name: Package
        run: npm run package

      - name: Install the deb, and what the tests need
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ./release/*.deb tshark xvfb xauth
          echo 'RANGE_STUDIO_TEST_APP=/opt/Range Studio/range-studio-desktop' >> "$GITHUB_ENV"
          node bin/range-studio.js images pull tools debian attack debian-server

      # User namespaces are still restricted here, so only the deb's AppArmor profile lets it start.
      - name: Test the installed app
        if: runner.os == 'Linux'
        run: xvfb-run -a -s '-screen 0 1600x1000x24' npx playwright test --project electron journey packaged

      - name: Run every Electron test
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          xvfb-run -a -s '-screen 0 1600x1000x24' npx playwright test --project electron --grep-invert 'journey|packaged'

      # These runners have no engine for Linux containers.
      - name: Run the Electron tests that need no engine
        if: runner.os != 'Linux'
        run: npx playwright test --project electron frame.spec desktop.spec packaged.spec

      - uses: actions/upload-artifact@v5
        with:
          name: range-studio-${{ runner.os }}
          if-no-files-found: error
          path: |
            release/*.deb
            release/*.AppImage
            release/*.dmg
            release/*.exe

      - uses: actions/upload-artifact@v5
        if: failure()
        with:
          name: test-results-${{ runner.os }}
          path: test-results
