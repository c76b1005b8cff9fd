"""A core's latency and rate, computed from its parts."""

from adaline.design import Design
from adaline_hdl.cores import build
from adaline_hdl.cores.timing import Timing


def timing(design: Design) -> Timing:
    return build(design)[1]
