"""The CNNs. Only `catalogue` and `weights` can be imported without TensorFlow."""
