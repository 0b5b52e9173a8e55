"""Tests of samples, without a fit."""
