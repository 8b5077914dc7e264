"""Language models: slots in, top fillers out."""
