"""ADALINE and MADALINE in float and in bit-true fixed point."""
