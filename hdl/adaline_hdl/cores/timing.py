"""What a core promises about time."""

from typing import NamedTuple


class Timing(NamedTuple):
    latency: int  # clocks from a sample's transfer to its result's, at full rate
    clocks_per_sample: int = 1
    update_delay: int = 0  # later samples that don't yet see a sample's update
    drains: bool = False  # the pipeline moves only with samples, so the last results need a TLAST
    tlast_clocks: int = 0  # further clocks after a TLAST before the next sample is taken
