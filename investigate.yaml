# This project's claims about itself. `tox -e claims` checks them.
paths: [evidence]
references: [/README.md, /docs/]
exclude: [example_project, tests/fixtures]
fail_on: [refuted, stale, broken, regressed, unverifiable, unchecked]
probes:
  timeout: 120
