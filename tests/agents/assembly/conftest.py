from tests.support.assembling import workshop, workshop_of_module

__all__ = ["workshop", "workshop_of_module"]
