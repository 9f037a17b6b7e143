"""Models of sentences: taggers, attention, readers and entailment."""
