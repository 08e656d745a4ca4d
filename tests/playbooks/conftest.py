from tests.support.playbooks import bench, shop_api

__all__ = ["bench", "shop_api"]
