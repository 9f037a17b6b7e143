"""All that a proof trusts. It shares no code with the prover."""
