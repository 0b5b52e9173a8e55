"""Tests of terms, of restrictions and of nested fits."""
