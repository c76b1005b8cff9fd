"""Fixed point against float: what went wrong, and how few bits will do."""
