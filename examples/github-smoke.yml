# Copy to .github/workflows/smoke.yml, and set the repository variable MCP_CLI_GIT to mcp-cli's git URL.
name: Smoke

on: [push, pull_request]

permissions:
  contents: read

jobs:
  smoke:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v5
        id: cache
        with:
          path: ~/.cargo/bin/mcp-cli
          key: mcp-cli-0.2.0-${{ runner.os }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$MCP_CLI_GIT" mcp-cli
        env:
          MCP_CLI_GIT: ${{ vars.MCP_CLI_GIT }}
      - name: Install the dependencies, where the config has commands for that
        run: mcp-cli list | awk '$1 ~ /(^|_)install$/ { print $1 }' | xargs -rn 1 mcp-cli run
      - run: mcp-cli check --strict
      - run: mcp-cli smoke --junit smoke.xml
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: smoke
          path: smoke.xml
