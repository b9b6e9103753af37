"""From a sheet of known relations and a list of new terms to a reviewed thesaurus."""
