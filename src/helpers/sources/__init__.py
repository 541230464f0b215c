"""What a folder or label sheet means. `reading.read_source` is the one place that decides."""
