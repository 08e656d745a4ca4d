from tests.support.agents import office
from tests.support.playbooks import shop_api

__all__ = ["office", "shop_api"]
