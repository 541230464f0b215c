"""What a notebook needs of the kernel that runs it."""
