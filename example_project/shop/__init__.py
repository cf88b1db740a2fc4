"""Fees and refunds for a small online shop."""
