import gc

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.services"]


def pytest_sessionfinish():
    gc.unfreeze()  # Commands that ran in this process froze its objects, which libraries would report as leaks.
