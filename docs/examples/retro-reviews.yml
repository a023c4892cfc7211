# Copy this to .github/workflows/. Each Monday it reads the week's review threads and opens one request.
# Set the variables RETRO_SOURCE (git+URL of retro), RETRO_BASE_URL and RETRO_MODEL, and the secret
# RETRO_API_KEY. In the repository's settings, allow GitHub Actions to create pull requests.
name: Learn from reviews
on:
  schedule:
    - cron: "0 6 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: retro-reviews
jobs:
  retro:
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
      OPENAI_API_KEY: ${{ secrets.RETRO_API_KEY }}
      RETRO_SOURCE: ${{ vars.RETRO_SOURCE }}
      RETRO_BASE_URL: ${{ vars.RETRO_BASE_URL }}
      RETRO_MODEL: ${{ vars.RETRO_MODEL }}
    steps:
      - uses: actions/checkout@v4
        with:
          # With every branch, retro knows what is published or decided, and does not propose it again.
          fetch-depth: 0
      - run: pipx install "$RETRO_SOURCE"
      - name: Propose and publish
        run: |
          git config user.name "Review lessons"
          git config user.email "review-lessons@users.noreply.github.com"
          printf 'api: {base_url: "%s", model: "%s"}\n' "$RETRO_BASE_URL" "$RETRO_MODEL" > "$RUNNER_TEMP/retro.yaml"
          retro --reviews --since 8d --extractor api --config "$RUNNER_TEMP/retro.yaml"
          retro publish --all --yes
