"""Tests of counts: contingency tables and proportions."""
