# This project's claims about itself. `tox -e claims` checks them.
paths: [evidence]
fail_on: [refuted, stale, broken, regressed, unverifiable, unchecked]
probes:
  timeout: 120
