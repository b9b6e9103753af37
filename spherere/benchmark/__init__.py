"""`spherere benchmark`: both papers' tables, with our figures beside theirs."""
