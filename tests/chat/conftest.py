from tests.support.chatting import desk
from tests.support.playbooks import shop_api

__all__ = ["desk", "shop_api"]
