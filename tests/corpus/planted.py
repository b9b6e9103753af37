"""A made-up language whose relations show in its text alone."""

import itertools

import numpy as np

from tests.world import World, write_rows

WORDING = {"hyper": "{x} zo ka {y}", "mero": "{y} mit {x}", "false": "{x} ab od ul {y}"}


def make_text_world(folder, pairs=700, unmentioned=90):
    """The last test pairs are in no sentence. Subjects' vectors tell a little of the relation."""
    rng, syllables = (
        np.random.default_rng(0),
        [first + second for first in "bdfgklmnprtv" for second in "aiou"],
    )
    names = map("".join, rng.permutation(list(itertools.product(syllables, repeat=3))))
    relations, roles = list(WORDING), rng.normal(size=(3, 12))
    rows = [(next(names), next(names), relations[at % 3]) for at in range(pairs + unmentioned)]
    world = World(folder, rows[: pairs - 150], rows[pairs - 150 :], rows[pairs:])
    write_rows(world.train, world.train_rows)
    write_rows(world.test, world.test_rows)
    vectors = {y: rng.normal(size=12) for _, y, _ in rows}
    vectors |= {x: rng.normal(size=12) + 0.45 * roles[relations.index(label)] for x, _, label in rows}
    lines = [" ".join([name, *(f"{value:.3f}" for value in vector)]) for name, vector in vectors.items()]
    world.vectors.write_text("\n".join([f"{len(lines)} 12", *lines, ""]))
    sentences = [
        f"Nu {WORDING[label].format(x=x, y=y)} {end}." for x, y, label in rows[:pairs] for end in ("es", "et")
    ]
    for number in range(3):
        write_rows(folder / "text" / f"{number}.txt", [(each,) for each in sentences[number::3]])
    return world
