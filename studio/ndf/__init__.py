"""Neural Descriptor Fields: the network, its training, and the pose search."""
