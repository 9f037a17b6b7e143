"""A whole kind in one folder, as CONTRIBUTING.md describes it."""
