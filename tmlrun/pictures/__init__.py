"""This package compares pictures with their baselines, and approves new baselines."""
