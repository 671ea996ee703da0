import pytest

from anfis_ros.resources import share

pytest.register_assert_rewrite("commands")


@pytest.fixture
def start(ros):
    """Start one of the demo's nodes, with the muscle held below its model's top pressure."""
    from commands import TOP_PRESSURE

    def start(name):
        arguments = ["--params-file", str(share("config/demo.yaml"))]
        return ros.start(name, {"max_pressure": TOP_PRESSURE}, name[:3], arguments, wait=False)

    return start
