from tests.support.knowing import knower  # noqa: F401
from tests.support.playbooks import bench, shop_api  # noqa: F401
