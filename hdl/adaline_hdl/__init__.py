"""MyHDL cores for a `Design`, their export, and the FPGA flows."""
