"""Discovery: which concept each new term names, and where a new concept belongs."""
