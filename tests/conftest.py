from tests.support.sdk import sdk

__all__ = ["sdk"]
