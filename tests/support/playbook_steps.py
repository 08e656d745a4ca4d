"""Steps for playbooks on a connector `shop`."""

ITEMS = {"action": "call_connector", "connector": "shop", "endpoint": "items"}
MORE = ITEMS | {"endpoint": "more"}
DETECT = ITEMS | {"action": "detect_new_data"}
GATE = {"step_type": "approval", "prompt": "Go on?"}
