"""Figures from the literature, printed beside ours. None of them was measured here."""

SETS = ("KHN", "BLESS", "ROOT09", "EVALution", "CogALexV")

# Weighted F1 on the five sets (CogALex-V without RANDOM), then F1 on CogALex-V subtask 1.
# † needs a parsed corpus.
F1: dict[str, tuple[float | None, ...]] = {
    # Wang, He and Zhou (2019), Tables 3 and 5, on fastText vectors
    "Concat": (0.904, 0.811, 0.646, 0.525, None, None),
    "Concat, hidden layer": (0.983, 0.889, 0.716, 0.571, None, None),
    "Diff": (0.885, 0.802, 0.638, 0.528, None, None),
    "Diff, hidden layer": (0.941, 0.860, 0.686, 0.539, None, None),
    "NPB †": (0.550, 0.755, 0.788, 0.503, None, None),
    "NPB+Aug †": (0.897, 0.842, 0.778, 0.489, None, None),
    "LexNET †": (0.985, 0.893, 0.813, 0.600, 0.445, 0.765),
    "LexNET, hidden layer †": (0.984, 0.893, 0.814, 0.583, None, None),
    "LexNET+Aug †": (0.970, 0.927, 0.806, 0.545, None, None),
    "STM": (None, None, None, None, 0.453, None),
    "SphereRE": (0.990, 0.938, 0.861, 0.620, 0.471, None),
    # Santus, Gladkova, Evert and Lenci (2016), Table 3
    "GHHH": (None, None, None, None, 0.423, 0.790),
    "Mach5 †": (None, None, None, None, 0.295, 0.778),
    "ROOT18": (None, None, None, None, 0.262, 0.731),
    "LOPE": (None, None, None, None, 0.247, 0.713),
    "HsH-Supervised": (None, None, None, None, None, 0.585),
    "CGSRC": (None, None, None, None, 0.252, 0.431),
    # As reported by Pitarch et al. (2023)
    "KEML": (0.993, 0.944, 0.878, 0.660, 0.500, None),
    "Pitarch, roberta-base": (0.987, 0.949, 0.933, 0.754, 0.709, None),
    "Pitarch, roberta-large": (0.989, 0.956, 0.937, 0.771, 0.762, None),
}

# Wang, He and Zhou (2019), Table 5
COGALEX_RELATIONS = ("SYN", "ANT", "HYPER", "PART_OF")
COGALEX_F1 = {
    "GHHH": (0.204, 0.448, 0.491, 0.497),
    "LexNET †": (0.297, 0.425, 0.526, 0.493),
    "STM": (0.221, 0.504, 0.498, 0.504),
    "SphereRE": (0.286, 0.479, 0.538, 0.539),
}

# Its Table 4
ABLATION = {
    "SphereRE, without vectors": (0.968, 0.918, 0.820, 0.581, None, None),
    "SphereRE, with vectors": (0.990, 0.938, 0.861, 0.620, None, None),
}

# Its Table 6, on the test sets
RETRIEVAL = {
    "ap@1": (0.862, 0.868, 0.814, 0.653, 0.631),
    "ap@5": (0.844, 0.830, 0.789, 0.650, 0.628),
    "ap@10": (0.839, 0.825, 0.828, 0.697, 0.649),
}
