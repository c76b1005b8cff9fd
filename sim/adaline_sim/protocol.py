"""The vector format, which the Verilog, VHDL and MyHDL benches all play."""

from enum import IntEnum, IntFlag

SAMPLE_HEAD = (1, 2, 2, 1)  # bytes of flags, idle, stall and control
PROBE = (1, 4, 8)  # bytes of action, address and value
MOST_CLOCKS = 0xFFFF  # in one idle or stall
SHOWN_MISMATCHES = 10
ALL_STROBES = 0xF
RESPONSE_SHIFT, STROBES_SHIFT = 32, 36  # in the value of a register access


class Flag(IntFlag):
    RESET = 1
    AWAIT = 2
    PROBES = 4
    REPORT = 8


class Action(IntEnum):
    WEIGHT = 1
    READ = 2
    WRITE = 3
    RESUME = 4
    FINISH = 5


DESCRIPTION = """\
A sample's line holds, in hex: flags, idle, stall, control, s_axis_tdata, the due m_axis_tdata.
  idle     clocks to wait before the sample is offered
  stall    clocks to hold m_axis_tready low
  control  TUSER, with TLAST in bit 7
  flags    01 reset the core first; 02 the stall counts only while a result waits;
           04 probes follow; 08 print the sample's number
A probe's line holds action, address, value. Probes run once every result is out.
  01 compare a weight; 02 read a register and compare it; 03 write a register
     (for both, the value's bits 31:0 are the data, 33:32 the due response, 39:36 the strobes)
  04 go on with samples; 05 finish. The value of the last two is the count of samples so far.\
"""
