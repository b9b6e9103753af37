import pytest


@pytest.fixture(scope="session")
def on_two_workers(spark, world, tmp_path_factory):
    """The output folder of a run on two local workers. Tests only read it."""
    output = tmp_path_factory.mktemp("two")
    world.run(output, workers=2)
    return output
