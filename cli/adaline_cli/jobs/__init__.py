"""What the commands do, as calls that a notebook can make too. None of them prints."""
