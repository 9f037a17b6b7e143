"""Neural stacks, queues and deques, and the transducers built on them."""
