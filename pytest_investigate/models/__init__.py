"""Model providers, and the one tool loop that talks to them."""
