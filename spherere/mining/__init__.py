"""From text alone to candidate terms, their definitions, candidate pairs and term vectors."""
