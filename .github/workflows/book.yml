# Deploying needs one setting in the repository: Pages, with "GitHub Actions" as its source.
name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 300  # the weekly run takes hours
    env:
      # PyPI's torch for Linux brings gigabytes of CUDA, and a runner has no GPU.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: .ci/run
        env:
          # Weekly, and on request: every formula on every back end.
          TESTS: ${{ contains(fromJSON('["schedule", "workflow_dispatch"]'), github.event_name) && 'test-all' || 'test' }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
