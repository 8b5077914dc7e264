"""What only the papers' comparisons need: bags of words, CBOW, centroids and latent senses."""
