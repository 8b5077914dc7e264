"""What is learnt from a store."""
