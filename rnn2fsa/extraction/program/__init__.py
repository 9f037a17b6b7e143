"""The program of a transducer: a finite control that drives a stack, a queue or a deque."""
