"""The tests start some hundred interpreters. Each would spend a tenth of its imports' time in looking for garbage."""

import gc

gc.set_threshold(100_000)
